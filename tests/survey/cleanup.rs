//! `apply`, `discard`, `undo`, `log` and `free`.

use end_to_end::terminal::{ENTER, Terminal};

use crate::{advance, landed, lines, project};

#[test]
fn nothing_is_done_unconfirmed() {
    let repo = project();
    landed(&repo, "work");
    repo.wrapup(&["apply", "--debris"]).exits(1).says("--yes");
    repo.wrapup(&["apply", "--debris", "--yes", "--dry-run"]).ok().says("branch:work");
    repo.wrapup(&["discard", "branch:work"]).exits(1);
    assert_eq!(
        repo.wrapup(&["apply", "--debris", "--json"]).exits(1).json()["steps"][0]["outcome"],
        "planned"
    );
    assert!(repo.has_branch("work"));
    assert_eq!(
        repo.wrapup(&["apply", "--debris", "--json", "--yes"]).ok().json()["steps"][0]["outcome"],
        "done"
    );
    repo.wrapup(&["undo"]).exits(1);
    assert!(!repo.has_branch("work"));
}

#[test]
fn undo_survives_gc_and_restores_the_tip_and_the_upstream() {
    let repo = project();
    for name in ["one", "one.two"] {
        landed(&repo, name);
        repo.sh(&format!("git push -qu origin {name}; git push -q origin :{name}"));
    }
    let state = || repo.sh("git for-each-ref refs/heads; git config --local -l | sort");
    let before = state();
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!state().contains("one"));
    repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --strict");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(state(), before);
    assert_eq!(repo.sh("find .git -name 'wrapup-kept*'"), "");
    let log = repo.wrapup(&["log", "--json"]).ok().json();
    assert_eq!(
        (&log["operations"][0]["undoes"], &log["operations"][1]["state"]),
        (&1.into(), &"undone".into())
    );
    repo.wrapup(&["undo", "--yes"]).exits(1).says("nothing to undo");
}

#[test]
fn undo_restores_commits_that_only_the_branchs_reflog_knew() {
    let repo = project();
    landed(&repo, "work");
    repo.git(&["switch", "-q", "work"]);
    let dropped = repo.commit("idea.txt", "an idea", "Try an idea");
    repo.sh("git reset -q --hard HEAD~; git switch -q main");
    let before = repo.read(".git/logs/refs/heads/work");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --strict");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.read(".git/logs/refs/heads/work").starts_with(&before));
    assert_eq!(repo.rev("work@{2}"), dropped);
    assert_eq!(repo.git(&["show", &format!("{dropped}:idea.txt")]), "an idea");
}

#[test]
fn a_name_that_was_used_again_is_not_taken_back() {
    let repo = project();
    let old = landed(&repo, "work");
    landed(&repo, "other");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    let new = repo.branch("work", "new.txt", "new");
    repo.wrapup(&["undo", "--yes"]).exits(1).says(&old);
    assert!(repo.has_branch("other") && repo.rev("work") == new);
}

#[test]
fn a_named_operation_is_undone_out_of_order() {
    end_to_end::snapshot_output();
    let repo = project();
    for name in ["first", "second"] {
        repo.branch(name, "new.txt", name);
        repo.wrapup(&["apply", name, "--yes"]).exits(1).says("nothing is proposed");
        repo.wrapup(&["discard", name, "--yes"]).ok();
    }
    repo.wrapup(&["undo", "1", "--yes"]).ok();
    assert!(repo.has_branch("first") && !repo.has_branch("second"));
    repo.wrapup(&["log"]).ok().says("undo of 1");
}

#[test]
fn what_changed_after_the_survey_is_skipped_and_the_rest_goes_on() {
    let repo = project();
    ["moved", "written", "quiet"].iter().for_each(|name| drop(landed(&repo, name)));
    let tree = repo.worktree("tree", "written");
    let mut asking = Terminal::run(&repo, &["apply", "--debris"]);
    asking.shows("Go ahead?");
    repo.sh("git switch -q moved; git commit -q --allow-empty -m More; git switch -q main");
    tree.write("notes.txt", "work");
    let screen = asking.press(ENTER).ends(1).replace('\n', "");
    assert!(
        screen.contains("it changed since the survey") && screen.contains("notes.txt"),
        "{screen}"
    );
    assert!(
        repo.has_branch("moved")
            && repo.has_branch("written")
            && !repo.has_branch("quiet")
            && tree.path.exists()
    );
}

