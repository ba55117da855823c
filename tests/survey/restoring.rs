//! What is swept comes back whole, and as a working repository.

use end_to_end::Checkout;

use crate::{
    PURGE, SWEEP, UNDO, finished, landed, project, project_with_submodules,
    repositories::{REFTABLE, project_with},
};

#[test]
fn every_ignored_file_comes_back_and_the_result_says_how_much_is_kept() {
    let (repo, tree) = finished();
    let outside = repo.sandbox.at("outside");
    outside.write("precious", "precious");
    tree.write(".env", "SECRET=hunter2");
    tree.write("node_modules/left/index.js", vec![0; 3_000_000]);
    tree.write("build/cache/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55");
    tree.sh(
        "chmod 600 .env; ln -s ../../outside build/link; ln -s ../../outside node_modules/link",
    );
    let expected = tree.snapshot();

    repo.wrapup(SWEEP).ok().says("Undo keeps 3.0 MB on disk; `git wrapup free 1` deletes that.");
    assert!(!tree.path.exists() && !repo.has_branch("work"));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(repo.sh("find .git/wrapup/kept -maxdepth 0 -perm 700"), ".git/wrapup/kept");
    assert!(!repo.sh("git cat-file --batch-all-objects --batch").contains("hunter2"));

    repo.sh(PURGE);
    repo.wrapup(UNDO).ok();
    assert_eq!(tree.snapshot(), expected);
    assert_eq!(tree.git(&["status", "--short", "--branch"]), "## work");
    repo.git(&["fsck", "--strict"]);

    let result = repo.wrapup(&[SWEEP, &["--json"]].concat()).ok().json();
    assert_eq!(result["kept_bytes"].as_u64().unwrap() / 100_000, 30);
    repo.sh(&format!("{} --yes", result["free"][0].as_str().unwrap()));
    assert_eq!(repo.sh("find .git -name index.js"), "");
    assert_eq!(outside.read("precious"), "precious");
}

#[test]
fn gigabytes_on_another_file_system_go_only_by_name_and_with_a_warning_first() {
    for mount in ["mount -t tmpfs none ../disk", "mount --bind ../disk ../disk"] {
        let repo = project();
        landed(&repo, "work");
        let script = format!(
            "mkdir ../disk; {mount}; git worktree add -q ../disk/tree work
            mkdir ../disk/tree/build ../disk/scratch; truncate -s 3G ../disk/tree/build/big ../disk/scratch/big
            export WRAPUP_SESSION=now; git wrapup start; git wrapup track path ../disk/scratch
            git wrapup apply --debris --yes; test -e ../disk/tree/build/big; test -e ../disk/scratch/big
            git show-ref -q refs/heads/work; echo ===
            git wrapup apply ../disk/tree ../disk/scratch branch:work --yes; test -z \"$(ls ../disk)\"
            git wrapup undo --yes; git show-ref -q refs/heads/work; test ! -e .git/worktrees"
        );
        let Some(run) = repo.with_own_mounts(&script) else { return };
        let said = run.ok().stdout;
        let (before, after) = said.split_once("===").unwrap().1.split_once("Deleted").unwrap();
        let warning =
            "3.2 GB on another file system is too much to keep for undo (cannot be undone)";
        assert_eq!(before.matches(warning).count(), 2, "{said}");
        assert!(
            after.contains(
                "disk/tree cannot be brought back. `git wrapup undo 1` brings back the rest"
            ),
            "{said}"
        );
    }
}

#[test]
fn gigabytes_on_the_same_file_system_are_moved() {
    let (repo, tree) = finished();
    tree.sh("mkdir build; truncate -s 3G build/big");
    // The file is all holes, so it takes no room.
    repo.wrapup(SWEEP).ok().says("Undo keeps").never_says("GB");
    repo.wrapup(UNDO).ok();
    assert_eq!(tree.path.join("build/big").metadata().unwrap().len(), 3 << 30);
}

