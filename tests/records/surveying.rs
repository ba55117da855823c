//! Records in the survey: what they keep, when they are proposed for closing, threads, and the closing lines.

use end_to_end::Checkout;
use serde_json::json;

use crate::{format::CLEAN, *};

/// Parks a thread on `fix/retry`, in a worktree. Returns the worktree and the record's id.
pub fn parked_in_worktree(repo: &Checkout) -> (Checkout, String) {
    repo.branch("fix/retry", "src/retry.rs", "retry\n");
    let worktree = repo.worktree("retry", "fix/retry");
    let name = park(&worktree, "retry budget", "finish src/retry.rs");
    (worktree, format!("record:{name}"))
}

/// A branch whose one commit is years old.
pub fn old_branch(repo: &Checkout, name: &str) {
    repo.sandbox.set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    repo.branch(name, &format!("{name}.txt"), "old\n");
    repo.sandbox.unset_env("GIT_COMMITTER_DATE");
}

fn titles(repo: &Checkout) -> Vec<String> {
    let threads = repo.survey().0["threads"].as_array().unwrap().clone();
    let mut titles: Vec<String> =
        threads.iter().map(|thread| thread["title"].as_str().unwrap().into()).collect();
    titles.sort();
    titles
}

#[test]
fn once_its_work_has_landed_a_record_can_go_and_take_the_rest() {
    end_to_end::snapshot_output();
    let repo = repo();
    let (worktree, record) = parked_in_worktree(&repo);
    assert!(repo.survey().expect(&record, "in-flight", "finish src/retry.rs")["action"].is_null());

    let squash = repo.squash("fix/retry");
    let survey = repo.survey();
    let item = survey.expect(&record, "landed", "fix/retry landed");
    assert_eq!(
        [&item["evidence"], &item["landed_as"], &item["action"]["summary"]],
        ["asked", &squash, "close the record"]
    );
    let kept = ["branch:fix/retry", &worktree.id("worktree")];
    kept.iter().for_each(|id| _ = survey.expect(id, "landed", "retry-budget.md"));
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.wrapup(&["apply", kept[0], kept[1], "--yes"]).exits(1);
    assert!(
        repo.has_branch("fix/retry") && worktree.path.exists() && open_records(&repo).len() == 1
    );

    repo.wrapup(&["apply", kept[0], kept[1], &record, "--yes"]).ok();
    assert!(
        !repo.has_branch("fix/retry") && !worktree.path.exists() && open_records(&repo).is_empty()
    );
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.has_branch("fix/retry") && worktree.path.exists());
    assert_eq!(open(&repo, "next_action"), ["finish src/retry.rs"]);
}

#[test]
fn closing_the_record_frees_what_it_kept() {
    let repo = repo();
    let (_, record) = parked_in_worktree(&repo);
    repo.squash("fix/retry");
    repo.wrapup(&["apply", &record, "--yes"]).ok();
    repo.survey().expect("branch:fix/retry", "debris", "");
}

#[test]
fn a_record_keeps_a_branch_that_it_only_names() {
    let repo = repo();
    for name in ["fix/retry", "fix/retry-2"] {
        repo.branch(name, &format!("{name}.rs"), "x\n");
        repo.squash(name);
    }
    let name = park(&repo, "compare", "benchmark against `fix/retry`.");
    let survey = repo.survey();
    assert!(survey.expect("branch:fix/retry", "landed", &name)["action"].is_null());
    assert!(survey.item(&format!("record:{name}"))["action"].is_null());
    survey.expect("branch:fix/retry-2", "debris", "");
}

