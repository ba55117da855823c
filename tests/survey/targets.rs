//! Work has landed when it is in the branch that it was meant for.

use end_to_end::Checkout;
use serde_json::Value;

use crate::{SWEEP, UNDO, advance, assert_in_flight, landed, lines, project};

/// As on a machine that only fetched the branches.
const FORGET: &str = "git reflog expire --expire=now --all";

/// Pushes a new branch off `main`, with a commit of its own if `file` is given.
fn line(repo: &Checkout, name: &str, file: Option<&str>) {
    match file {
        Some(file) => drop(repo.branch(name, file, name)),
        None => drop(repo.git(&["branch", name])),
    }
    repo.git(&["push", "-qu", "origin", name]);
}

/// Makes a branch with one commit off `start`, and goes back to `main`.
fn cut(repo: &Checkout, name: &str, start: &str) {
    repo.sh(&format!("git switch -q {start}; git switch -qc {name}"));
    repo.commit(&format!("{name}.txt"), name, &format!("Work on {name}"));
    repo.git(&["switch", "-q", "main"]);
}

fn squash_into(repo: &Checkout, target: &str, branch: &str) {
    repo.sh(&format!(
        "git switch -q {target}; git merge -q --squash {branch}; git commit -qm 'Squash {branch}'
        git push -q origin {target}; git switch -q main"
    ));
}

/// `main` has a fix, and `backport` copies it for `1.x`.
fn backport(file: Option<&str>) -> Checkout {
    let repo = project();
    line(&repo, "1.x", file);
    advance(&repo, "file.txt", &lines(&[(5, "fixed")]));
    repo.sh("git switch -qc backport 1.x; GIT_COMMITTER_DATE=\"$(($(date +%s) + 60)) +0000\" git cherry-pick main; git switch -q main");
    repo
}

#[track_caller]
fn assert_landed_in(repo: &Checkout, id: &str, target: &str, words: &str) {
    assert_eq!(repo.survey().expect(id, "debris", words)["landed_in"], target);
}

#[test]
fn a_backport_lands_only_in_its_release_line() {
    for (file, forget) in [(None, false), (None, true), (Some("version"), true)] {
        let repo = backport(file);
        if forget {
            repo.sh(FORGET);
        }
        assert_in_flight(&repo, "branch:backport", "origin/1.x lacks");
        squash_into(&repo, "1.x", "backport");
        assert_landed_in(&repo, "branch:backport", "origin/1.x", "its target, as");
        repo.wrapup(&["explain", "backport"]).ok().says("Its target is origin/1.x, as");
    }
}

#[test]
fn a_backport_for_a_line_that_is_not_here_is_not_debris() {
    let repo = backport(None);
    repo.sh("git push -q origin :1.x; git branch -qD 1.x");
    assert_in_flight(&repo, "branch:backport", "not clear which branch");
}

#[test]
fn a_backport_is_for_the_nearest_line_and_not_a_later_one_that_has_the_fix() {
    let repo = backport(None);
    line(&repo, "2.x", None);
    repo.sh(FORGET);
    assert_in_flight(&repo, "branch:backport", "origin/1.x lacks");
}

#[test]
fn a_feature_is_for_the_trunk_although_a_line_was_cut_there_too() {
    for forget in [false, true] {
        let repo = project();
        line(&repo, "1.x", None);
        landed(&repo, "feature");
        if forget {
            repo.sh(FORGET);
        }
        assert_landed_in(&repo, "branch:feature", "origin/main", "squash-merged");
    }
}

#[test]
fn a_line_that_is_merged_upwards_keeps_its_work() {
    let repo = project();
    line(&repo, "1.x", None);
    cut(&repo, "fix", "1.x");
    advance(&repo, "other.txt", "other");
    squash_into(&repo, "1.x", "fix");
    repo.sh(&format!("git merge -q -m 'Merge 1.x' 1.x; git push -q; {FORGET}"));
    assert_landed_in(&repo, "branch:fix", "origin/1.x", "");
    repo.sh("git push -qf origin 1.x~:1.x");
    assert_in_flight(&repo, "branch:fix", "origin/1.x lacks");
}

