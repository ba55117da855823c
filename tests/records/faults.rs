//! `park` and `sync`, killed at every step and at random moments, and on a full disk.

use std::{
    os::unix::process::CommandExt,
    process::Stdio,
    time::{Duration, Instant},
};

use end_to_end::{Checkout, Run};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::*;

/// Runs the command with a fault at step `step`. `false` once there are no more steps.
pub fn dies_at(repo: &Checkout, step: usize, args: &[&str]) -> bool {
    let run = Run::of(repo.wrapup_command(args).env("WRAPUP_FAULT", step.to_string()));
    assert!(matches!(run.code, Some(0 | 137)), "{run:?}");
    run.code == Some(137)
}

/// Kills the command, and every git that it started, after `delay`.
fn kill_after(repo: &Checkout, delay: Duration, args: &[&str]) {
    let mut child = repo
        .wrapup_command(args)
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    std::thread::sleep(delay);
    _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait().unwrap();
}

fn is_whole(repo: &Checkout) {
    repo.git(&["fsck", "--strict", "--no-dangling"]);
    assert_eq!(repo.wrapup(&["parked"]).ok().stderr, "");
    assert!(open_records(repo).iter().all(|record| record["committed"] == true));
    assert_eq!(repo.sh("find . -name '.wrapup-unfinished*'"), "");
}

#[test]
fn park_survives_a_kill_at_every_step() {
    for repo in [repo(), plugin_repo()] {
        repo.sh("echo staged > staged.txt; git add staged.txt; echo more >> staged.txt");
        let mut steps = 0;
        for step in 1.. {
            let (title, next) = (format!("thread {step}"), format!("fix {step}.rs"));
            let args = ["park", &title, "--next", &next, "--context", "mine"];
            if !dies_at(&repo, step, &args) {
                break;
            }
            assert!(repo.survey().unchecked("a record").unwrap().contains("was interrupted"));
            repo.wrapup(&["parked"]).ok().says("was interrupted");
            match open_records(&repo).iter().find(|record| record["next_action"] == next) {
                Some(record) => {
                    repo.wrapup(&["park", "--from", record["path"].as_str().unwrap()]).ok()
                }
                None => repo.wrapup(&args).ok(),
            };
            is_whole(&repo);
            assert_eq!(
                (open_records(&repo).len(), repo.git(&["status", "--porcelain"])),
                (step, "AM staged.txt".into())
            );
            steps = step;
        }
        assert!(steps >= 6, "only {steps} steps were tried");
    }
}

#[test]
fn sync_survives_a_kill_at_every_step() {
    let here = repo();
    let there = clone_of(&here, "there");
    for step in 1.. {
        let title = format!("thread {step}");
        park(&there, &title, &format!("{step}/there.rs"));
        there.wrapup(&["sync"]).ok();
        park(&here, &title, &format!("{step}/closed.rs"));
        here.wrapup(&["resume", &title]).ok();
        let died = dies_at(&here, step, &["sync"]);
        let again = here.wrapup(&["sync"]).ok();
        assert_eq!(again.stderr.contains("was interrupted"), died);
        there.wrapup(&["sync"]).ok();
        is_whole(&here);
        assert_eq!(on_ref(&here).len(), step * 3);
        assert_eq!(
            open(&here, "next_action").iter().filter(|next| next.ends_with("there.rs")).count(),
            step
        );
        assert_eq!((open(&here, "name"), open_records(&here).len()), (open(&there, "name"), step));
        if !died {
            assert!(step > 8, "only {step} steps were tried");
            break;
        }
    }
}

#[test]
fn park_and_sync_survive_sigkill_at_random_moments() {
    let rounds = std::env::var("WRAPUP_KILLS").map_or(100, |rounds| rounds.parse().unwrap());
    let repo = repo();
    let began = Instant::now();
    park(&repo, "first", "fix first.rs");
    let longest = began.elapsed();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut seen = Vec::new();
    for round in 0..rounds {
        kill_after(
            &repo,
            longest.mul_f64(rng.f64()),
            &["park", "thread", "--next", &format!("fix {round}.rs")],
        );
        kill_after(&repo, longest.mul_f64(rng.f64()), &["sync"]);
        // A real server does not die with its client, as this one does.
        repo.sh("rm -f ../billing.git/refs/wrapup/records.lock");
        let now = open(&repo, "next_action");
        assert!(
            seen.iter().all(|next| now.contains(next))
                && now.iter().all(|next| next.ends_with(".rs")),
            "{now:?}"
        );
        seen = now;
    }
    for draft in open_records(&repo).iter().filter(|record| record["committed"] == false) {
        repo.wrapup(&["park", "--from", draft["path"].as_str().unwrap()]).ok();
    }
    repo.wrapup(&["sync"]).ok();
    is_whole(&repo);
    let other = clone_of(&repo, "other");
    other.wrapup(&["sync"]).ok();
    assert_eq!(open(&other, "next_action"), seen);
}

/// A limit on the size of files fails a write part-way as a full disk does, and needs no mount.
#[test]
fn a_full_disk_leaves_no_half_of_a_record() {
    let here = repo();
    let there = clone_of(&here, "there");
    let mut rng = fastrand::Rng::with_seed(4);
    let long: String = (0..20_000).map(|_| rng.lowercase()).collect();
    there.wrapup(&["park", "theirs", "--next", "fix a.rs", "--context", &long]).ok();
    there.wrapup(&["sync"]).ok();
    for blocks in [0, 1, 8, 30] {
        for args in [&["park", "ours", "--next", "fix b.rs", "--context", &long][..], &["sync"]] {
            let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec git wrapup \"$@\"");
            Run::of(here.command("sh").args(["-c", &limited, "sh"]).args(args))
                .exits(1)
                .says("error: ");
            is_whole(&here);
        }
    }
    here.wrapup(&["sync"]).ok();
    assert_eq!(open(&here, "context"), [long]);
}

#[test]
fn on_a_disk_that_is_really_full_parking_fails_whole_and_later_succeeds() {
    for repo in [repo(), plugin_repo()] {
        // Each round frees one more page, so that the disk fills at a later step.
        let script = "mkdir ../disk; mount -t tmpfs -o size=1m tmpfs ../disk; cp -a . ../disk/r; cd ../disk/r
            cat /dev/zero > ../filler 2>/dev/null || true
            until git wrapup park retry --next 'fix a.rs' --context mine 2>&1; do
                git fsck --no-dangling; git wrapup parked >/dev/null; git diff --cached --quiet -- ':!docs'
                test -s ../filler; truncate -s -4096 ../filler
            done
            test -z \"$(git status --porcelain)\"; git wrapup parked --json | grep -c '\"name\"'";
        let Some(run) = repo.with_own_mounts(script) else { return };
        let run = run.ok().says("free some space").says("the draft stays");
        assert!(run.stdout.contains("Parked ") && run.stdout.ends_with("\n1\n"), "{run:?}");
    }
}

#[test]
fn with_a_read_only_git_directory_records_are_read_and_a_write_says_what_to_allow() {
    let repo = repo();
    park(&repo, "retry", "fix a.rs");
    let script = "mount --bind -o ro .git .git; git wrapup parked; git wrapup show retry; ! git wrapup park more --next b.rs";
    if let Some(run) = repo.with_own_mounts(script) {
        run.ok().says("fix a.rs").says("hint: allow writing to");
    }
}
