//! `parked`, `show` and `resume`.

use crate::{format::CLEAN, *};

#[test]
fn the_plugins_records_are_open_or_closed_as_it_would_have_them() {
    let repo = plugin_repo();
    let naming = |predecessor: &str| {
        CLEAN.replace("supersedes: null", &format!("supersedes: {predecessor}"))
    };
    for (name, text) in [
        ("2027-01-01-open.md", CLEAN.replace("state: parked", "state: resumed")),
        ("2027-01-01-resumed.md", CLEAN.into()),
        (
            "2027-01-02-resumed.resumed.md",
            naming("\"docs/superpowers/parked/2027-01-01-resumed.md\""),
        ),
        ("2027-01-01-old.md", CLEAN.into()),
        ("2027-01-02-new.md", naming("2027-01-01-old.md") + "\nsupersedes: 2027-01-01-open.md\n"),
        ("2027-01-03-itself.md", naming("2027-01-03-itself.md")),
        ("2027-01-03-gone.superseded.md", naming("missing.md")),
    ] {
        repo.write(format!("{PLUGIN_FOLDER}/{name}"), text);
    }
    let expected = ["2027-01-01-open.md", "2027-01-02-new.md", "2027-01-03-itself.md"];
    assert_eq!(open(&repo, "name"), expected);
    repo.sh("git add .; git commit -qm Records; git switch -q main");
    assert_eq!(open(&repo, "name"), expected);
    repo.wrapup(&["parked"])
        .ok()
        .says("  Make `gives_up_after_three` pass\n  in tests/retry.rs.\n");
}

#[test]
fn one_broken_record_hides_no_other() {
    let repo = repo();
    let good = park(&repo, "good", "fix a.rs");
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write(format!("{OWN_FOLDER}/huge.md"), CLEAN.repeat(5000));
    repo.write(format!("{OWN_FOLDER}/latin1.md"), b"## Next action\n\nask S\xf8ren \x1b[2J");
    repo.write(format!("{OWN_FOLDER}/notepad.md"), utf16);
    repo.sh(&format!(
        "cd {OWN_FOLDER}; mkdir folder.md; mkfifo pipe.md; ln -s ../../config link.md"
    ));
    assert_eq!(open(&repo, "name"), [&good, "latin1.md", "notepad.md"]);
    let listed =
        repo.wrapup(&["parked"]).ok().says("huge.md is over 1 MB").says("latin1.md is not UTF-8");
    assert!(listed.stdout.contains("gives_up_after_three") && !listed.stdout.contains('\x1b'));
    repo.wrapup(&["show", "latin1"]).ok().says("ask S");
    repo.wrapup(&["show", "huge"]).exits(1).says("over 1 MB");
}

#[test]
fn another_record_by_the_same_name_on_a_branch_is_not_hidden_silently() {
    let repo = repo();
    let file = format!("{PLUGIN_FOLDER}/2027-01-01-fix.md");
    repo.branch("one", &file, CLEAN);
    repo.branch("two", &file, "## Context\n\nOther.\n\n## Next action\n\nOther.\n");
    repo.wrapup(&["parked"])
        .ok()
        .says("2027-01-01-fix.md on two is another record by the same name");
}

#[test]
fn resume_prints_the_record_and_adds_a_transition() {
    let repo = repo();
    let name = park(&repo, "retry budget", "fix a.rs");
    park(&repo, "retry docs", "fix b.rs");
    repo.wrapup(&["resume", "retry"]).exits(1).says("could be any of");
    repo.wrapup(&["resume", "nothing"]).exits(1).says("no record has");
    repo.wrapup(&["show", "BUDG"]).ok().says("fix a.rs");
    assert_eq!(open_records(&repo).len(), 2);

    repo.wrapup(&["resume", "budg"]).ok().says("fix a.rs");
    let transition =
        repo.git(&["show", &format!("refs/wrapup/records:{}", name.replace(".md", ".resumed.md"))]);
    assert!(
        transition
            .contains(&format!("state: resumed\nsupersedes: {name}\nnext_action_flag: asked\n")),
        "{transition}"
    );
    assert_eq!(open(&repo, "next_action"), ["fix b.rs"]);
    repo.wrapup(&["resume", &name]).exits(1).says("closed already");
    assert_eq!(on_ref(&repo).len(), 3);

    park(&repo, "retry budget", "fix c.rs");
    repo.wrapup(&["resume", "retry-budget"]).ok().says("fix c.rs");
}

#[test]
fn the_name_of_a_branch_finds_the_record_with_all_of_it_in_its_name() {
    let repo = repo();
    park(&repo, "retry", "fix a.rs");
    let name = park(&repo, "fix retry", "fix b.rs");
    for part in ["fix/retry", "Fix retry", &format!("{OWN_FOLDER}/{name}")] {
        repo.wrapup(&["show", part]).ok().says("fix b.rs");
    }
}

