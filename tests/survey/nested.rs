//! Repositories inside a worktree whose own work has landed.

use crate::{SWEEP, UNDO, assert_in_flight, finished, landed, project, project_with_submodules};

#[test]
fn a_clone_with_work_of_its_own_keeps_it_wherever_that_clone_is() {
    let commit = "git commit -q --allow-empty -m Mine";
    for (folder, work, named) in [
        ("node_modules/left", commit.to_owned(), "commits that are not pushed"),
        ("build/venv/src/lib", "echo x >> README.md".into(), "uncommitted changes"),
        ("build/a", "echo x > new.txt".into(), "uncommitted changes"),
        (
            "build/a",
            "git update-index --skip-worktree README.md; echo x >> README.md".into(),
            "uncommitted",
        ),
        ("build/a", "echo x >> README.md; git stash -q".into(), "a stash"),
        ("build/a", format!("git switch -q --detach; {commit}"), "not pushed"),
        (
            "build/a",
            format!("git switch -q --detach; {commit}; git tag mine; git switch -q main"),
            "not pushed",
        ),
        (
            "build/a",
            "git tag -a mine -m Mine $(git commit-tree -m Mine HEAD^{tree})".into(),
            "not pushed",
        ),
        (
            "build/a",
            "git switch -q --detach $(git commit-tree -m Mine HEAD^{tree})".into(),
            "not pushed",
        ),
        (
            "build/modules/a",
            "git switch -q --detach $(git commit-tree -m Mine HEAD^{tree})".into(),
            "not pushed",
        ),
        ("build/a", "git notes add -m Mine".into(), "not pushed"),
        ("build/a", "git remote remove origin".into(), "not pushed"),
        ("build/a", "git worktree add -q --detach ../../../outside".into(), "a worktree elsewhere"),
    ] {
        let (repo, tree) = finished();
        repo.sandbox.init("library");
        tree.sh(&format!("git clone -q ../library {folder}"));
        repo.survey().expect(&tree.id("worktree"), "debris", "");
        tree.sh(&format!("cd {folder}; {work}"));
        assert_in_flight(&repo, &tree.id("worktree"), named);
        repo.wrapup(SWEEP).ok().says("Nothing to clean up");
    }
}

#[test]
fn so_does_one_that_is_bare_or_in_a_tracked_folder_or_has_lost_its_repository() {
    for (make, named) in [
        ("git clone -q --bare . build/copy.git", "build/copy.git has commits"),
        ("git init -q src; git -C src commit -q --allow-empty -m Mine", "src has commits"),
        ("mkdir -p build/a; echo 'gitdir: /unmounted/a' > build/a/.git", "build/a is missing"),
    ] {
        let repo = project();
        repo.commit("src/a.txt", "a", "Add");
        landed(&repo, "work");
        let tree = repo.worktree("tree", "work");
        // Files that are older than the index are not looked at again.
        tree.sh(&format!("touch -t 202001010000 src/a.txt; git status >/dev/null; {make}"));
        assert_in_flight(&repo, &tree.id("worktree"), named);
    }
}

#[test]
fn what_a_package_manager_fetched_and_a_tracked_fixture_are_no_work() {
    let repo = project();
    repo.sandbox.init("library").sh("git switch -q --detach; git commit -q --allow-empty -m Release; git tag v1
        git commit -q --allow-empty -m Proposal; git update-ref refs/pull/1/head HEAD; git switch -q main");
    repo.sh("git clone -q --bare ../library fixture.git; touch fixture.git/refs/.keep; git add .; git commit -qm Fixture");
    landed(&repo, "work");
    let tree = repo.worktree("tree", "work");
    tree.sh("url=file://$PWD/../library; git clone -q $url build/whole; git clone -q --depth 1 -b v1 $url build/tag
        git init -q build/bare; git -C build/bare fetch -q --depth 1 $url main; git -C build/bare checkout -q FETCH_HEAD
        git clone -q $url build/commit; cd build/commit; git fetch -q origin refs/pull/1/head; git checkout -q FETCH_HEAD
        mkdir ../cache; touch ../cache/.git ../../fixture.git/HEAD; git -C ../.. update-index --skip-worktree file.txt
        git -C ../.. update-ref refs/worktree/mark HEAD");
    repo.survey().expect(&tree.id("worktree"), "debris", "");
}

#[test]
fn another_repositorys_worktree_keeps_it_and_is_not_discarded_with_it() {
    let (repo, tree) = finished();
    repo.sandbox.init("library").sh("git worktree add -q --detach ../tree/build/lib; git worktree add -q --detach ../project/lib");
    assert_in_flight(&repo, &tree.id("worktree"), "it holds the worktree");
    tree.write("notes.txt", "work");
    for id in [tree.id("worktree"), repo.id("changes")] {
        repo.wrapup(&["discard", &id, "--yes"]).exits(1).says("a worktree of another repository");
    }
    assert!(tree.path.join("build/lib/README.md").exists() && repo.path.join("lib").exists());
}

#[test]
fn a_submodule_with_commits_of_its_own_keeps_it_even_if_it_is_no_longer_checked_out() {
    for module in ["lib", "lib/inner"] {
        let repo = project_with_submodules();
        landed(&repo, "work");
        let tree = repo.worktree("tree", "work");
        tree.sh("git submodule -q update --init --recursive");
        repo.survey().expect(&tree.id("worktree"), "debris", "");
        tree.sh(&format!(
            "cd {module}; git branch mine $(git commit-tree -p HEAD -m Mine HEAD^{{tree}})"
        ));
        assert_in_flight(&repo, &tree.id("worktree"), &format!("{module} has commits"));
        tree.sh("git submodule -q deinit lib");
        assert_in_flight(&repo, &tree.id("worktree"), "has commits that are not pushed");
    }
}

#[test]
fn an_untouched_submodule_is_no_work_though_its_remote_was_rewritten() {
    let repo = project_with_submodules();
    repo.sandbox.at("library").commit("more.txt", "more", "More");
    landed(&repo, "work");
    let tree = repo.worktree("tree", "work");
    tree.sh("git submodule -q update --init");
    repo.sandbox.at("library").sh("git reset -q --hard $(git commit-tree -m Anew HEAD^{tree})");
    tree.sh("git -C lib fetch -q");
    repo.survey().expect(&tree.id("worktree"), "debris", "");
}

#[test]
fn discard_takes_a_clone_along_and_undo_returns_it() {
    let (repo, tree) = finished();
    tree.sh("git init -q node_modules/a; git -C node_modules/a commit -q --allow-empty -m Mine");
    let before = tree.snapshot();
    repo.wrapup(&["discard", "../tree", "--yes"]).ok();
    repo.wrapup(UNDO).ok();
    assert_eq!(tree.snapshot(), before);
}
