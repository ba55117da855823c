//! Branches that look finished and are not.

use crate::{advance, assert_in_flight, assert_landed_as, landed, lines, project};

#[test]
fn the_same_patch_but_for_indentation() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "  return x")]));
    advance(&repo, "file.txt", &lines(&[(5, "    return x")]));
    assert_in_flight(&repo, "branch:work", "file.txt");
}

#[test]
fn the_same_patch_at_another_place() {
    let repo = project();
    let block = "a\nb\nc\nd\ne\nf\n";
    let guarded = "a\nb\nc\nguard\nd\ne\nf\n";
    advance(&repo, "twice.txt", &format!("one\n{block}two\n{block}"));
    repo.branch("work", "twice.txt", &format!("one\n{guarded}two\n{block}"));
    advance(&repo, "twice.txt", &format!("one\n{block}two\n{guarded}"));
    assert_in_flight(&repo, "branch:work", "twice.txt");
}

#[test]
fn anything_that_came_after_the_squash_is_named() {
    for (later, named) in [
        ("echo more > later.txt; git add .; git commit -qm Later", "later.txt"),
        ("chmod +x work.txt; git commit -qam Mode", "work.txt"),
        ("git rm -q README.md; git commit -qm Delete", "README.md"),
        (
            "git merge -q --no-commit main; echo x > inside.txt; git add .; git commit -qm Merge",
            "inside.txt",
        ),
    ] {
        let repo = project();
        landed(&repo, "work");
        repo.sh(&format!("git switch -q work; {later}; git switch -q main"));
        assert_in_flight(&repo, "branch:work", named);
    }
}

#[test]
fn a_revert_is_named_until_the_work_lands_again() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    let squash = repo.squash("work");
    assert_landed_as(&repo, "work", &squash);
    advance(&repo, "file.txt", &lines(&[(5, "new"), (20, "other")]));
    let revert = repo
        .sh(&format!("git revert --no-edit {squash} >/dev/null; git push -q; git rev-parse HEAD"));
    advance(&repo, "file.txt", &lines(&[(5, "rewritten"), (20, "other")]));
    assert_in_flight(
        &repo,
        "branch:work",
        &format!("landed as {}, then reverted by {}", &squash[..7], &revert[..7]),
    );
    let again = advance(&repo, "file.txt", &lines(&[(5, "new"), (20, "other")]));
    assert_landed_as(&repo, "work", &again);
}

#[test]
fn a_revert_is_seen_under_the_files_new_name() {
    let rename = "git mv file.txt moved.txt; git commit -qm Move; git push -q";
    for (before, after) in [(rename, "true"), ("true", rename)] {
        let repo = project();
        repo.branch("work", "file.txt", &lines(&[(5, "new")]));
        repo.sh(before);
        let squash = repo.squash("work");
        assert_landed_as(&repo, "work", &squash);
        repo.sh(after);
        assert_landed_as(&repo, "work", &squash);
        advance(&repo, "moved.txt", &lines(&[]));
        assert_in_flight(&repo, "branch:work", "reverted by");
    }
}

#[test]
fn a_true_merge_can_be_reverted_too() {
    let repo = project();
    repo.branch("work", "new.txt", "new\n");
    repo.sh("git merge -q --no-ff -m Merge work; git revert --no-edit -m 1 HEAD; git push -q");
    assert_in_flight(&repo, "branch:work", "reverted by");
}

#[test]
fn a_new_branch_stays_new_when_the_commit_under_it_is_reverted_and_made_again() {
    let repo = project();
    advance(&repo, "file.txt", &lines(&[(5, "new")]));
    repo.sh("git branch fresh; git revert --no-edit HEAD; git revert --no-edit HEAD");
    advance(&repo, "file.txt", &lines(&[(5, "rewritten")]));
    assert_in_flight(&repo, "branch:fresh", "no commits of its own");
}

#[test]
fn a_file_that_the_trunk_renamed_beside_the_base_was_not_deleted() {
    let repo = project();
    repo.branch("base", "file.txt", &lines(&[(5, "new")]));
    repo.sh(
        "git switch -qc work base; git rm -q file.txt; git commit -qm Delete; git switch -q main
        git mv file.txt moved.txt; git commit -qm Move; git merge -q -m Merge base; git push -q",
    );
    assert_in_flight(&repo, "branch:work", "lacks its changes to file.txt");
}

#[test]
fn a_revert_need_not_say_that_it_is_one() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    repo.squash("work");
    advance(&repo, "file.txt", &lines(&[]));
    assert_in_flight(&repo, "branch:work", "reverted by");
}

#[test]
fn gone_is_not_merged() {
    let repo = project();
    repo.branch("work", "new.txt", "new\n");
    repo.git(&["push", "-qu", "origin", "work"]);
    repo.sandbox.at("project.git").git(&["branch", "-D", "work"]);
    assert_in_flight(&repo, "branch:work", "origin/work is gone");
}