#[test]
fn a_record_stays_open_where_its_closing_cannot_be_committed() {
    let repo = plugin_repo();
    let name = park(&repo, "retry", "fix a.rs");
    hook(&repo, "pre-commit", "exit 1");
    let before = work(&repo);
    repo.wrapup(&["resume", "retry"]).exits(1).says("stays open");
    assert_eq!((open(&repo, "name"), work(&repo)), (vec![name], before));
}

#[test]
fn of_many_processes_resuming_at_once_one_closes_the_record() {
    let repo = repo();
    park(&repo, "retry", "fix a.rs");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| repo.wrapup(&["resume", "retry"]).says("fix a.rs")));
    });
    assert_eq!(on_ref(&repo).len(), 2);
}

#[test]
fn a_file_named_without_its_folder_is_found_among_the_changed_ones() {
    let repo = repo();
    repo.write("src/a.rs", "x\n");
    repo.write("src/tax.rs", "x\n");
    park(&repo, "tax", "round in tax.rs:20");
    assert_eq!(
        repo.wrapup(&["show", "tax", "--json"]).ok().json()["location"],
        serde_json::json!({"path": repo.path.join("src/tax.rs"), "line": 20})
    );
}

#[test]
fn a_record_on_the_ref_is_closed_there_whatever_branch_is_checked_out() {
    let repo = plugin_repo();
    repo.sh("git switch -q main");
    park(&repo, "chores", "fix a.rs");
    repo.sh("git switch -q fix/retry");
    let before = work(&repo);
    repo.wrapup(&["resume", "chores"]).ok();
    assert_eq!((work(&repo), on_ref(&repo).len()), (before, 2));
}

#[test]
fn show_says_what_changed_and_how_to_get_back() {
    let repo = repo();
    repo.sh("git switch -qc 'fix/$(retry)'");
    repo.commit("src/retry.rs", "one\ntwo\nthree\n", "Retry");
    park(&repo, "retry", "finish src/retry.rs:2");
    let shown = || repo.wrapup(&["show", "retry", "--json"]).ok().json();
    assert_eq!((&shown()["changes"], &shown()["command"]), (&serde_json::json!([]), &Value::Null));

    repo.sh("git mv src/retry.rs src/budget.rs; git commit -qm Rename; git switch -q main");
    let changes =
        ["fix/$(retry) moved on by 1 commit", "src/retry.rs was renamed to src/budget.rs"];
    assert_eq!(shown()["changes"], serde_json::json!(changes));
    repo.sh(shown()["command"].as_str().unwrap());
    assert_eq!(
        shown()["location"],
        serde_json::json!({"path": repo.path.join("src/budget.rs"), "line": 2})
    );

    repo.sh("git switch -q main");
    let worktree = repo.worktree("a worktree", "fix/$(retry)");
    assert_eq!(
        repo.sh(&format!("{}; pwd", shown()["command"].as_str().unwrap())),
        worktree.path.to_str().unwrap()
    );
    let squash = repo.squash("fix/$(retry)");
    repo.wrapup(&["resume", "retry"])
        .ok()
        .says(&format!("landed in origin/main as {}", &squash[..7]))
        .says(changes[1]);
}

#[test]
fn a_deleted_branch_can_be_made_again_from_the_record() {
    let repo = repo();
    repo.sh("git switch -qc spike");
    let tip = repo.commit("a.rs", "a\n", "Spike");
    park(&repo, "spike", "finish a.rs");
    repo.sh("git switch -q main; git branch -qD spike");
    repo.wrapup(&["show", "spike"]).ok().says("there is no branch spike here now");
    repo.sh(repo.wrapup(&["show", "spike", "--json"]).json()["command"].as_str().unwrap());
    assert_eq!(repo.rev("spike"), tip);
}

#[test]
fn the_way_back_leads_to_detached_commits_and_to_work_that_did_not_land() {
    let repo = repo();
    let command = |name| {
        repo.wrapup(&["show", name, "--json"]).ok().json()["command"].as_str().unwrap().to_owned()
    };
    repo.sh("git switch -q --detach");
    let tip = repo.commit("a.rs", "a\n", "Try");
    park(&repo, "try", "finish a.rs");
    repo.sh("git switch -q main");
    repo.sh(&command("try"));
    assert_eq!(repo.rev("HEAD"), tip);

    repo.sh("git switch -q main");
    let (worktree, _) = surveying::parked_in_worktree(&repo);
    worktree.write("more.rs", "unfinished\n");
    repo.squash("fix/retry");
    assert_eq!(command("retry"), format!("cd {}", worktree.path.display()));
}