#[test]
fn catching_up_with_a_line_says_that_the_work_is_for_it() {
    let repo = project();
    cut(&repo, "fix", "main");
    advance(&repo, "other.txt", "other");
    line(&repo, "1.x", Some("version"));
    repo.sh(&format!("git switch -q fix; git merge -q -m Catch-up 1.x; {FORGET}"));
    squash_into(&repo, "1.x", "fix");
    assert_landed_in(&repo, "branch:fix", "origin/1.x", "");
}

#[test]
fn git_flow_needs_no_setting() {
    let repo = project();
    line(&repo, "develop", Some("next.txt"));
    cut(&repo, "feature", "develop");
    squash_into(&repo, "develop", "feature");
    landed(&repo, "hotfix");
    assert_landed_in(&repo, "branch:feature", "origin/develop", "not yet in origin/main");
    assert_landed_in(&repo, "branch:hotfix", "origin/main", "");

    repo.squash("develop");
    repo.wrapup(&["survey"]).ok().never_says("not yet");
    repo.wrapup(SWEEP).ok();
    assert!(
        repo.has_branch("develop") && !repo.has_branch("feature") && !repo.has_branch("hotfix")
    );
}

#[test]
fn a_worktree_a_stash_and_a_record_follow_their_target() {
    let repo = project();
    line(&repo, "develop", Some("next.txt"));
    cut(&repo, "feature", "develop");
    let tree = repo.worktree("tree", "feature");
    tree.wrapup(&["park", "Feature", "--next", "Check `feature.txt` after the merge"]).ok();
    repo.sh("git switch -q develop; echo idea > idea.txt; git stash -qu");
    repo.commit("idea.txt", "idea\n", "Add the idea");
    squash_into(&repo, "develop", "feature");

    let survey = repo.survey();
    for kind in ["worktree", "stash", "record"] {
        let item = survey.items().iter().find(|item| item["kind"] == kind).unwrap();
        assert_eq!(item["landed_in"], "origin/develop", "{item:#}");
        assert!(item["reason"].as_str().unwrap().contains("not yet in origin/main"), "{item:#}");
    }
    let shown = repo.wrapup(&["show", "feature"]).ok();
    shown.says("feature landed in origin/develop").says("git switch develop");
}

#[test]
fn a_checked_out_branch_is_left_for_its_target() {
    let repo = project();
    line(&repo, "develop", Some("next.txt"));
    cut(&repo, "feature", "develop");
    squash_into(&repo, "develop", "feature");
    repo.sh("git switch -q feature");
    repo.wrapup(&["apply", "branch:feature", "--yes"]).ok();
    assert_eq!(repo.git(&["branch", "--show-current"]), "develop");
}

#[test]
fn trying_work_out_does_not_land_it() {
    let repo = project();
    for name in ["staging", "next", "dev"] {
        line(&repo, name, None);
    }
    cut(&repo, "feature", "main");
    for name in ["staging", "next", "dev"] {
        repo.sh(&format!("git switch -q {name}; git merge -q --no-ff -m Try feature; git push -q; git switch -q main"));
    }
    assert_in_flight(&repo, "branch:feature", "origin/main lacks");
}

#[test]
fn lines_stay_and_features_with_a_version_in_their_name_go() {
    let repo = project();
    let (kept, features) =
        (["dev", "1.x", "v2", "prod", "stable/2024"], ["fix-1.x", "v2-migration"]);
    for (nth, name) in kept.iter().chain(&features).enumerate() {
        line(&repo, name, Some(&format!("{nth}.txt")));
        repo.sh(&format!("git merge -q --no-ff -m Merge {name}; git push -q"));
    }
    repo.sh("git switch -q 1.x; git commit -q --allow-empty -m Unpushed; git switch -q main");
    assert_eq!(repo.survey().0["threads"], Value::Array(Vec::new()));
    repo.wrapup(SWEEP).ok();
    assert!(
        kept.iter().all(|it| repo.has_branch(it)) && !features.iter().any(|it| repo.has_branch(it))
    );
    repo.wrapup(&["doctor"]).says("origin/dev (named for development)").says("origin/1.x");
}