#[test]
fn a_record_names_a_branch_or_a_folder_in_any_ordinary_way() {
    let repo = repo();
    for name in ["fix/retry", "docs", "data"] {
        repo.branch(name, &format!("{name}.rs"), "x\n");
        repo.squash(name);
    }
    let tree = repo.worktree("home/trees/sample", "data");
    let (branch, folder, path) = ("branch:fix/retry", &*tree.id("worktree"), tree.path.display());
    for (words, kept) in [
        ("branch:fix/retry", Some(branch)),
        ("origin/fix/retry", Some(branch)),
        ("refs/heads/fix/retry", Some(branch)),
        ("main..fix/retry", Some(branch)),
        ("fix/retry...main", Some(branch)),
        ("fix/retry~2", Some(branch)),
        ("fix/retry@{1}", Some(branch)),
        ("fix/retry:src/a.rs", Some(branch)),
        ("--onto=fix/retry", Some(branch)),
        ("_fix/retry_", Some(branch)),
        ("ブランチfix/retryを", Some(branch)),
        ("https://example.com/o/r/blob/fix/retry/src/a.rs", Some(branch)),
        (&format!("{path}/src/a.rs:12"), Some(folder)),
        (&format!("file://{path}"), Some(folder)),
        ("https://example.com/o/r/-/tree/fix%2Fretry", Some(branch)),
        ("https://raw.example.com/o/r/fix/retry/src/a.rs", Some(branch)),
        ("https://example.com/o/r/archive/refs/heads/fix/retry.zip", Some(branch)),
        ("~/trees/sample/", Some(folder)),
        ("${HOME}/trees/sample", Some(folder)),
        ("../home/trees/sample", Some(folder)),
        ("origin/data", Some(folder)),
        ("fix/retry-2 hotfix/retry fix/retry.rs docs/index.md src/docs", None),
        ("https://example.com/docs/index.html", None),
        (&format!("a sample of {path}-2"), None),
    ] {
        let name = park(&repo, "compare", &format!("look at {words}, then stop"));
        let survey = repo.survey();
        for id in [branch, "branch:docs", folder] {
            let expected = if kept == Some(id) { "landed" } else { "debris" };
            assert_eq!(survey.item(id)["state"], expected, "{id} in {words}");
        }
        repo.wrapup(&["resume", &name]).ok();
    }
}

#[test]
fn every_section_of_a_record_counts_and_a_stash_position_keeps_each_stash() {
    let repo = repo();
    repo.branch("fix/retry", "retry.rs", "x\n");
    repo.squash("fix/retry");
    repo.sh("echo x >note.txt; git stash -uq");
    let name = "2027-01-04-links.md";
    let text = "## Next action\n\napply stash@{3}\n\n## Links\n\n- fix/retry\n";
    repo.write(format!("{OWN_FOLDER}/{name}"), text);
    for id in ["branch:fix/retry".into(), format!("stash:{}", repo.rev("stash"))] {
        repo.survey().held(&id, &format!("record:{name}"));
    }
}

#[test]
fn a_record_of_the_plugins_is_about_the_branch_that_it_names() {
    let repo = repo();
    repo.branch("fix/retry", "a.rs", "x\n");
    repo.write(format!("{OWN_FOLDER}/2027-01-04-retry.md"), CLEAN);
    assert_eq!(titles(&repo), [""; 0]);
    repo.squash("fix/retry");
    let survey = repo.survey();
    survey.expect("record:2027-01-04-retry.md", "landed", "fix/retry landed");
    survey.expect("branch:fix/retry", "landed", "2027-01-04-retry.md");
}

#[test]
fn a_record_stays_live_while_any_of_its_work_does() {
    let repo = repo();
    let (worktree, record) = parked_in_worktree(&repo);
    worktree.write("more.rs", "unfinished\n");
    repo.squash("fix/retry");
    assert!(repo.survey().expect(&record, "in-flight", "")["action"].is_null());

    repo.sh("git switch -qc fresh");
    let fresh = park(&repo, "fresh", "write a.rs");
    repo.survey().expect(&format!("record:{fresh}"), "in-flight", "");
    repo.sh("git switch -q main; git branch -qd fresh");
    repo.survey().expect(&format!("record:{fresh}"), "in-flight", "");
}

#[test]
fn a_record_outlives_its_merged_and_deleted_branch() {
    let repo = plugin_repo();
    let name = park(&repo, "retry", "finish src/retry.rs");
    repo.sh("git switch -q main");
    repo.squash("fix/retry");
    repo.sh("git branch -qD fix/retry");
    repo.survey().expect(&format!("record:{name}"), "landed", "fix/retry landed");
    repo.wrapup(&["apply", &format!("record:{name}"), "--yes"]).ok();
    assert_eq!((open_records(&repo).len(), repo.rev("main")), (0, repo.rev("origin/main")));
}

#[test]
fn a_record_keeps_its_stash() {
    end_to_end::snapshot_output();
    let repo = repo();
    repo.sh("echo idea >> README.md; git stash -qm idea");
    let thread = repo.survey().0["threads"][0].clone();
    let stash = thread["items"][0].as_str().unwrap();
    repo.wrapup(&["park", "idea", "--next", "finish README.md", "--item", stash]).ok();
    assert_eq!(titles(&repo), [""; 0]);
    repo.sh(repo.wrapup(&["show", "idea", "--json"]).json()["command"].as_str().unwrap());
    repo.sh("git commit -qam Idea; git push -q");
    repo.survey().expect(stash, "landed", "idea.md");
    repo.wrapup(&["park", "x", "--next", "y", "--branch", "missing"])
        .exits(1)
        .says("no item branch:missing");
}

