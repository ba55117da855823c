//! Kinds of repository, and versions of git: the right answer, or `unverified` with the reason.

use end_to_end::{Checkout, Run, Sandbox, tool};

use crate::{PURGE, advance, landed, lines, project};

/// A landed branch in a worktree, a live one, a new one and a stash go through survey and undo.
fn main_job(repo: &Checkout) {
    repo.branch("done", "file.txt", &lines(&[(5, "new")]));
    advance(repo, "file.txt", &lines(&[(20, "drift")]));
    repo.squash("done");
    repo.branch("live", "file.txt", &lines(&[(9, "live")]));
    repo.sh("git branch fresh; echo x >> file.txt; git stash -q");
    let tree = repo.worktree("tree", "done");
    let survey = repo.survey();
    survey.expect("branch:done", "debris", "squash-merged");
    survey.expect("branch:live", "in-flight", "file.txt");
    survey.expect("branch:fresh", "in-flight", "no commits");
    survey.expect(&format!("stash:{}", repo.rev("stash")), "in-flight", "file.txt");
    assert_eq!(survey.unchecked("remote"), None);

    let before = (tree.snapshot(), repo.git(&["branch", "-v"]));
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!repo.has_branch("done") && !tree.path.exists());
    assert!(!repo.git(&["log", "--all", "--format=%s"]).contains("Work on done"));
    repo.sh(PURGE);
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!((tree.snapshot(), repo.git(&["branch", "-v"])), before);
    assert_eq!(tree.git(&["status", "--short", "--branch"]), "## done");
    repo.git(&["fsck"]);

    repo.wrapup(&["park", "A thread", "--next", "Open file.txt"]).ok();
    repo.wrapup(&["sync"]).ok();
    repo.wrapup(&["resume", "a-thread"]).ok().says("Open file.txt");
}

pub fn project_with(set: &str, variable: Option<(&str, &str)>) -> Option<Checkout> {
    let git = tool(set, "git")?;
    let sandbox = Sandbox::new();
    sandbox.prepend_path(git.parent().unwrap());
    variable.inspect(|(name, value)| sandbox.set_env(name, value));
    let repo = sandbox.repo("project");
    advance(&repo, "file.txt", &lines(&[]));
    Some(repo)
}

fn with_git(set: &str, variable: Option<(&str, &str)>) {
    project_with(set, variable).inspect(main_job);
}

#[test]
fn the_oldest_git() {
    with_git("git-oldest", None);
}

#[test]
fn the_newest_git() {
    with_git("git-newest", None);
}

pub const REFTABLE: Option<(&str, &str)> = Some(("GIT_DEFAULT_REF_FORMAT", "reftable"));

#[test]
fn reftable() {
    with_git("git-newest", REFTABLE);
}

#[test]
fn with_reftable_a_reflog_comes_back_though_undo_is_killed() {
    let Some(repo) = project_with("git-newest", REFTABLE) else { return };
    landed(&repo, "other");
    landed(&repo, "work");
    repo.git(&["switch", "-q", "work"]);
    let dropped = repo.commit("idea.txt", "an idea", "Try an idea");
    // A move long ago, and with no message.
    repo.sh("git switch -q main; GIT_COMMITTER_DATE='2001-02-03 04:05' git update-ref refs/heads/work work~");
    let logs = || repo.sh("for it in work other; do git reflog --date=unix $it --; done");
    let before = logs();
    for step in 1.. {
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert!(!repo.has_branch("work"));
        repo.sh("git reflog expire --expire=now HEAD; git gc -q --prune=now");
        let run =
            Run::of(repo.wrapup_command(&["undo", "--yes"]).env("WRAPUP_FAULT", step.to_string()));
        // One that was killed at its very end has left nothing to do.
        repo.wrapup(&["undo", "--yes"]);
        assert_eq!(logs(), before, "{}", run.stderr);
        if run.code != Some(137) {
            assert!(step > 6, "undo passed only {step} points");
            break;
        }
    }
    assert_eq!(repo.git(&["show", &format!("{dropped}:idea.txt")]), "an idea");
}

#[test]
fn with_reftable_the_reflog_of_the_branch_you_were_on_comes_back() {
    let Some(repo) = project_with("git-newest", REFTABLE) else { return };
    landed(&repo, "work");
    repo.git(&["switch", "-q", "work"]);
    repo.commit("idea.txt", "an idea", "Try an idea");
    repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    repo.wrapup(&["apply", "branch:work", "--yes"]).ok();
    assert!(!repo.has_branch("work"));
    repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.git(&["branch", "--show-current"]), "work");
    assert_eq!(repo.git(&["show", "work@{1}:idea.txt"]), "an idea");
}