#[test]
fn a_line_that_is_only_behind_is_fast_forwarded() {
    let repo = project();
    line(&repo, "1.x", Some("version"));
    repo.sh("git branch -qf 1.x 1.x~");
    let behind = repo.rev("1.x");
    repo.survey().expect("trunk:1.x", "debris", "1 commit behind origin/1.x");
    repo.wrapup(SWEEP).ok();
    assert_eq!(repo.rev("1.x"), repo.rev("origin/1.x"));
    repo.wrapup(UNDO).ok();
    assert_eq!(repo.rev("1.x"), behind);
}

#[test]
fn another_name_for_the_trunk_is_not_fast_forwarded_to_a_line() {
    let repo = project();
    line(&repo, "master", Some("old.txt"));
    repo.sh("git branch -qD master; git symbolic-ref refs/heads/master refs/heads/main");
    assert_eq!(repo.survey().find("trunk:master"), None);
}

#[test]
fn a_branch_is_not_fast_forwarded_to_its_namesake_on_somebody_elses_remote() {
    let repo = project();
    repo.branch("dev", "mine.txt", "mine");
    cut(&repo, "theirs", "dev");
    repo.sh("git remote add other ../other.git; git update-ref refs/remotes/other/dev theirs");
    assert_eq!(repo.survey().find("trunk:dev"), None);
    assert_in_flight(&repo, "branch:dev", "origin/main lacks");
}

#[test]
fn a_release_tag_of_its_own_makes_a_line() {
    let repo = project();
    line(&repo, "legacy", Some("version"));
    repo.sh("git tag -am Release v1.0.1 legacy; git merge -q --no-ff -m Merge legacy; git push -q");
    cut(&repo, "fix", "legacy");
    repo.sh("git push -q origin fix");
    assert_in_flight(&repo, "branch:fix", "origin/legacy lacks");
    squash_into(&repo, "legacy", "fix");
    assert_landed_in(&repo, "branch:fix", "origin/legacy", "");
    repo.wrapup(SWEEP).ok();
    assert!(repo.has_branch("legacy") && !repo.has_branch("fix"));
}

#[test]
fn a_setting_adds_targets() {
    let repo = project();
    line(&repo, "customer/acme", Some("logo"));
    cut(&repo, "fix", "customer/acme");
    squash_into(&repo, "customer/acme", "fix");
    assert_in_flight(&repo, "branch:fix", "origin/main lacks");
    repo.git(&["config", "wrapup.target", "customer/*"]);
    assert_landed_in(&repo, "branch:fix", "origin/customer/acme", "");
    repo.git(&["config", "--add", "wrapup.target", "[oops"]);
    repo.wrapup(&["survey"]).exits(1).says("wrapup.target holds no valid glob");
}

#[test]
fn a_revert_may_leave_a_line_of_the_work() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "five")]));
    repo.sh("git switch -q work; echo five > CHANGES; git add CHANGES; git commit -qm Log; git switch -q main");
    repo.squash("work");
    repo.survey().expect("branch:work", "debris", "");
    repo.sh(
        "git revert -n HEAD; git checkout -q HEAD -- CHANGES; git commit -q --no-edit; git push -q",
    );
    assert_in_flight(&repo, "branch:work", "then reverted by");
    repo.sh("git commit-graph write --reachable; rm .git/wrapup/cache");
    assert_in_flight(&repo, "branch:work", "then reverted by");
    repo.sh("git revert --no-edit HEAD; git push -q");
    repo.survey().expect("branch:work", "debris", "");
}

#[test]
fn what_only_jujutsu_sees_is_named() {
    let repo = project();
    assert_eq!(repo.survey().unchecked("Jujutsu"), None);
    repo.write(".jj/.gitignore", "/*\n");
    assert!(repo.survey().unchecked("Jujutsu").unwrap().contains("jj workspace list"));
}
