//! The fetch, the trunk's remote, and branches on remotes.

use std::net::TcpListener;

use crate::{advance, assert_in_flight, assert_landed_as, landed, project};

#[test]
fn the_remotes_head_is_unset_or_renamed() {
    let repo = project();
    repo.branch("work", "new.txt", "new");
    let squash = repo.squash("work");
    repo.survey_with(&["--offline"]).expect("branch:work", "debris", "origin/main");
    repo.git(&["remote", "set-head", "origin", "main"]);
    repo.sandbox.at("project.git").git(&["branch", "-m", "main", "default"]);
    assert_landed_as(&repo, "work", &squash);
    repo.survey().expect("branch:work", "debris", "origin/default");
}

#[test]
fn in_a_fork_only_upstream_counts() {
    let repo = project();
    repo.sh("git clone -q --bare ../project.git ../upstream.git; git remote add upstream ../upstream.git");
    landed(&repo, "work");
    assert_in_flight(&repo, "branch:work", "upstream/main lacks");
    repo.git(&["push", "-q", "../upstream.git", "main"]);
    assert_landed_as(&repo, "work", &repo.rev("main"));
}

#[test]
fn a_failed_fetch_is_reported_and_the_rest_is_inferred() {
    let repo = project();
    landed(&repo, "work");
    repo.git(&["remote", "set-url", "origin", "../nowhere.git"]);
    let survey = repo.survey();
    assert_eq!(survey.expect("branch:work", "debris", "")["evidence"], "inferred");
    assert!(survey.unchecked("remote origin").unwrap().contains("nowhere.git"));
}

#[test]
fn a_remote_that_never_answers_is_given_up_on() {
    let repo = project();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    repo.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("git://{}/x", silent.local_addr().unwrap()),
    ]);
    repo.git(&["config", "wrapup.fetchTimeout", "1"]);
    assert!(repo.survey().unchecked("remote origin").unwrap().contains("no answer within 1 s"));
}

#[test]
fn a_survey_changes_nothing_of_the_users() {
    let repo = project();
    landed(&repo, "work");
    repo.sh("git push -q origin main:work; git tag local-only; echo x >> file.txt; touch README.md
        git config --add remote.origin.fetch '+refs/heads/*:refs/heads/*'; git config fetch.prune true; git config fetch.pruneTags true");
    let state =
        || repo.sh("git for-each-ref refs/heads refs/tags; cksum .git/index .git/config file.txt");
    let before = state();
    assert_eq!(repo.survey().unchecked("remote"), None);
    assert_eq!(state(), before);
}

#[test]
fn the_last_copy_of_a_branch_that_the_remote_lost_is_kept() {
    let repo = project();
    let tip = repo.branch("work", "new.txt", "new");
    repo.sh("git push -q origin work; git branch -qD work; git -C ../project.git branch -qD work");
    assert_in_flight(&repo, "remote-branch:origin/work", "only copy");
    assert_eq!(repo.rev("origin/work"), tip);
}

#[test]
fn a_remote_branch_goes_by_name_only_and_comes_back() {
    let repo = project();
    let origin = repo.sandbox.at("project.git");
    let tip = landed(&repo, "work");
    repo.git(&["push", "-q", "origin", "work"]);
    repo.wrapup(&["apply", "--debris", "--yes"]).ok().says("remote-branch:origin/work");
    assert!(origin.has_branch("work"));
    repo.wrapup(&["apply", "remote-branch:origin/work", "--yes"]).ok();
    assert!(!origin.has_branch("work"));
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(origin.rev("work"), tip);
}

#[test]
fn the_lease_saves_a_push_that_came_after_the_last_fetch() {
    let repo = project();
    let origin = repo.sandbox.at("project.git");
    landed(&repo, "work");
    repo.git(&["push", "-q", "origin", "work"]);
    let later = origin.git(&["commit-tree", "-p", "work", "-m", "Later", "main~1^{tree}"]);
    origin.git(&["update-ref", "refs/heads/work", &later]);
    repo.wrapup(&["apply", "remote-branch:origin/work", "--yes", "--offline"])
        .exits(1)
        .says("stale info");
    assert_eq!(origin.rev("work"), later);
}

#[test]
fn unpushed_commits_are_counted() {
    let repo = project();
    repo.branch("work", "a.txt", "a");
    assert_in_flight(&repo, "branch:work", "; not pushed");
    repo.sh("git switch -q work; git push -q origin work");
    assert_in_flight(&repo, "branch:work", "; pushed");
    repo.commit("b.txt", "b", "B");
    assert_in_flight(&repo, "branch:work", "1 not pushed");
    assert!(repo.survey().find("remote-branch:origin/work").is_none());
}

#[test]
fn the_trunk_is_levelled_whether_or_not_it_is_checked_out() {
    for checkout in ["main", "--detach"] {
        let repo = project();
        let new = advance(&repo, "new.txt", "new");
        let old = repo.sh(&format!("git reset -q --hard HEAD^; git switch -q {checkout}; echo edit >> file.txt; git rev-parse main"));
        repo.survey().expect("trunk:main", "debris", "1 commit behind origin/main");
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert_eq!(
            (repo.rev("main"), repo.path.join("new.txt").exists()),
            (new, checkout == "main")
        );
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(
            (repo.rev("main"), repo.git(&["status", "--short"])),
            (old, " M file.txt".into())
        );
    }
}

#[test]
fn levelling_overwrites_no_ignored_file_and_merges_nothing() {
    let repo = project();
    repo.sh("echo theirs > .env; git add -f .env; git commit -qm Env; git push -q; git reset -q --hard HEAD^; echo mine > .env");
    repo.wrapup(&["apply", "trunk:main", "--yes"]).exits(1).says(".env");
    assert_eq!(repo.read(".env"), "mine\n");
    repo.commit("local.txt", "local", "Local");
    assert_in_flight(&repo, "trunk:main", "diverged from origin/main: 1 ahead, 1 behind");
}

#[test]
fn a_trunk_that_is_another_name_for_a_branch_stays_one_when_it_is_fast_forwarded() {
    let repo = project();
    let new = advance(&repo, "new.txt", "new");
    repo.sh("git switch -q --detach; git branch stable main~; git symbolic-ref refs/heads/main refs/heads/stable");
    repo.wrapup(&["apply", "trunk:main", "--yes"]).ok();
    assert_eq!(
        repo.sh("git symbolic-ref refs/heads/main; git rev-parse stable"),
        format!("refs/heads/stable\n{new}")
    );
}
