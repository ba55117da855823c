//! Every way in which a worktree can hold work.

use end_to_end::{Run, Survey};

use crate::{assert_in_flight, finished, landed, project};

#[test]
fn work_of_any_kind_keeps_it_and_its_branch() {
    for (work, named) in [
        ("echo x > notes.txt", "untracked: notes.txt"),
        ("echo x >> file.txt", "uncommitted: file.txt"),
        (
            "echo x >> file.txt; git add .; git show HEAD:file.txt > file.txt",
            "uncommitted: file.txt",
        ),
        (
            "git update-index --skip-worktree file.txt; echo x >> file.txt",
            "hidden from git status: file.txt",
        ),
        (
            "git update-index --assume-unchanged file.txt; echo x >> file.txt",
            "hidden from git status: file.txt",
        ),
        ("git init -q nested; git -C nested commit -q --allow-empty -m X", "untracked: nested"),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "a rebase is under way"),
        ("git bisect start; git switch -q --detach", "a bisect is under way"),
        ("git worktree lock --reason 'on a USB stick' .", "locked: on a USB stick"),
    ] {
        let (repo, tree) = finished();
        tree.sh(work);
        assert_in_flight(&repo, &tree.id("worktree"), named);
        assert!(repo.survey().item("branch:work")["action"].is_null(), "{work}");
        repo.wrapup(&["apply", "--debris", "--yes"]).ok().says("Nothing to clean up");
    }
}

#[test]
fn a_flag_alone_hides_no_work() {
    let (repo, tree) = finished();
    tree.git(&["update-index", "--skip-worktree", "file.txt"]);
    repo.survey().expect(&tree.id("worktree"), "debris", "");
}

#[test]
fn detached_commits_keep_it() {
    let (repo, tree) = finished();
    tree.git(&["switch", "-q", "--detach"]);
    repo.survey().expect(&tree.id("worktree"), "debris", "detached HEAD");
    tree.commit("more.txt", "more", "More");
    assert_in_flight(&repo, &tree.id("worktree"), "more.txt");

    repo.git(&["switch", "-q", "--detach"]);
    let head = repo.commit("here.txt", "here", "Here");
    assert_in_flight(&repo, &format!("commits:{}", &head[..7]), "on no branch");
}

#[test]
fn a_submodule_keeps_it_while_dirty_and_survives_undo() {
    let repo = project();
    repo.sandbox.init("library");
    repo.sh("git submodule -q add ../library lib; git config -f .gitmodules submodule.lib.ignore all; git commit -qam Lib; git push -q");
    landed(&repo, "work");
    let tree = repo.worktree("tree", "work");
    tree.sh("git submodule -q update --init; git -C lib branch private; echo x >> lib/README.md");
    assert_in_flight(&repo, &tree.id("worktree"), "lib");
    tree.sh("git -C lib checkout -q README.md");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!tree.path.exists());
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.sandbox.at("tree/lib").has_branch("private"));
}

#[test]
fn a_new_one_gets_a_day() {
    end_to_end::snapshot_output();
    let repo = project();
    repo.sh("export GIT_COMMITTER_DATE='2020-01-01T00:00:00Z'; git worktree add -q ../named; git worktree add -q --detach ../detached");
    let ids = ["named", "detached"].map(|name| repo.sandbox.at(name).id("worktree"));
    ids.iter().for_each(|id| assert_in_flight(&repo, id, "no commits of its own"));
    assert_in_flight(&repo, "branch:named", "no commits of its own");
    repo.sh("find ../named ../detached .git/worktrees -exec touch -t 202001010000 {} +");
    let survey = repo.survey();
    ids.iter()
        .for_each(|id| assert!(survey.expect(id, "debris", "no commits")["landed_as"].is_null()));
}

#[test]
fn an_ignored_file_that_was_just_written_keeps_a_new_one() {
    for file in [".env", "build/deep/out.log"] {
        let repo = project();
        repo.sh("GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git worktree add -q ../new");
        let tree = repo.sandbox.at("new");
        tree.write(file, "old");
        repo.sh("find ../new .git/worktrees -exec touch -t 202001010000 {} +");
        repo.survey().expect(&tree.id("worktree"), "debris", "no commits");
        tree.write(file, "fresh");
        assert_in_flight(&repo, &tree.id("worktree"), "last touched just now");
        assert_in_flight(&repo, "branch:new", "last touched just now");
    }
}

/// As git leaves things on a file system that ignores case, after `git checkout Fix/a`.
#[test]
fn a_branch_that_is_checked_out_under_another_spelling_stays() {
    let repo = project();
    landed(&repo, "fix/a");
    repo.sh("git switch -q fix/a; git config core.ignoreCase true; git symbolic-ref HEAD refs/heads/Fix/a");
    repo.survey().expect("branch:fix/a", "landed", "checked out here");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(repo.has_branch("fix/a"));
}