#[test]
fn one_failure_does_not_stop_the_others() {
    let repo = project();
    ["a", "b", "c"].iter().for_each(|name| drop(landed(&repo, name)));
    repo.write(".git/refs/heads/b.lock", "");
    repo.wrapup(&["apply", "--debris", "--yes"]).exits(1).says("b.lock");
    assert_eq!(repo.git(&["branch"]), "  b\n* main");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.has_branch("a") && repo.has_branch("c"));
}

#[test]
fn a_stash_is_dropped_by_its_commit_although_the_list_shifted() {
    let repo = project();
    repo.write("file.txt", lines(&[(5, "new")]));
    let stash = repo.sh("git stash push -qm 'the landed one'; git rev-parse stash");
    advance(&repo, "file.txt", &lines(&[(5, "new")]));
    let mut asking = Terminal::run(&repo, &["apply", &format!("stash:{}", &stash[..7])]);
    asking.shows("Go ahead?");
    repo.sh("echo x >> file.txt; git stash push -qm 'the live one'");
    asking.press("y").press(ENTER).ends(0);
    assert_eq!(repo.git(&["stash", "list"]), "stash@{0}: On main: the live one");
    repo.git(&["gc", "-q", "--prune=now"]);
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(
        repo.git(&["stash", "list", "--format=%H %gs", "-1"]),
        format!("{stash} On main: the landed one")
    );
}

#[test]
fn discarded_changes_come_back_as_they_were() {
    end_to_end::snapshot_output();
    let repo = project();
    repo.sh("echo staged >> file.txt; git add .; echo edited >> file.txt; rm README.md; mkdir new; echo hunter2 > 'new/a *'; echo x > .env; echo soon > marked; git add -N marked");
    let state = || (repo.snapshot(), repo.sh("git status --short; git diff --cached"));
    let before = state();
    repo.survey().expect(
        &repo.id("changes"),
        "in-flight",
        "uncommitted: README.md, file.txt, marked; untracked: new/a *",
    );
    repo.wrapup(&["discard", &repo.id("changes"), "--yes"]).ok();
    assert_eq!(repo.git(&["status", "--short", "--ignored"]), "!! .env");
    assert!(
        !repo
            .sh("git gc -q --prune=now; git cat-file --batch-all-objects --batch")
            .contains("hunter2")
    );

    repo.write("file.txt", "newer");
    repo.wrapup(&["undo", "--yes"]).exits(1).says("edited since");
    assert_eq!(repo.read("file.txt"), "newer");
    repo.git(&["checkout", "file.txt"]);
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(state(), before);
}

#[test]
fn an_operation_in_progress_is_reported() {
    let repo = project();
    repo.branch("work", "file.txt", "mine");
    advance(&repo, "file.txt", "theirs");
    repo.try_git(&["merge", "work"]).exits(1);
    repo.survey().expect(&repo.id("changes"), "in-flight", "a merge is under way");
    repo.wrapup(&["discard", &repo.id("changes"), "--yes"]).exits(1);
}

#[test]
fn what_undo_holds_becomes_debris_after_thirty_days_or_is_freed_sooner() {
    let repo = project();
    for name in ["old", "new"] {
        landed(&repo, name);
        repo.worktree(name, name).write(".env", "secret");
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    }
    let mut journal: serde_json::Value =
        serde_json::from_str(&repo.read(".git/wrapup/journal/1.json")).unwrap();
    journal["time"] = (journal["time"].as_i64().unwrap() - 31 * 86_400).into();
    repo.write(".git/wrapup/journal/1.json", journal.to_string());
    let survey = repo.survey();
    assert_eq!(survey.expect("undo:1", "debris", "kept for undo")["action"]["undoable"], false);
    assert!(survey.find("undo:2").is_none());
    repo.wrapup(&["apply", "--debris", "--yes"]).ok().says("Nothing to clean up");

    let said = repo.wrapup(&["apply", "undo:1", "--yes"]).ok().stdout;
    assert!(said.find("(cannot be undone)").unwrap() < said.find("Freed").unwrap(), "{said}");
    repo.wrapup(&["undo", "1", "--yes"]).exits(1).says("freed");
    repo.wrapup(&["free"]).exits(1);
    repo.wrapup(&["free", "--yes"]).ok().says("Freed 1 operation");
    assert_eq!(repo.sh("find .git -name .env -o -name 'wrapup-kept*'"), "");
}