#[test]
fn where_records_cannot_be_read_nothing_that_they_might_name_is_proposed() {
    let repo = repo();
    repo.branch("fix", "a.rs", "x\n");
    repo.squash("fix");
    repo.git(&["config", "wrapup.recordDir", "../outside"]);
    let survey = repo.survey();
    assert!(survey.item("branch:fix")["action"].is_null());
    assert!(survey.unchecked("records").unwrap().contains("wrapup.recordDir"));
}

#[test]
fn live_work_groups_by_worktree_branch_folder_and_test() {
    end_to_end::snapshot_output();
    let repo = repo();
    old_branch(&repo, "ancient");
    repo.branch("fix/retry", "retry.rs", "x\n");
    let worktree = repo.worktree("retry", "fix/retry");
    worktree.sh("echo y >> retry.rs; git stash -q; echo z > notes.txt");
    for file in ["src/tax/rates.py", "tests/test_rates.py", "docs/intro.md", "docs/faq.md"] {
        repo.write(file, "x\n");
    }
    assert_eq!(titles(&repo), ["docs", "fix retry", "rates"]);
    let survey = repo.survey();
    let thread = |title: &str| {
        survey.0["threads"]
            .as_array()
            .unwrap()
            .iter()
            .find(|thread| thread["title"] == title)
            .unwrap()
    };
    assert_eq!(thread("rates")["files"], json!(["src/tax/rates.py", "tests/test_rates.py"]));
    assert_eq!(
        thread("rates")["reason"],
        "1 changed file in src/tax/, tested by tests/test_rates.py"
    );
    assert_eq!(
        thread("fix retry")["reason"],
        "the branch fix/retry, in the worktree retry, with 1 stash and 1 changed file"
    );
    assert_eq!(thread("fix retry")["evidence"], "asked");

    park(&repo, "chores", "finish docs/faq.md");
    repo.write("later/new.rs", "x\n");
    assert_eq!(
        titles(&repo),
        ["fix retry", "new"],
        "what a record covers is not asked about again"
    );
}

#[test]
fn the_closing_lines_name_the_newest_record() {
    let repo = repo();
    assert_eq!(repo.survey().0["next"]["prompt"], "/clear");
    park(&repo, "zebra", "fix a.rs");
    repo.sh(&format!("touch -t 202001010000 {OWN_FOLDER}/*"));
    let name = park(&repo, "aardvark", "fix b.rs");
    let next = repo.survey().0["next"].clone();
    assert_eq!(
        next,
        json!({"command": "git wrapup resume aardvark", "prompt": format!("/coda resume {name}")})
    );
    assert!(repo.sh(next["command"].as_str().unwrap()).contains("fix b.rs"));

    repo.wrapup(&["resume", "zebra"]).ok();
    repo.write(format!("{OWN_FOLDER}/$(touch x); y.md"), CLEAN);
    repo.sh(repo.survey().0["next"]["command"].as_str().unwrap());
    assert!(open_records(&repo).is_empty() && !repo.path.join("x").exists());
}

#[test]
fn the_closing_lines_prefer_the_branch_that_is_checked_out() {
    let repo = repo();
    repo.sh("git switch -qc fix");
    park(&repo, "here", "fix a.rs");
    repo.sh(&format!("touch -t 202001010000 {OWN_FOLDER}/*"));
    repo.wrapup(&["park", "later", "--next", "fix b.rs", "--item", "issue:3"]).ok();
    assert_eq!(repo.survey().0["next"]["command"], "git wrapup resume here");
}

#[test]
fn a_stash_with_no_message_is_called_after_its_files() {
    let repo = repo();
    repo.sh("echo idea >> README.md; git stash -q");
    assert_eq!(titles(&repo), ["changes to README.md"]);
}

#[test]
fn close_names_what_landed_even_after_it_was_cleaned_up() {
    let repo = repo();
    repo.branch("fix/retry", "a.rs", "x\n");
    let squash = repo.squash("fix/retry");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.wrapup(&["close"]).ok().says("fix/retry");
    let said = format!("- **Closed**: landed fix/retry ({})", &squash[..7]);
    assert!(closing::summaries(&repo)[0].ends_with(&said));
}
