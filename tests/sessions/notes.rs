//! Decisions and findings.

use end_to_end::{Checkout, Run, Sandbox};

use crate::stage::{Agent, merged_worktree};

#[track_caller]
fn note(repo: &Checkout, args: &[&str]) -> String {
    let said = repo.wrapup(&[&["note"], args].concat()).ok().stdout;
    said.trim().strip_prefix("Noted ").unwrap().to_owned()
}

#[test]
fn a_decision_is_proposed_the_home_that_fits_the_repository() {
    let choice = "Keep sessions in SQLite. It needs no server.";
    let cases: [(&[&str], &str, &str); 11] = [
        (&[], choice, "docs/adr/0001-keep-sessions-in-sqlite.md"),
        (
            &["docs/adr/0002-a.md", "docs/adr/0009-b.md", "docs/adr/README.md", "CONTEXT.md"],
            choice,
            "docs/adr/0010-keep-sessions-in-sqlite.md",
        ),
        (
            &["docs/decisions/ADR-007_a.md"],
            choice,
            "docs/decisions/ADR-008_keep-sessions-in-sqlite.md",
        ),
        (&["doc/adr/9-a.md", "doc/adr/10-b.md"], choice, "doc/adr/11-keep-sessions-in-sqlite.md"),
        (&["CONTEXT.md", "AGENTS.md"], choice, "CONTEXT.md"),
        (&["AGENTS.md"], choice, "AGENTS.md"),
        (&["CLAUDE.md"], choice, "CLAUDE.md"),
        (&["docs/adr/0001-a.md", "CONTEXT.md"], "A tenant means one paying account.", "CONTEXT.md"),
        (&["docs/adr/0001-a.md", "AGENTS.md"], "Never run the migrations by hand.", "AGENTS.md"),
        (&["docs/adr/0001-a.md"], "../../größe: $(x) bleibt", "docs/adr/0002-größe-x-bleibt.md"),
        (
            &[],
            "Leave #12 as it is, though no tracker has it.",
            "docs/adr/0001-leave-12-as-it-is-though-no-tracker-has-it.md",
        ),
    ];
    for (files, text, home) in cases {
        let repo = Sandbox::new().init("app");
        files.iter().for_each(|file| repo.write(file, "# Title\n"));
        let id = note(&repo, &["decision", text]);
        assert_eq!(repo.survey().expect(&id, "unrecorded", text)["home"], home);
        repo.wrapup(&["apply", &id, "--yes"]).ok();
        assert!(repo.read(home).contains(text), "{}", repo.read(home));
        assert_eq!(repo.survey().find(&id), None);
    }
}

#[test]
fn a_record_follows_the_layout_of_the_last_one() {
    let repo = Sandbox::new().init("app");
    repo.write(".adr-dir", "architecture\r\n");
    repo.write("architecture/0003-a.md", "\u{feff}# 3. Old\r\n\r\n## Status\r\n\r\nAccepted\r\n");
    let ids = ["Use one queue.", "Use two workers."].map(|text| note(&repo, &["decision", text]));
    repo.wrapup(&["apply", &ids[0], &ids[1], "--yes"]).ok();
    assert!(repo.read("architecture/0004-use-one-queue.md").starts_with("# 4. Use one queue\n"));
    assert!(
        repo.read("architecture/0005-use-two-workers.md")
            .ends_with("## Status\n\nAccepted\n\n## Decision\n\nUse two workers.\n")
    );
    assert_eq!(repo.git(&["diff", "--cached", "--name-only"]), "", "nothing is staged");
}

#[test]
fn undo_takes_a_decision_out_and_gives_the_note_back_but_overwrites_no_edit() {
    let repo = Sandbox::new().repo("app");
    let before = "# Notes\r\n\r\n## Decisions\r\n\r\n- Old.\r\n\r\n## Other\r\n";
    repo.commit("docs/notes.md", before, "Add notes");
    let ids =
        ["One.", "Two."].map(|text| note(&repo, &["decision", text, "--home", "docs/notes.md"]));
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert_eq!(repo.read("docs/notes.md"), before);

    repo.wrapup(&["apply", &ids[0], &ids[1], "--yes"]).ok();
    assert_eq!(
        repo.read("docs/notes.md"),
        before.replace("Old.\r\n", "Old.\r\n- One.\r\n- Two.\r\n")
    );
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.read("docs/notes.md"), before);

    repo.wrapup(&["apply", &ids[0], "--yes"]).ok();
    repo.write("docs/notes.md", "rewritten");
    repo.wrapup(&["undo", "--yes"]).exits(1).says("has been edited since");
    assert_eq!(repo.read("docs/notes.md"), "rewritten");
}