/// One package belongs to another user, as when a container installed it. Only root can arrange
/// that; for anybody else, the whole disk is read-only.
#[test]
fn a_removal_that_cannot_finish_deletes_nothing() {
    for size in ["1M", "3G"] {
        let repo = project();
        landed(&repo, "work");
        let tree = repo.worktree("disk/tree", "work");
        tree.sh(&format!("for n in 1 2 3 4 5 6 7 8; do mkdir -p node_modules/$n; echo $n > node_modules/$n/a; done
            truncate -s {size} .env; test $(id -u) != 0 || chown -R 12345 node_modules/4"));
        let access = if rustix::process::geteuid().is_root() { "rw" } else { "ro" };
        let files = || repo.sh("find ../disk | sort");
        let before = files();
        let script = format!(
            "mount --bind -o {access} ../disk ../disk; git wrapup apply ../disk/tree --yes"
        );
        let Some(run) = repo.with_own_mounts(&script) else { return };
        run.exits(1).says("Failed");
        assert_eq!((files(), tree.sh("git status -sb")), (before, "## work".into()));
        repo.wrapup(&["free"]).ok().says("Nothing is kept");
    }
}

#[test]
fn submodules_come_back_as_their_own_beside_a_newer_worktree_of_the_same_name() {
    let repo = project_with_submodules();
    landed(&repo, "work");
    let first = repo.worktree("a/app", "work");
    first.sh("git submodule -q update --init --recursive; git -C lib/inner branch first");
    repo.wrapup(SWEEP).ok();
    let second = repo.sandbox.at("b/app");
    repo.sh("git worktree add -q ../b/app; git -C ../b/app submodule -q update --init --recursive");
    let untouched = second.snapshot();
    // Each undo is killed one step later than the last.
    for step in 1.. {
        let killed = repo.wrapup_command(UNDO).env("WRAPUP_FAULT", step.to_string()).output();
        if killed.unwrap().status.code() != Some(137) {
            break;
        }
    }
    for (tree, branch) in [(&first, "work"), (&second, "app")] {
        for module in ["", "lib", "lib/inner"] {
            let module = repo.sandbox.at(tree.path.join(module));
            assert_eq!(
                module.git(&["rev-parse", "--show-toplevel"]),
                module.path.to_str().unwrap()
            );
        }
        assert_eq!(tree.git(&["status", "--short", "--branch"]), format!("## {branch}"));
    }
    assert!(repo.sandbox.at("a/app/lib/inner").has_branch("first"));
    assert_eq!(second.snapshot(), untouched);
}

#[test]
fn undo_makes_no_second_entry_for_one_folder() {
    let (repo, tree) = finished();
    tree.write(".env", "old");
    repo.wrapup(SWEEP).ok();
    repo.sh("git worktree add -q ../tree; rm -r ../tree");
    repo.wrapup(UNDO).exits(1).says("git worktree remove");
    repo.sh("git worktree remove ../tree; git wrapup undo --yes; git worktree prune");
    assert_eq!(tree.sh("git status -sb; cat .env"), "## work\nold");
}

#[test]
fn commits_come_back_after_the_trunk_under_them_was_rewritten_and_purged() {
    for (git, variable) in [("git-oldest", None), ("git-newest", None), ("git-newest", REFTABLE)] {
        let Some(repo) = project_with(git, variable) else { return };
        let tip = landed(&repo, "work");
        repo.wrapup(SWEEP).ok();
        repo.sh("git reset -q --hard $(git commit-tree -m Anew HEAD^{tree}); git push -qf; git worktree add -q ../other");
        repo.sandbox.at("other").sh(PURGE);
        repo.wrapup(UNDO).ok();
        assert_eq!(repo.rev("work"), tip);
        repo.sh(&format!("git fsck --strict; git branch -qD work; {PURGE}; ! git cat-file -e {tip}^; ! git cat-file -e {tip}"));
    }
}

/// Leaves what the first release left when it removed `tree`, less its cache, and the branch `work`.
fn as_first_released(repo: &Checkout, tree: &Checkout) {
    let journal = include_str!("journal-1-worktree.json")
        .replace("ROOT", repo.sandbox.path("").to_str().unwrap())
        .replace("TIP", &tree.rev("HEAD"));
    repo.write(".git/wrapup/journal/1.json", journal);
    repo.sh("git update-ref refs/wrapup/undo/1 $(git commit-tree -p work -m Kept $(git mktree </dev/null))
        mkdir -p .git/wrapup/kept/1/0; mv ../tree .git/wrapup/kept/1/0/files; mv .git/worktrees/tree .git/wrapup/kept/1/0/git
        git branch -qD work");
}

#[test]
fn an_operation_of_the_first_release_is_hidden_by_the_next_clean_up_and_still_undoes() {
    for is_hidden_first in [false, true] {
        let (repo, tree) = finished();
        tree.write(".env", "secret");
        let before = tree.snapshot();
        as_first_released(&repo, &tree);
        if is_hidden_first {
            repo.wrapup(SWEEP).ok();
            assert!(!repo.git(&["log", "--all", "--format=%s"]).contains("Work on work"));
        }
        repo.sh(PURGE);
        repo.wrapup(UNDO).ok();
        assert_eq!((tree.snapshot(), tree.sh("git status -sb")), (before, "## work".into()));
        assert_eq!(repo.git(&["for-each-ref", "refs/wrapup"]), "");
    }
}

#[test]
fn a_reftable_clone_without_trees_can_discard_and_undo() {
    let Some(repo) = project_with("git-newest", REFTABLE) else { return };
    repo.branch("work", "folder/new.txt", "new");
    repo.sh("git push -q origin work; git -C ../project.git config uploadpack.allowFilter true
        git clone -q --filter=tree:0 file://$PWD/../project.git ../partial");
    let partial = repo.sandbox.at("partial");
    partial.sh(&format!(
        "git branch -q work origin/work; git wrapup discard branch:work --yes; {PURGE}"
    ));
    partial.wrapup(UNDO).ok();
    assert_eq!(partial.git(&["show", "work:folder/new.txt"]), "new");
}