#[test]
fn a_branch_with_no_commits_gets_a_day() {
    let repo = project();
    repo.sh("git branch today; GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git branch long-ago");
    advance(&repo, "other.txt", "other\n");
    assert_in_flight(&repo, "branch:today", "no commits of its own");
    let survey = repo.survey();
    assert!(
        survey.expect("branch:long-ago", "debris", "no commits of its own")["landed_as"].is_null()
    );

    repo.wrapup(&["discard", "branch:today", "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_in_flight(&repo, "branch:today", "no commits of its own");
}

#[test]
fn an_ancestor_whose_own_changes_were_replaced_names_its_successor() {
    let repo = project();
    repo.branch("first-try", "file.txt", &lines(&[(5, "attempt")]));
    repo.git(&["switch", "-qc", "second-try", "first-try"]);
    repo.commit("file.txt", &lines(&[(5, "better")]), "Do it better");
    repo.git(&["switch", "-q", "main"]);
    repo.squash("second-try");
    let survey = repo.survey();
    let item = survey.expect("branch:first-try", "in-flight", "second-try");
    assert_eq!(item["action"]["summary"], "discard the branch");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(repo.has_branch("first-try") && !repo.has_branch("second-try"));
}

#[test]
fn commits_that_cancel_out() {
    let repo = project();
    repo.branch("work", "new.txt", "new\n");
    repo.sh("git switch -q work; git revert --no-edit HEAD; git switch -q main");
    assert_in_flight(&repo, "branch:work", "no net change");
}

#[test]
fn merged_into_the_local_trunk_only() {
    let repo = project();
    repo.branch("work", "new.txt", "new\n");
    repo.git(&["merge", "-q", "work"]);
    assert_in_flight(&repo, "branch:work", "local trunk only");
    assert_in_flight(&repo, "trunk:main", "1 commit ahead");
}

#[test]
fn long_lived_branches_are_never_proposed() {
    let repo = project();
    repo.git(&["config", "--add", "wrapup.keep", "demo/*"]);
    repo.git(&["config", "--add", "wrapup.keep", "one, two"]);
    let names = ["develop", "release/1.0", "gh-pages", "demo/a", "one", "two"];
    for name in names {
        landed(&repo, name);
        repo.git(&["push", "-q", "origin", name]);
    }
    let survey = repo.survey();
    assert!(survey.items().iter().all(|item| item["action"].is_null()), "{survey:?}");
    for name in names {
        survey.expect(&format!("branch:{name}"), "landed", "kept");
    }
    repo.git(&["config", "--add", "wrapup.keep", "[oops"]);
    repo.wrapup(&["apply", "--debris", "--yes"]).exits(1).says("wrapup.keep");
}

#[test]
fn settings_do_not_change_a_verdict() {
    let repo = project();
    landed(&repo, "done");
    let live = repo.branch("live", "file.txt", &lines(&[(5, "mine")]));
    advance(&repo, "file.txt", &lines(&[(5, "theirs")]));
    repo.worktree("tree", "done").write("untracked.txt", "work");
    repo.write("sub/keep", "");
    let before = repo.survey();
    before.expect("branch:live", "in-flight", "file.txt");
    before.expect(&repo.sandbox.at("tree").id("worktree"), "in-flight", "untracked.txt");

    for setting in [
        "diff.relative true",
        "diff.ignoreSubmodules all",
        "status.showUntrackedFiles no",
        "merge.ours.driver true",
        "log.showSignature true",
        "color.ui always",
    ] {
        repo.sh(&format!("git config {setting}"));
    }
    repo.write(".git/info/attributes", "* merge=ours\n");
    repo.git(&["replace", &live, "main"]);
    repo.sh("rm .git/wrapup/cache");
    assert_eq!(repo.sandbox.at("project/sub").survey().items(), before.items());
}

#[test]
fn the_trunk_is_never_guessed_among_several() {
    let repo = end_to_end::Sandbox::new().init("project");
    repo.sh("git branch master; git branch work");
    let survey = repo.survey();
    assert!(survey.unchecked("trunk").unwrap().contains("git config wrapup.trunk"));
    assert!(
        survey.items().iter().all(|item| item["state"] == "unverified" && item["action"].is_null())
    );
    repo.git(&["config", "wrapup.trunk", "main"]);
    assert_eq!(repo.survey().unchecked("trunk"), None);
}

#[test]
fn a_stash_is_live_if_any_part_of_it_is() {
    let repo = project();
    let edit = lines(&[(5, "new")]);
    repo.write("file.txt", &edit);
    repo.write("notes.txt", "untracked");
    let untracked = repo.sh("git stash -qu; git rev-parse stash");
    repo.write("file.txt", lines(&[(9, "only ever staged")]));
    repo.git(&["add", "file.txt"]);
    repo.write("file.txt", &edit);
    let staged = repo.sh("git stash -q; git rev-parse stash");
    advance(&repo, "file.txt", &edit);
    assert_in_flight(&repo, &format!("stash:{untracked}"), "notes.txt");
    assert_in_flight(&repo, &format!("stash:{staged}"), "file.txt");
}

#[test]
fn deleting_a_file_is_not_the_same_as_renaming_it() {
    let repo = project();
    repo.sh("git switch -qc work; git rm -q file.txt; git commit -qm Delete; git switch -q main");
    repo.sh("git mv file.txt moved.txt; git commit -qm Move; git push -q");
    assert_in_flight(&repo, "branch:work", "file.txt");
}

#[test]
fn a_rewritten_trunk_takes_its_verdicts_with_it() {
    let repo = project();
    landed(&repo, "work");
    repo.survey().expect("branch:work", "debris", "");
    repo.git(&["reset", "-q", "--hard", "HEAD^"]);
    repo.commit("other.txt", "other", "Instead");
    repo.git(&["push", "-qf"]);
    assert_in_flight(&repo, "branch:work", "work.txt");
}

#[test]
fn a_branch_that_a_rebase_is_going_to_move() {
    let repo = project();
    landed(&repo, "parent");
    repo.git(&["switch", "-qc", "child", "parent"]);
    repo.commit("child.txt", "child", "Child");
    repo.sh("GIT_SEQUENCE_EDITOR='perl -pi -e \"print qq(break\\n) if $. == 1\"' git rebase -qi --update-refs main~1");
    assert_in_flight(&repo, "branch:parent", "a rebase is under way");
}
