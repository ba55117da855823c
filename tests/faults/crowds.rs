//! Clean-ups beside one another, and beside a person who goes on working.

use std::process::Stdio;

use end_to_end::Run;

use crate::{State, assert_sound, messy, undo_all};

#[test]
fn two_at_once_do_the_work_once() {
    let repo = messy();
    let before = State::of(&repo);
    for _ in 0..10 {
        let apply =
            || Run::of(&mut repo.wrapup_command(&["apply", "--debris", "--yes", "--offline"]));
        let runs = std::thread::scope(|scope| {
            [scope.spawn(apply), scope.spawn(apply)].map(|run| run.join().unwrap().ok())
        });
        assert_eq!(runs.iter().filter(|run| run.stdout.contains("Nothing to clean up")).count(), 1);
        assert_sound(&repo);
        undo_all(&repo);
        assert_eq!(State::of(&repo), before);
    }
}

/// The clean-up saves the worktree's index after its last survey, and before any removal.
#[test]
fn a_commit_made_after_the_last_look_survives() {
    let repo = messy();
    let shim = format!("git='{}'; case \"$*\" in *write-tree*) (rm \"$0\"; unset GIT_DIR
        \"$git\" -C ../tree commit -q --allow-empty -m Late
        \"$git\" update-ref refs/heads/two $(\"$git\" commit-tree -p two -m Late two^{{tree}})) </dev/null;; esac
        exec \"$git\" \"$@\"", repo.sh("command -v git"));
    repo.script("../home/bin/git", &shim);
    repo.sandbox.prepend_path(&repo.sandbox.path("home/bin"));
    repo.wrapup(&["apply", "--debris", "--yes"]).exits(1);
    assert_eq!(
        repo.git(&["for-each-ref", "--format=%(refname:short) %(subject)", "refs/heads"]),
        "main Idea\none Late\ntwo Late"
    );
    assert_eq!(repo.sandbox.at("tree").read(".env"), "secret\n");
}

#[test]
fn commits_made_at_random_moments_survive() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..15 {
        let repo = messy();
        let mut apply = repo
            .wrapup_command(&["apply", "--debris", "--yes", "--offline"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let late = repo.git(&["commit-tree", "-p", "two", "-m", "Late", "three^{tree}"]);
        std::thread::sleep(std::time::Duration::from_millis(rng.u64(..80)));
        let moved = repo.try_git(&["update-ref", "refs/heads/two", &late]).code == Some(0);
        apply.wait().unwrap();
        // Its content has landed too, so the clean-up may have seen it and taken it.
        repo.wrapup(&["undo", "--yes"]);
        assert!(!moved || repo.rev("two") == late);
        assert_sound(&repo);
    }
}