#[test]
fn undo_overwrites_nothing_and_can_be_run_again() {
    let (repo, tree) = finished();
    tree.write(".env", "old");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    tree.write(".env", "newer");
    repo.wrapup(&["undo", "--yes"]).exits(1).says("something else is now");
    assert_eq!(tree.read(".env"), "newer");
    repo.sh("rm -r ../tree; git worktree add -q ../elsewhere/tree work");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(
        (tree.read(".env"), tree.git(&["status", "--short", "--branch"])),
        ("old".into(), "## HEAD (no branch)".into())
    );
    assert_eq!(
        repo.sandbox.at("elsewhere/tree").git(&["status", "--short", "--branch"]),
        "## work"
    );
}

#[test]
fn a_missing_or_replaced_folder_is_left_alone() {
    let (repo, tree) = finished();
    repo.sh("mv ../tree ../unmounted");
    repo.survey().expect(&tree.id("worktree"), "unverified", "missing");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(repo.has_branch("work") && repo.path.join(".git/worktrees/tree").exists());

    tree.write("thesis.txt", "thesis");
    repo.survey().expect(&tree.id("worktree"), "unverified", "something else");
    repo.wrapup(&["apply", &tree.id("worktree"), "--yes"]).exits(1);
    repo.wrapup(&["discard", &tree.id("worktree"), "--yes"]).ok();
    assert_eq!(
        (tree.read("thesis.txt"), repo.path.join(".git/worktrees/tree").exists()),
        ("thesis".into(), false)
    );
}

#[test]
fn a_mount_inside_it_is_never_entered() {
    let (repo, tree) = finished();
    repo.sandbox.at("disk").write("precious", "precious");
    let script = "mkdir ../tree/node_modules; mount --bind ../disk ../tree/node_modules; git wrapup survey; git wrapup apply --debris --yes";
    let Some(run) = repo.with_own_mounts(script) else { return };
    run.ok().says("is a mount point");
    assert!(tree.path.exists() && repo.sandbox.path("disk/precious").exists());
}

#[test]
fn one_inside_another_goes_first() {
    let (repo, outer) = finished();
    landed(&repo, "inner");
    let inner = repo.worktree("tree/build/inner", "inner");
    inner.write("notes.txt", "work");
    repo.survey().expect(&outer.id("worktree"), "landed", &inner.id("worktree"));
    inner.sh("rm notes.txt");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!outer.path.exists());
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(inner.git(&["status", "--short", "--branch"]), "## inner");
}

#[test]
fn one_inside_the_main_worktree_is_not_its_uncommitted_work() {
    let repo = project();
    repo.git(&["worktree", "add", "-q", ".claude/worktrees/idea"]);
    assert!(repo.survey().find(&repo.id("changes")).is_none());
}

#[test]
fn an_inherited_git_dir_does_not_hide_its_work() {
    let (repo, tree) = finished();
    tree.sh("echo x > staged.txt; git add .; rm staged.txt");
    let mut command = repo.wrapup_command(&["survey", "--json"]);
    command.env("GIT_DIR", ".git").env("GIT_INDEX_FILE", repo.path.join(".git/index"));
    Survey(Run::of(&mut command).ok().json()).expect(
        &tree.id("worktree"),
        "in-flight",
        "staged.txt",
    );
}

#[test]
fn from_inside_it_says_to_leave_first() {
    let (repo, tree) = finished();
    let survey = tree.survey();
    let summary =
        survey.expect(&tree.id("worktree"), "debris", "")["action"]["summary"].as_str().unwrap();
    assert!(
        summary.starts_with(&format!("leave it first (cd {})", repo.path.display())),
        "{summary}"
    );
    tree.wrapup(&["apply", "--debris", "--yes"]).ok().says("leave it first");
    tree.wrapup(&["apply", &tree.id("worktree"), "branch:work", "--yes"])
        .exits(1)
        .says("leave it first");
    assert!(tree.path.exists() && repo.has_branch("work"));
}

#[test]
fn discarding_a_dirty_one_keeps_what_was_only_staged() {
    let (repo, tree) = finished();
    tree.sh("echo staged > a.txt; git add .; echo edited > a.txt");
    repo.wrapup(&["discard", "branch:work", "--yes"]).exits(1).says("has to go first");
    repo.wrapup(&["discard", "../tree", "branch:work", "--yes"]).ok();
    repo.sh("test ! -e ../tree; git gc -q --prune=now");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(tree.sh("git show :a.txt; cat a.txt"), "staged\nedited");
}

#[test]
fn its_own_refs_keep_it_and_survive_a_discard() {
    let (repo, tree) = finished();
    tree.sh("git update-ref refs/worktree/keep $(git commit-tree -m Private HEAD^{tree})");
    assert_in_flight(&repo, &tree.id("worktree"), "its ref refs/worktree/keep holds work");
    repo.sh("git wrapup discard ../tree --yes; test ! -e ../tree; git gc -q --prune=now; git wrapup undo --yes");
    assert_eq!(tree.git(&["log", "--format=%s", "refs/worktree/keep"]), "Private");
}