#[test]
fn a_journal_of_version_1_opens() {
    let repo = project();
    let tip = repo.rev("HEAD");
    let journal = include_str!("journal-1.json").replace("TIP", &tip);
    repo.write(".git/wrapup/journal/1.json", journal);
    repo.sh("mkdir -p .git/wrapup/kept/1");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(
        (repo.rev("work"), repo.git(&["config", "branch.work.remote"]), repo.rev("stash")),
        (tip.clone(), "origin".into(), tip)
    );
}

#[test]
fn undo_takes_no_look_alike_for_what_it_kept() {
    for (first, second, words) in [
        ("echo v=1 > n", "echo v=2 > n; touch -r .git/wrapup/kept/1/0/n n", "something else"),
        ("ln -s one n", "ln -s two n", "something else"),
        ("echo old > n; git add n", "echo newer > n; git add n; rm n", "staged since"),
    ] {
        let repo = project();
        repo.sh(&format!("{first}; git wrapup discard changes:$PWD --yes; {second}"));
        repo.wrapup(&["undo", "--yes"]).exits(1).says(words);
        assert!(repo.path.join(".git/wrapup/kept/1/0/n").symlink_metadata().is_ok());
    }
}

#[test]
fn discard_follows_no_link_out_of_the_worktree() {
    let repo = project();
    repo.commit("folder/x", "ours", "Add");
    repo.sh("mkdir ../outside; echo theirs > ../outside/x; rm -r folder; ln -s ../outside folder; echo /folder > .git/info/exclude");
    repo.wrapup(&["discard", &repo.id("changes"), "--yes"]).exits(1).says("has become a link");
    assert_eq!(repo.read("../outside/x"), "theirs\n");
}

#[test]
fn a_copy_of_the_clone_does_not_undo_into_the_original() {
    let repo = project();
    repo.sh("echo x > n; git wrapup discard changes:$PWD --yes; cp -a . ../copy");
    repo.sandbox.at("copy").wrapup(&["undo", "--yes"]).exits(1).says("copy/.git/wrapup/kept/1/0");
    assert!(!repo.path.join("n").exists());
}

#[test]
fn discarding_a_branch_names_its_open_record() {
    let repo = project();
    repo.branch("work", "new.txt", "new");
    repo.wrapup(&["park", "Idea", "--next", "Open new.txt", "--branch", "work"]).ok();
    repo.wrapup(&["discard", "branch:work", "--dry-run"]).ok().says("idea.md is about");
}

#[test]
fn a_confirmed_plan_is_carried_out_only_while_it_is_the_same() {
    let repo = project();
    landed(&repo, "done");
    let swept = repo.wrapup(&["survey", "--json"]).ok().json()["swept"].take();
    assert_eq!(swept, serde_json::json!(["branch:done"]));
    let plan = || {
        let planned = repo.wrapup(&["apply", "--dry-run", "--json", "branch:done"]).ok().json();
        assert_eq!(planned["steps"][0]["swept"], true);
        planned["plan"].as_str().unwrap().to_owned()
    };
    let apply = |plan: &str| repo.wrapup(&["apply", "--yes", "--plan", plan, "branch:done"]);
    let shown = plan();
    repo.sh("git switch -q done; git commit -q --amend -m Reworded; git switch -q main");
    apply(&shown).exits(1).says("the plan has changed");
    assert!(repo.has_branch("done"));
    apply(&plan()).ok();
    assert!(!repo.has_branch("done"));
}