#[test]
fn a_decision_is_not_written_into_a_worktree_that_is_about_to_go() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    let id = note(&worktree, &["decision", "Retry three times."]);
    worktree.wrapup(&["apply", &id, "--yes"]).ok();
    assert!(repo.path.join("docs/adr/0001-retry-three-times.md").exists());
}

#[test]
fn a_decision_can_go_to_its_ticket() {
    let repo = Sandbox::new().repo("app");
    let ticket = ".scratch/retry/issues/01-budget.md";
    repo.write(ticket, "# Budget\n\nStatus: ready-for-agent\n");
    let id = note(&repo, &["decision", "Three tries are enough.", "--home", ticket]);
    assert_eq!(repo.survey().item(&id)["home"], ticket);
    repo.wrapup(&["apply", &id, "--yes"]).ok();
    assert!(repo.read(ticket).contains("Three tries are enough."));
}

#[test]
fn a_finding_is_filed_after_its_likely_duplicates_are_shown() {
    let repo = Sandbox::new().repo("app");
    repo.write(
        ".scratch/bugs/issues/01-flaky.md",
        "# The login test is flaky\n\nStatus: needs-triage\n",
    );
    let id = note(&repo, &["finding", "The login test is flaky on Mondays. It reads the clock."]);
    assert!(repo.survey().expect(&id, "out-of-scope", "reads the clock")["home"].is_null());
    let filed = || repo.sh("grep -rl 'reads the clock' .scratch || true");

    repo.wrapup(&["apply", &id, "--dry-run"])
        .ok()
        .says("likely duplicate: .scratch/bugs/issues/01-flaky.md");
    assert_eq!(filed(), "");
    let leak = note(&repo, &["finding", &format!("CI logs print ghp_{}.", "aB3xK9mQ7".repeat(4))]);
    repo.wrapup(&["apply", &leak, "--dry-run"]).ok().says("looks like a token");
    repo.wrapup(&["apply", &id, "--yes"]).ok().says("likely duplicate");
    assert_eq!(filed().lines().count(), 1);
    assert_eq!(repo.survey().find(&id), None);
}

#[test]
fn notes_outlive_their_session_until_they_are_dismissed() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    agent.wrapup(&["note", "finding", "The cache never expires."]).ok();
    agent.wrapup(&["note", "finding", "The cache never expires."]).ok();
    agent.end();
    repo.sh("rm -r .git/wrapup/sessions ~/.local");

    let id = "finding:the-cache-never-expires";
    let survey = repo.survey();
    assert_eq!(survey.item(id)["owner"], "earlier");
    assert_eq!(survey.items().len(), 1, "the same words are one note");
    repo.wrapup(&["discard", id, "--yes"]).ok();
    assert_eq!(repo.survey().find(id), None);
    repo.wrapup(&["undo", "--yes"]).ok();
    repo.survey().item(id);
}

#[test]
fn if_nobody_was_asked_the_full_report_says_not_checked() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    let unchecked =
        || ["decisions", "findings"].map(|what| agent.survey(&[]).unchecked(what).is_some());
    assert_eq!(unchecked(), [true, true]);
    agent.wrapup(&["survey"]).ok().never_says("Not checked");
    agent.wrapup(&["survey", "--full"]).ok().says("Not checked: decisions");
    agent.wrapup(&["note", "decision", "--none"]).ok();
    assert_eq!(unchecked(), [false, true]);
    agent.wrapup(&["note", "finding", "Something."]).ok();
    assert_eq!(unchecked(), [false, false]);
    assert!(Agent::start(&repo, "next").survey(&[]).unchecked("findings").is_some());
}

#[test]
fn bad_notes_are_refused_and_a_broken_one_hides_no_other() {
    let repo = Sandbox::new().repo("app");
    repo.sh("ln -s ~ door");
    for home in ["../out.md", "/etc/motd", ".git/config", "door/.profile", "docs/../../out.md"] {
        repo.wrapup(&["note", "decision", "X.", "--home", home])
            .exits(1)
            .says("not among this repository's files");
    }
    repo.wrapup(&["note", "decision", "X.", "--home", "m.rs"]).exits(1).says("not a Markdown file");
    repo.wrapup(&["note", "decision", " \n"]).exits(1).says("empty");
    repo.wrapup(&["note", "decision", &"x".repeat(70_000)]).exits(1).says("at most");
    repo.wrapup(&["note", "decision"]).exits(2);

    let id = note(&repo, &["decision", "Clear \x1b[2Jnothing."]);
    repo.write(".git/wrapup/notes/torn.json", "{");
    assert!(repo.survey().unchecked("a note").unwrap().contains("torn.json"));
    assert!(
        !repo.wrapup(&["apply", &id, "--dry-run"]).ok().says("nothing").stdout.contains('\x1b')
    );
}

