//! Saved work, with each command that handles it killed at every step.

use end_to_end::{Checkout, random_work::state};

use crate::{
    faults::dies_at,
    restoring::everything,
    saving::{at_work, restore},
    *,
};

const PARK: &[&str] = &["park", "retry", "--next", "fix a.rs"];
const SEND: &[&str] = &["sync", "--work", "--yes"];
const RESTORE: &[&str] = &["resume", "retry", "--restore", "--put-aside", "--yes"];
const UNDO: &[&str] = &["undo", "--yes"];

fn desk() -> Checkout {
    let desk = repo();
    at_work(&desk);
    desk.sh("echo new > new.rs; git add -N new.rs; ln -s run.sh link; git rm -q README.md");
    desk
}

/// Whether there was such a step. What the killed command has not pinned is gone afterwards.
fn is_killed(repo: &Checkout, step: usize, args: &[&str]) -> bool {
    eprintln!("{args:?} at step {step}");
    let died = dies_at(repo, step, args);
    assert!(died || step > 4, "only {step} steps were tried");
    repo.git(&["gc", "-q", "--prune=now"]);
    died
}

#[test]
fn in_parking_sending_or_receiving_it_still_arrives() {
    let commands = [(0, PARK), (0, SEND), (1, &["sync"])];
    for (killed, (at, args)) in commands.iter().enumerate() {
        for step in 1.. {
            let desk = desk();
            let (clones, parked) = ([desk.clone(), clone_of(&desk, "laptop")], state(&desk));
            let run = |(at, args): &(usize, &[&str])| _ = clones[*at].wrapup(args).ok();
            commands[..killed].iter().for_each(run);
            if !is_killed(&clones[*at], step, args) {
                break;
            }
            let is_parked = open_records(&desk).iter().any(|record| record["committed"] == true);
            commands[usize::from(is_parked)..].iter().for_each(run);
            assert_eq!(
                (state(&restore(&clones[1], "retry")), state(&desk)),
                (parked.clone(), parked)
            );
        }
    }
}

/// `script` prepares the clone that restores.
fn undo_takes_it_back_and_it_can_be_restored_again(script: &str) {
    let desk = desk();
    desk.wrapup(PARK).ok();
    desk.wrapup(SEND).ok();
    for args in [RESTORE, UNDO] {
        for step in 1.. {
            let laptop = clone_of(&desk, &format!("{}{step}", args[0]));
            laptop.sh(&format!("git wrapup sync; {script}"));
            let untouched = everything(&laptop);
            if args == UNDO {
                laptop.wrapup(RESTORE).ok();
            }
            if !is_killed(&laptop, step, args) {
                break;
            }
            // There may be nothing to undo.
            laptop.wrapup(UNDO);
            assert_eq!(everything(&laptop), untouched);
            let name = open(&laptop, "name").pop().unwrap();
            assert_eq!(state(&restore(&laptop, &name)), state(&desk));
        }
    }
}

#[test]
fn in_a_clean_checkout() {
    undo_takes_it_back_and_it_can_be_restored_again("true");
}

#[test]
fn in_a_new_worktree() {
    undo_takes_it_back_and_it_can_be_restored_again("echo mine > mine.txt");
}

#[test]
fn with_other_changes_put_aside() {
    undo_takes_it_back_and_it_can_be_restored_again(
        "echo mine >> README.md; git wrapup park mine --next a.rs",
    );
}