#[test]
fn with_reftable_undo_gives_the_tip_whatever_the_reflog_says_and_moves_no_namesake() {
    let Some(repo) = project_with("git-newest", REFTABLE) else { return };
    let (cut, old) = (landed(&repo, "cut"), landed(&repo, "reused"));
    repo.git(&["reflog", "delete", "cut@{0}"]);
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.git(&["branch", "reused", "main"]);
    repo.wrapup(&["undo", "--yes"]).exits(1).says(&old);
    assert_eq!((repo.rev("cut"), repo.rev("reused")), (cut, repo.rev("main")));
}

#[test]
fn sha256() {
    with_git("git-newest", Some(("GIT_DEFAULT_HASH", "sha256")));
}

#[test]
fn relative_worktree_paths() {
    with_git("git-newest", Some(("GIT_CONFIG_PARAMETERS", "'worktree.useRelativePaths'='true'")));
}

#[test]
fn a_sparse_checkout() {
    let repo = project();
    advance(&repo, "outside/a.txt", "a");
    repo.git(&["sparse-checkout", "set", "--sparse-index", "inside"]);
    main_job(&repo);
}

#[test]
fn a_split_index() {
    let repo = project();
    repo.git(&["config", "core.splitIndex", "true"]);
    main_job(&repo);
}

#[test]
fn lfs() {
    let Some(lfs) = tool("git-lfs", "git-lfs") else { return };
    let repo = project();
    repo.sandbox.prepend_path(lfs.parent().unwrap());
    repo.sh("git lfs install --skip-repo; git lfs track '*.bin'; git add .");
    advance(&repo, "model.bin", "weights");
    assert!(repo.git(&["show", "HEAD:model.bin"]).contains("oid sha256"));
    main_job(&repo);
}

/// `done` has landed with drift, and `live` has not. Both are on the remote.
fn published() -> Checkout {
    let repo = project();
    repo.branch("done", "file.txt", &lines(&[(5, "new")]));
    repo.branch("live", "file.txt", &lines(&[(9, "live")]));
    advance(&repo, "file.txt", &lines(&[(20, "drift")]));
    repo.squash("done");
    advance(&repo, "file.txt", "rewritten");
    repo.sh(
        "git push -q origin done live; git -C ../project.git config uploadpack.allowFilter true",
    );
    repo
}

fn clone(repo: &Checkout, flags: &str) -> Checkout {
    repo.sh(&format!("git clone -q {flags} \"file://$PWD/../project.git\" ../clone"));
    repo.sandbox.at("clone")
}

#[test]
fn a_shallow_clone_is_unverified_until_it_is_deepened() {
    let clone = clone(&published(), "--depth 1 --no-single-branch");
    clone.sh("git branch done origin/done; git branch live origin/live");
    clone.branch("recent", "recent.txt", "recent");
    clone.squash("recent");
    let survey = clone.survey();
    survey.expect("branch:done", "unverified", "lacks part of the history");
    survey.expect("branch:live", "unverified", "");
    survey.expect("branch:recent", "debris", "");
    clone.git(&["fetch", "-q", "--unshallow"]);
    clone.survey().expect("branch:done", "debris", "");
}

#[test]
fn a_partial_clone_is_unverified_and_downloads_nothing() {
    for filter in ["blob:none", "tree:0"] {
        let clone = clone(&published(), &format!("--filter={filter}"));
        clone.sh("git branch done origin/done");
        let objects = || clone.git(&["count-objects", "-v"]);
        let before = objects();
        assert!(
            clone.survey().expect("branch:done", "unverified", "this clone lacks")["action"]
                .is_null()
        );
        assert_eq!(objects(), before);
    }
}

#[test]
fn a_bare_repository_with_worktrees() {
    end_to_end::snapshot_output();
    let bare = clone(&published(), "--bare");
    let [_, done, _] =
        ["main", "done", "live"].map(|name| bare.worktree(&format!("{name}-tree"), name));
    bare.git(&["worktree", "add", "-q", "../fresh"]);
    for place in [&bare, &bare.sandbox.at("main-tree")] {
        let survey = place.survey();
        survey.expect(&done.id("worktree"), "debris", "");
        survey.expect("branch:live", "in-flight", "");
        survey.expect("branch:fresh", "in-flight", "no commits");
        assert!(survey.find(&bare.sandbox.at("main-tree").id("worktree")).is_none());
    }
    bare.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!done.path.exists() && !bare.has_branch("done"));
    bare.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(done.git(&["status", "--short", "--branch"]), "## done");
}

#[test]
#[cfg(target_os = "linux")]
fn paths_and_names_that_are_not_utf8() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let repo = project();
    repo.sh("name=$(printf 'caf\\351'); git switch -qc work; echo x > $name; git add .; git commit -qm X; git switch -q main
        git branch $name work; git worktree add -q ../$name work; echo secret > ../$name/.env");
    repo.squash("work");
    landed(&repo, "plain");
    let tree = repo.sandbox.at(OsStr::from_bytes(b"caf\xe9"));
    let before = tree.snapshot();
    repo.survey().expect("branch:caf\u{fffd}", "unverified", "not UTF-8");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!tree.path.exists() && !repo.has_branch("work"));
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(tree.snapshot(), before);
}
