//! How the time grows with ten times as much of one input.

use std::{fmt::Write as _, time::Duration};

use end_to_end::{Checkout, Sandbox, agent_rows::Maker};
use serde_json::json;

use crate::{machine, timing, transcripts};

/// Each command takes back the one before it, or changes nothing, so that they can be repeated.
struct Input {
    name: &'static str,
    small: usize,
    make: fn(usize) -> Checkout,
    commands: &'static [&'static str],
}

const SURVEY: &str = "survey --offline";
const CLEAN_UP: &[&str] = &[SURVEY, "apply --debris --yes --offline", "undo --yes"];
const DISCARD: &[&str] = &[SURVEY, "discard changes:{top} --yes --offline", "undo --yes"];

const INPUTS: [Input; 9] = [
    Input { name: "stashes", small: 100, make: stashes, commands: CLEAN_UP },
    Input { name: "claims", small: 5_000, make: |n| claims(n, "other"), commands: &[SURVEY] },
    Input { name: "scratch files", small: 200, make: |n| claims(n, "this"), commands: CLEAN_UP },
    Input { name: "remote branches", small: 5_000, make: remote_branches, commands: &[SURVEY] },
    Input { name: "untracked files", small: 20_000, make: untracked, commands: DISCARD },
    Input { name: "staged files", small: 2_000, make: staged, commands: DISCARD },
    Input { name: "lines in a lock file", small: 20_000, make: lock_file, commands: &[SURVEY] },
    Input { name: "transcripts", small: 20, make: sessions, commands: &["sessions --json"] },
    Input {
        name: "repositories",
        small: 20,
        make: repositories,
        commands: &["survey --offline --under ../src"],
    },
];

/// Only the inputs whose names have one of `words`, if any are given.
pub fn run(words: &[String]) {
    let is_wanted =
        |input: &&Input| words.is_empty() || words.iter().any(|word| input.name.contains(word));
    for Input { name, small, make, commands } in INPUTS.iter().filter(is_wanted) {
        let repos = [make(*small), make(small * 10)];
        let mut times = vec![[Vec::new(), Vec::new()]; commands.len()];
        for _ in 0..3 {
            for (size, repo) in repos.iter().enumerate() {
                for (command, times) in commands.iter().zip(&mut times) {
                    times[size].push(uncached(repo, command));
                }
            }
        }
        for (command, times) in commands.iter().zip(times) {
            let [few, many] = times.map(timing::median);
            let work = format!("{} {name}: {}", small * 10, command.split(' ').next().unwrap());
            timing::row(&work, many, "a tenth as many", few);
        }
    }
}

fn uncached(repo: &Checkout, command: &str) -> Duration {
    repo.sh("rm -rf .git/wrapup/cache ~/.cache");
    let command = command.replace("{top}", &repo.path.to_string_lossy());
    timing::run_to_success(&mut repo.wrapup_command(&Vec::from_iter(command.split(' '))))
}

/// All of them have landed.
fn stashes(count: usize) -> Checkout {
    let repo = Sandbox::new().repo("app");
    repo.sh(&format!(
        "add() {{ mkdir -p part-$(($1 % 30)); echo $1 > part-$(($1 % 30))/file-$1; }}
        for n in $(seq {count}); do add $n; git add .; git stash -q; done
        for n in $(seq {count}); do add $n; done
        git add .; git commit -qm All; git push -q; git gc -q"
    ));
    repo
}

/// Scratch files of the session `this`, or of another that is live.
fn claims(count: usize, session: &str) -> Checkout {
    let repo = Sandbox::new().repo("app");
    for id in [session, "this"] {
        repo.sandbox.set_env("WRAPUP_SESSION", id);
        repo.wrapup(&["start"]).ok();
    }
    let ledger = format!(".git/wrapup/sessions/{session}.jsonl");
    let mut lines = repo.read(&ledger);
    for n in 0..count {
        let path = repo.sandbox.path(format!("tmp/file-{n}"));
        repo.write(&path, "scratch");
        let claim = json!({"scratch": {"path": path, "born": null, "origin": "tracked"}});
        let line =
            json!({"v": 1, "entry": {"made": claim}, "at": jiff::Timestamp::now().to_string()});
        write!(lines, "\n{line}").unwrap();
    }
    repo.write(&ledger, lines);
    repo
}

/// The user wrote each, and a session is under way.
fn remote_branches(count: usize) -> Checkout {
    let repo = Sandbox::new().repo("app");
    let (base, user) = (repo.rev("main"), repo.git(&["var", "GIT_AUTHOR_IDENT"]));
    let commit = |n| {
        format!(
            "commit refs/remotes/origin/work-{n}\ncommitter {user}\ndata <<E\nWork {n}\nE\n\
             from {base}\nM 644 inline file-{n}\ndata <<E\n{n}\nE\n"
        )
    };
    repo.write("../import", String::from_iter((0..count).map(commit)));
    repo.sh("git fast-import --quiet < ../import; git pack-refs --all");
    repo.sandbox.set_env("WRAPUP_SESSION", "this");
    repo.wrapup(&["start"]).ok();
    repo
}

fn untracked(count: usize) -> Checkout {
    let repo = Sandbox::new().repo("app");
    (0..count).for_each(|n| repo.write(format!("out/part-{}/file-{n}", n / 100), ""));
    repo
}

fn staged(count: usize) -> Checkout {
    let repo = untracked(count);
    repo.git(&["add", "."]);
    repo
}

/// 25 branches each change a few scattered lines, and every second one is squashed into the trunk.
fn lock_file(lines: usize) -> Checkout {
    let (repo, mut rng) = (Sandbox::new().repo("app"), fastrand::Rng::with_seed(1));
    let mut line = |n: usize| format!("package-{n} checksum {:x}\n", rng.u128(..));
    let mut trunk = Vec::from_iter((0..lines).map(&mut line));
    repo.commit("packages.lock", &trunk.concat(), "Lock");
    for nth in 0..25 {
        let mut changed = trunk.clone();
        for at in (0..4).map(|part| (part * 25 + nth) * lines / 100) {
            changed[at] = line(at);
        }
        repo.branch(&format!("bump-{nth}"), "packages.lock", &changed.concat());
        if nth % 2 == 0 {
            trunk = changed;
        }
        trunk[(nth * 4 + 2) * lines / 100 + 9] = line(0);
        repo.commit("packages.lock", &trunk.concat(), "Update");
    }
    repo.sh("git push -q; git gc -q");
    repo
}

fn sessions(count: usize) -> Checkout {
    let repo = transcripts::repository(&Sandbox::new(), 0);
    (0..count).for_each(|n| _ = transcripts::session(Maker::ALL[n % 4], &repo, n % 10 == 0));
    repo
}

fn repositories(count: usize) -> Checkout {
    let sandbox = Sandbox::new();
    (0..count).for_each(|n| _ = machine::make(&sandbox, n, 20));
    sandbox.at("home")
}