#[test]
fn killed_at_any_step_a_note_is_neither_lost_nor_written_twice() {
    let repo = Sandbox::new().repo("app");
    repo.commit("AGENTS.md", "# Rules\n", "Add rules");
    let scratch = repo.sandbox.at("tmp/scratch");
    scratch.write("file", "x");
    repo.wrapup(&["track", "path", "../tmp/scratch"]).ok();
    let ids = [
        note(&repo, &["decision", "One."]),
        note(&repo, &["decision", "Two.", "--home", "docs/adr"]),
        scratch.id("path"),
    ];
    for step in 1.. {
        let mut apply = repo.wrapup_command(&["apply", "--yes", "--offline"]);
        let run = Run::of(apply.args(&ids).env("WRAPUP_FAULT", step.to_string()));
        repo.wrapup(&["undo", "--yes"]);
        let survey = repo.survey_with(&["--offline"]);
        assert!(ids.iter().all(|id| survey.find(id).is_some()), "step {step}: {:#}", survey.0);
        assert_eq!(
            (repo.git(&["status", "-s"]).as_str(), scratch.read("file").as_str()),
            ("", "x"),
            "step {step}"
        );
        if run.code != Some(137) {
            run.ok();
            return assert!(step > 6, "it passed only {step} points");
        }
    }
}

#[test]
fn undo_removes_only_what_its_operation_wrote() {
    let repo = Sandbox::new().repo("app");
    let ticket = ".scratch/follow-ups/issues/01-login-is-flaky.md";
    for args in [&["finding", "Login is flaky"][..], &["decision", "Leave it.", "--home", ticket]] {
        repo.wrapup(&["apply", &note(&repo, args), "--yes"]).ok();
        let (before, id) = (repo.read(ticket), note(&repo, args));
        repo.wrapup(&["apply", &id, "--yes"]).ok();
        assert_eq!(repo.sh("cat .scratch/*/*/*"), before.trim_end());
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(repo.read(ticket), before);
        repo.survey().item(&id);
    }
    repo.wrapup(&["apply", &note(&repo, &["decision", "One."]), "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(!repo.path.join("docs").exists());
}

#[test]
fn a_closed_or_different_ticket_does_not_swallow_a_finding() {
    for theirs in ["# Retry\n", "# Retry\n\nStatus: resolved\n\nRetry\n"] {
        let repo = Sandbox::new().repo("app");
        let [old, new] = [1, 2].map(|n| format!(".scratch/follow-ups/issues/0{n}-retry.md"));
        repo.write(&old, theirs);
        let id = note(&repo, &["finding", "Retry"]);
        repo.wrapup(&["apply", &id, "--yes"]).ok().says(&new);
        repo.wrapup(&["undo", "--yes"]).ok();
        assert!(repo.read(&old) == theirs && !repo.path.join(&new).exists());

        repo.wrapup(&["apply", &id, "--yes"]).ok();
        repo.write(&new, "rewritten");
        repo.wrapup(&["undo", "--yes"]).exits(1).says("has changed since");
        repo.survey().item(&id);
    }
}

#[test]
fn names_are_made_of_words_and_never_of_a_token() {
    let repo = Sandbox::new().repo("app");
    let leak = format!("Logs print ghp_{} too", "aB3xK9mQ7".repeat(4));
    repo.wrapup(&["note", "finding", &leak])
        .ok()
        .says("finding:logs-print\n")
        .says("looks like a token");
    repo.wrapup(&["apply", "finding:logs-print", "--yes"]).ok();
    repo.wrapup(&["apply", &note(&repo, &["finding", "!!!"]), "--yes"]).ok();
    assert_eq!(repo.sh("ls .scratch/follow-ups/issues"), "01-logs-print.md\n02-follow-up.md");
}

#[test]
fn a_decision_is_not_written_into_a_block_of_code() {
    let repo = Sandbox::new().init("app");
    let before = "\u{feff}## Decisions\n\n- Build with:\n\n```sh\n# all of it\nmake\n```\n";
    for before in [before.to_owned(), format!("```md\n## Decisions\n```\n\n{}", &before[3..])] {
        repo.write("AGENTS.md", format!("{before}\n## Other\n"));
        repo.wrapup(&["apply", &note(&repo, &["decision", "One."]), "--yes"]).ok();
        assert_eq!(repo.read("AGENTS.md"), format!("{before}\n- One.\n\n## Other\n"));
    }
}
