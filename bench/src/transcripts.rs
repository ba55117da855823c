//! A gigabyte of agents' transcripts: the first reading beside ccusage, and a later survey beside one with none.

use std::{fs, path::Path, time::Duration};

use end_to_end::{
    Checkout, Run, Sandbox,
    agent_rows::{AgentRows, Maker, Use},
};
use jiff::Timestamp;
use serde_json::Value;

use crate::{survey::peer, timing};

const BYTES: u64 = 1_000_000_000;
const REPOSITORIES: usize = 8;

/// Each agent alone, since a person often has only one, and then all four.
pub fn run() {
    fastrand::seed(16);
    let [claude, codex, gemini, copilot] = Maker::ALL;
    measure("Claude Code", &[claude]);
    measure("Codex", &[codex]);
    measure(
        "all four agents",
        &[claude, claude, claude, claude, codex, codex, codex, gemini, copilot],
    );
}

fn measure(name: &str, makers: &[Maker]) {
    let sandbox = Sandbox::new();
    let repos: Vec<_> = (0..REPOSITORIES).map(|n| repository(&sandbox, n)).collect();
    let (mut bytes, mut files, mut leavers) = (0, 0, 0);
    while bytes < BYTES {
        let leaves = files % 25 == 0;
        bytes +=
            session(makers[files % makers.len()], &repos[fastrand::usize(..REPOSITORIES)], leaves);
        (files, leavers) = (files + 1, leavers + usize::from(leaves));
    }
    println!("{name}: {} MB in {files} transcripts", bytes / 1_000_000);

    // In a repository that has only just been made, git cannot yet trust its index.
    repos.iter().for_each(|repo| _ = repo.git(&["status"]));
    let repo = &repos[0];
    let first = || {
        _ = fs::remove_dir_all(sandbox.path("home/.cache"));
        repo.wrapup_command(&["sessions", "--all", "--json"])
    };
    assert_eq!(Run::of(&mut first()).ok().json()["sessions"].as_array().unwrap().len(), leavers);
    let ours = &mut || timing::run(&mut first());
    if let Some(mut ccusage) = peer(repo, &["ccusage", "session", "--offline", "--json"]) {
        let counted = Run::of(&mut ccusage).ok().json()["totals"]["totalTokens"].as_u64();
        assert!(counted > Some(0), "ccusage did not read the transcripts");
        let [ours, theirs] = timing::medians(5, [ours, &mut || timing::run(&mut ccusage)]);
        timing::row("  first sessions --all", ours, "ccusage", theirs);
    }
    println!("  its memory: {} MB", timing::peak_memory(&mut first()) / 1_000_000);

    let survey = |home: &str| {
        timing::run(repo.wrapup_command(&["survey", "--offline"]).env("HOME", sandbox.path(home)))
    };
    sandbox.at("bare-home").write(".gitconfig", repo.read("../home/.gitconfig"));
    let [with, without] =
        timing::medians(60, [&mut || survey("home"), &mut || survey("bare-home")]);
    timing::row("  a later survey", with, "with no transcripts", without);
}

pub fn repository(sandbox: &Sandbox, n: usize) -> Checkout {
    let repo = sandbox.repo(&format!("repo-{n}"));
    (0..200)
        .for_each(|file| repo.write(format!("src/part-{}/file-{file}.rs", file % 10), text(2_000)));
    repo.sh("git add . && git commit -qm Add && git push -q");
    repo
}

/// Code as a tool prints it, with the quotes, tabs and line breaks that JSON has to escape.
fn text(bytes: usize) -> String {
    let lines = [
        "\tlet total = prices.iter().map(|it| it.net * rate).sum::<u64>();\n",
        "    assert_eq!(found[\"type\"], \"invoice\", \"{größe}\");\n",
        "}\n\n",
        "// The retry budget is shared by all calls of one request.\n",
    ];
    let mut text = String::with_capacity(bytes + 80);
    while text.len() < bytes {
        text += lines[fastrand::usize(..lines.len())];
    }
    text
}

/// Most are small and a few are large: `typical` times two to a power between -3 and 3.
fn spread(typical: f64) -> usize {
    (typical * (3.0 * (fastrand::f64() + fastrand::f64() - 1.0)).exp2()) as usize
}

/// Writes a session of some day in the last month, or one that leaves a branch just now. Returns its size.
pub fn session(maker: Maker, repo: &Checkout, leaves: bool) -> u64 {
    let mut time = Timestamp::now() - Duration::from_secs(fastrand::u64(90_000..2_500_000));
    let mut rows = AgentRows::begin(maker, &repo.sandbox.path("home"), &repo.path, time);
    let mut all: Vec<Value> = rows.said(&text(20_000), time);
    for _ in 0..spread(90.0) {
        let file = repo.path.join(format!("src/part-3/file-{}.rs", 10 * fastrand::usize(..20) + 3));
        let (began, held) = (time, text(spread(6_000.0)));
        time += Duration::from_secs(fastrand::u64(1..20));
        let command = command(&repo.path);
        let (what, output) = match fastrand::u8(..10) {
            0..4 => (Use::Shell(&command), text(spread(1_200.0))),
            4..8 => (Use::Read(&file), held.clone()),
            _ => (Use::Edit(&file, &held), "The file has been updated.".into()),
        };
        all.extend(rows.said(&text(spread(600.0)), began));
        all.extend(rows.call(&what, &output, began, time));
    }
    if leaves {
        let (began, command) = (Timestamp::now(), format!("git branch work-{:.8}", rows.id));
        repo.sh(&command);
        all.extend(rows.call(&Use::Shell(&command), "", began, Timestamp::now()));
    }
    rows.add(&all);
    rows.set_title("Share the retry budget");
    rows.path.metadata().unwrap().len()
}

fn command(repo: &Path) -> String {
    let n = fastrand::u32(..);
    match n % 10 {
        0 => format!(
            "git add -A && git commit -m \"$(cat <<'END'\nShare the budget {n}\n\n{}END\n)\"",
            text(300)
        ),
        1 => format!("git switch -c fix-{n} && git status --short"),
        2 => format!("mkdir -p $TMPDIR/try-{n} && cargo run > $TMPDIR/try-{n}/log 2>&1"),
        3 => format!("cd {} && git diff --stat | tail -n 20", repo.display()),
        4 => format!("python3 - <<'END'\n{}END", text(1_500)),
        5..8 => format!("rg -n 'budget_{n}' src | head -n 50"),
        _ => "cargo test --workspace 2>&1 | tail -n 40".into(),
    }
}
