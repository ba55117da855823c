//! `apply`, `discard` and `undo`, killed at every step and at random moments.

use std::{
    fs::File,
    os::unix::process::CommandExt,
    process::Stdio,
    time::{Duration, Instant},
};

use end_to_end::{Checkout, Run};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{State, assert_sound, messy, undo_all};

const APPLY: &[&str] = &["apply", "--debris", "--yes", "--offline"];
const UNDO: &[&str] = &["undo", "--yes"];

/// The repository is sound, says so if it is half-way between two states, and undo restores it.
#[track_caller]
fn assert_recovers(repo: &Checkout, before: &State, after: &State) {
    assert_sound(repo);
    let now = State::of(repo);
    if now != *before && now != *after {
        repo.wrapup(&["log"]).ok().says("is unfinished");
    }
    undo_all(repo);
    assert_eq!(State::of(repo), *before);
    assert!(!repo.wrapup(&["survey", "--offline"]).ok().stdout.contains("unfinished"));
}

fn states(repo: &Checkout, command: &[&str]) -> (State, State) {
    let before = State::of(repo);
    repo.wrapup(command).ok();
    let after = State::of(repo);
    assert_ne!(before, after);
    undo_all(repo);
    (before, after)
}

#[test]
fn killed_at_every_step() {
    let repo = messy();
    let changes = repo.id("changes");
    for command in [APPLY, &["discard", &changes, "--yes", "--offline"]] {
        let (before, after) = states(&repo, command);
        for (first, killed) in [(None, command), (Some(command), UNDO)] {
            for step in 1.. {
                first.inspect(|first| drop(repo.wrapup(first).ok()));
                let run =
                    Run::of(repo.wrapup_command(killed).env("WRAPUP_FAULT", step.to_string()));
                repo.git(&["gc", "-q", "--prune=now"]);
                assert_recovers(&repo, &before, &after);
                if run.code != Some(137) {
                    assert!(step > 3, "{killed:?} passed only {step} points");
                    run.ok();
                    break;
                }
            }
        }
    }
}

fn kill_at_random(seed: u64, killed: &[&str]) {
    let repo = messy();
    let (before, after) = states(&repo, APPLY);
    let start = Instant::now();
    repo.wrapup(APPLY).ok();
    let length = start.elapsed().as_micros() as u64;
    undo_all(&repo);

    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..100 {
        if killed == UNDO {
            repo.wrapup(APPLY).ok();
        }
        let mut child =
            repo.wrapup_command(killed).process_group(0).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(rng.u64(..length)));
        _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait().unwrap();
        // A git that is changing refs runs on by itself, and holds this lock until it ends.
        _ = File::open(repo.path.join(".git/wrapup/git-input")).map(|file| file.lock());
        // The program itself holds this one, between two renames, and nothing can outlive it there.
        _ = std::fs::remove_file(repo.path.join(".git/config.lock"));
        assert_recovers(&repo, &before, &after);
    }
}

/// git runs the hook while it holds the locks of all the branches.
#[test]
fn a_ref_transaction_finishes_though_the_whole_group_is_killed_and_undo_waits_for_it() {
    let repo = messy();
    let before = State::of(&repo);
    let hook = "test $1 = prepared && grep -q refs/heads/two || exit 0
        rm \"$0\"; touch .git/locked; until test -e .git/go; do sleep 0.02; done";
    repo.script(".git/hooks/reference-transaction", hook);
    let mut apply = repo.wrapup_command(APPLY).process_group(0).spawn().unwrap();
    repo.wait_for(".git/locked");
    kill_process_group(Pid::from_child(&apply), Signal::KILL).unwrap();
    apply.wait().unwrap();

    let mut undo =
        repo.wrapup_command(UNDO).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    repo.write(".git/go", "");
    assert!(undo.wait().unwrap().success());
    assert_eq!((State::of(&repo), repo.sh("find .git -name '*.lock'")), (before, String::new()));
}

#[test]
fn where_locks_are_left_all_the_same_the_hint_names_each() {
    let repo = messy();
    let before = State::of(&repo);
    repo.wrapup(APPLY).ok();
    repo.sh("touch .git/refs/heads/two.lock .git/refs/heads/three.lock");
    let hint = repo.wrapup(UNDO).exits(1).says("git has left lock files").stderr;
    repo.sh(hint.lines().last().unwrap());
    repo.wrapup(UNDO).ok();
    assert_eq!(State::of(&repo), before);
}

#[test]
fn apply_killed_at_random_moments() {
    kill_at_random(1, APPLY);
}

#[test]
fn undo_killed_at_random_moments() {
    kill_at_random(2, UNDO);
}

/// The worktree is on a file system of its own, so that removing it is a copy.
#[test]
fn killed_at_every_step_of_a_move_between_file_systems() {
    let repo = messy();
    let script = r#"
        mkdir ../disk; mount -t tmpfs none ../disk; git worktree add -q ../disk/far two
        echo secret > ../disk/far/.env; chmod 640 ../disk/far/.env
        state() { (cd ../disk; find . -printf '%p %m %l\n' | sort; cat far/.env far/*.txt; git -C far status -sb); }
        before=$(state)
        remove="git wrapup apply ../disk/far --yes --offline"
        for step in 1 2 3 4 5 6 7 8 9; do
            WRAPUP_FAULT=$step $remove || true
            git wrapup undo --yes || true
            test "$(state)" = "$before"
            $remove; test ! -e ../disk/far
            WRAPUP_FAULT=$step git wrapup undo --yes || git wrapup undo --yes || true
            test "$(state)" = "$before"
        done"#;
    let Some(run) = repo.with_own_mounts(script) else { return };
    run.ok().says("fault: copied").says("fault: original unnamed");
}

#[test]
fn where_git_cannot_move_a_checkouts_ref_its_files_go_back() {
    for (setup, id, lock) in [
        ("git add draft.txt", "trunk:main", "refs/heads/main"),
        ("git checkout -q two.txt; git switch -q two", "branch:two", "HEAD"),
    ] {
        let repo = messy();
        repo.sh(setup);
        let before = State::of(&repo);
        repo.write(format!(".git/{lock}.lock"), "");
        repo.wrapup(&["apply", id, "--yes", "--offline"]).exits(1).says(".lock");
        assert_eq!(State::of(&repo), before);
    }
}

/// Each round leaves one more block free, until the whole clean-up fits.
#[test]
fn the_disk_is_full() {
    let repo = messy();
    let script = r#"
        cd ..; mv project/.git git; mkdir project/.git; mount -t tmpfs -o size=2m none project/.git; cp -a git/. project/.git; cd project
        state() { git for-each-ref refs/heads; git stash list; git config --local -l | sort; git status -s; git -C ../tree status -s; cat ../tree/.env *.*; }
        before=$(state)
        for free in $(seq 0 60); do
            cat /dev/zero > .git/filler 2>/dev/null || true
            truncate -s -$((free * 4096)) .git/filler
            git wrapup apply --debris --yes --offline && whole=yes
            git wrapup undo --yes || true
            rm .git/filler
            git wrapup undo --yes || true
            git fsck --strict --no-dangling
            test "$(state)" = "$before" || { echo "with $free blocks:"; state; exit 1; }
            test -z "$whole" || exit 0
        done; exit 1"#;
    let Some(run) = repo.with_own_mounts(script) else { return };
    run.ok().says("No space left");
}
