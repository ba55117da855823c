//! A team's own files: the tracker's doc, the table of labels, tickets and decision records.

use end_to_end::{Checkout, Run, Sandbox};

const TRACKER: &str = "docs/agents/issue-tracker.md";
const FINDING: &str = "finding:clock-skew-breaks-login";

fn with(files: &[(&str, &str)]) -> Checkout {
    let repo = Sandbox::new().repo("project");
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.sh("git add -A; git commit -qm Conventions --allow-empty; git push -q");
    repo
}

/// Takes a note, and applies it.
fn write(repo: &Checkout, args: &[&str]) -> Run {
    let noted = repo.wrapup(&[&["note"], args].concat()).ok().stdout;
    repo.wrapup(&["apply", noted.split_whitespace().nth(1).unwrap(), "--yes"])
}

#[test]
fn a_finding_goes_where_the_doc_says_with_the_team_s_label() {
    let doc = "# Issue tracker: Local Markdown\n\nTickets go under `docs/plans/`. Put none in `.scratch/`.\n";
    let labels =
        "| Meaning | Our label | Role |\n|-|-|-|\n| Look at it | `待评估` | `needs-triage` |\n";
    let repo = with(&[
        (TRACKER, doc),
        ("docs/agents/triage-labels.md", labels),
        ("docs/plans/done/007-old.md", "# Old\n"),
    ]);
    let path = "docs/plans/008-clock-skew-breaks-login.md";
    repo.wrapup(&["note", "finding", "Clock skew breaks login."]).ok();
    let root = repo.path.display().to_string();
    repo.wrapup(&["apply", FINDING, "--dry-run"]).ok().says(path).says(&root);
    repo.wrapup(&["apply", FINDING, "--yes"]).ok().says("To commit it alone");
    assert!(repo.read(path).contains("\nStatus: 待评估\n") && !repo.path.join(".scratch").exists());
    assert_eq!(repo.survey().0["threads"], serde_json::json!([]));
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn two_findings_get_the_two_files_that_were_named() {
    let repo = with(&[]);
    repo.sh("git wrapup note finding 'One thing'; git wrapup note finding 'Other thing'");
    let files = ["01-one-thing.md", "02-other-thing.md"];
    let apply = |flag| repo.wrapup(&["apply", "finding:other-thing", "finding:one-thing", flag]);
    apply("-n").ok().says(files[0]).says(files[1]);
    apply("-y").ok();
    assert_eq!(repo.sh("ls .scratch/follow-ups/issues"), files.join("\n"));
}

#[test]
fn where_a_doc_is_unclear_nothing_is_written() {
    for (path, doc, why) in [
        (TRACKER, "# Issue tracker: Hybrid\n\nWe use GitHub Issues, and local Markdown.\n", "both"),
        (TRACKER, "# Tracker: Markdown\n\nTickets are in `todo/` or `plans/`.\n", "todo and plans"),
        (TRACKER, "# Tracker: Markdown\n\nTickets are in `../shared/`.\n", "outside"),
        (
            "docs/agents/triage-labels.md",
            "- `needs-triage` → `a`\n- `needs-triage` → `b`\n",
            "a and b",
        ),
    ] {
        let repo = with(&[(path, doc)]);
        write(&repo, &["finding", "Clock skew breaks login."]).exits(1).says(path).says(why);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_ticket_in_the_team_s_folder_is_found_inside_chinese_text_and_closed() {
    let doc =
        "# 跟踪器：本地Markdown\n\n工单是docs/tickets/<feature>/issues/<NN>-<slug>.md文件。\n";
    let path = "docs/tickets/login/issues/01-修复登录.md";
    let ticket = "# 01: 登录\n\n状态: 可分配（等设计稿）\n";
    let repo = with(&[(TRACKER, doc), (path, ticket)]);
    repo.commit("login.rs", "done", "完成了01-修复登录的工作");
    repo.git(&["push", "-q"]);
    let id = format!("issue:{path}");
    repo.survey().expect(&id, "in-flight", "only mentions it: “登录”");
    repo.wrapup(&["apply", &id, "--yes"]).ok();
    assert_eq!(repo.read(path), ticket.replace("可分配", "resolved"));
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.read(path), ticket);
}

#[test]
fn a_decision_has_the_skeleton_of_the_last_record_and_the_title_that_was_given() {
    let last = "---\nparent: Decisions\nnav_order: 4\ndeciders: the team\n---\n# ADR-004: Use queues\n\n\
        ## Context and Problem Statement\n\nJobs pile up.\n\n## Decision Outcome\n\nQueues.\n";
    let repo = with(&[
        ("handbook/adr/0004-queues.md", last),
        ("tests/fixtures/adr/0009-other.md", last),
        ("CONTEXT.md", "# Terms\n"),
    ]);
    write(&repo, &["decision", "They change daily.", "--title", "Cache prices"]).ok();
    assert_eq!(
        repo.read("handbook/adr/0005-cache-prices.md"),
        "---\nparent: Decisions\nnav_order: 5\ndeciders:\n---\n# ADR-005: Cache prices\n\n\
         ## Context and Problem Statement\n\n## Decision Outcome\n\nThey change daily.\n"
    );
}

#[test]
fn with_two_folders_of_decision_records_the_person_picks() {
    let repo = with(&[("api/adr/0001-a.md", "# A\n"), ("web/adr/0001-b.md", "# B\n")]);
    write(&repo, &["decision", "Cache prices."]).exits(1).says("api/adr, web/adr").says("--home");
    write(&repo, &["decision", "Cache prices.", "--home", "web/adr"]).ok();
    assert!(repo.path.join("web/adr/0002-cache-prices.md").exists());
}

#[test]
fn a_long_first_sentence_gives_a_title_that_ends_with_a_clause() {
    let repo = with(&[]);
    let text = "Cache the prices for an hour because the supplier's service takes four seconds to \
        answer and its figures change only once a day.";
    write(&repo, &["decision", text]).ok();
    let record = repo.read("docs/adr/0001-cache-the-prices-for-an-hour.md");
    assert_eq!(record, format!("# Cache the prices for an hour\n\n{text}\n"));
}
