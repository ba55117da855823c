//! The survey and the clean-up, on real repositories.

mod answers;
mod bad_input;
mod cleanup;
mod disk;
mod find;
mod holds;
mod keep;
mod leaks;
mod many;
mod nested;
mod network;
mod random_histories;
mod reading;
mod remotes;
mod report;
mod repositories;
mod restoring;
mod sieve;
mod stale;
mod targets;
mod worktrees;

use end_to_end::{Checkout, Sandbox};

/// A clone whose trunk has `file.txt`, of thirty numbered lines.
fn project() -> Checkout {
    let repo = Sandbox::new().repo("project");
    repo.write(".gitignore", ".env\nnode_modules/\nbuild/\n");
    repo.git(&["add", ".gitignore"]);
    repo.commit("file.txt", &lines(&[]), "Add the file");
    repo.git(&["push", "-q"]);
    repo
}

/// The thirty lines, with some replaced.
fn lines(edits: &[(usize, &str)]) -> String {
    let line = |n| {
        edits
            .iter()
            .find(|(at, _)| *at == n)
            .map_or(format!("line {n}\n"), |(_, text)| format!("{text}\n"))
    };
    (1..=30).map(line).collect()
}

/// Commits to the trunk, and pushes.
fn advance(repo: &Checkout, file: &str, contents: &str) -> String {
    let commit = repo.commit(file, contents, "Other work");
    repo.git(&["push", "-q", "origin", "main"]);
    commit
}

/// Makes a branch and squash-merges it. Returns its tip.
fn landed(repo: &Checkout, name: &str) -> String {
    let tip = repo.branch(name, &format!("{}.txt", name.replace('/', "-")), name);
    repo.squash(name);
    tip
}

/// A worktree whose branch, `work`, has landed.
fn finished() -> (Checkout, Checkout) {
    let repo = project();
    landed(&repo, "work");
    let tree = repo.worktree("tree", "work");
    (repo, tree)
}

/// As [`project`], with the submodule `lib`, which has a submodule `inner`.
fn project_with_submodules() -> Checkout {
    let repo = project();
    repo.sandbox.init("inner");
    repo.sandbox.init("library").sh("git submodule -q add ../inner; git commit -qm Inner");
    repo.sh("git submodule -q add ../library lib; git commit -qm Lib; git push -q");
    repo
}

const SWEEP: &[&str] = &["apply", "--debris", "--yes"];
const UNDO: &[&str] = &["undo", "--yes"];
/// The most that git can be told to forget.
const PURGE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

#[track_caller]
fn assert_in_flight(repo: &Checkout, id: &str, words: &str) {
    let survey = repo.survey();
    let item = survey.expect(id, "in-flight", words);
    assert!(item["action"].is_null(), "{item:#}");
}

#[track_caller]
fn assert_landed_as(repo: &Checkout, branch: &str, commit: &str) {
    let survey = repo.survey();
    let item = survey.expect(&format!("branch:{branch}"), "debris", &commit[..7]);
    assert_eq!(item["landed_as"], commit);
    assert_eq!(item["evidence"], "observed");
}
