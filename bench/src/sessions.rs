//! The hooks around every tool call, and a survey of many repositories.

use std::fs::{self, File};

use end_to_end::{Checkout, Sandbox};
use serde_json::{Value, json};

use crate::timing;

pub fn run() {
    hooks();
    repositories();
}

/// In a session that is well under way, with 200 files in its ledger.
fn hooks() {
    let repo = Sandbox::new().repo("app");
    let input = repo.sandbox.path("payload.json");
    let prepare = |mut payload: Value| {
        (payload["session_id"], payload["cwd"]) = (json!("bench"), json!(repo.path));
        fs::write(&input, payload.to_string()).unwrap();
    };
    let hook = |event| {
        timing::run(repo.wrapup_command(&["hook", event]).stdin(File::open(&input).unwrap()))
    };
    let write = |name: &str| {
        let (path, content) = (repo.sandbox.path(name), "A line of a source file.\n".repeat(400));
        fs::write(&path, &content).unwrap();
        json!({
            "tool_name": "Write", "tool_input": {"file_path": path, "content": content},
            "tool_response": {"type": "create", "content": content},
        })
    };
    let bash = |command| {
        json!({
            "tool_name": "Bash", "tool_input": {"command": command}, "duration_ms": 40,
            "tool_response": {"stdout": "A line of output.\n".repeat(1_000)},
        })
    };
    prepare(json!({"source": "startup"}));
    hook("session-start");
    for n in 0..200 {
        prepare(write(&format!("tmp/file-{n}")));
        hook("post-tool-use");
    }
    assert_eq!(repo.read(".git/wrapup/sessions/bench.jsonl").matches("tmp/file-").count(), 200);

    for (event, work, payload) in [
        ("pre-tool-use", "a command", bash("cargo test 2>&1 | tail -n 1000")),
        ("post-tool-use", "a command", bash("cargo test 2>&1 | tail -n 1000")),
        ("post-tool-use", "git", bash("git switch -c fix && git commit -am 'Fix it'")),
        ("post-tool-use", "a file in the repository", write("app/source.rs")),
        ("post-tool-use", "a scratch file", write("tmp/probe.py")),
    ] {
        prepare(payload);
        let peer = &mut || timing::run(repo.command("git").arg("--version"));
        let [ours, peer] = timing::medians(300, [&mut || hook(event), peer]);
        timing::row(&format!("{event}, {work}"), ours, "git --version", peer);
    }
}

/// Each has three branches and a remote on the same disk, so that no time is spent waiting.
fn repositories() {
    let sandbox = Sandbox::new();
    sandbox.set_env("WRAPUP_SESSION", "bench");
    let make = |n| {
        let repo = sandbox.repo(&format!("repo-{n}"));
        repo.wrapup(&["start"]).ok();
        for name in ["one", "two", "three"] {
            repo.branch(name, name, name);
        }
        repo.squash("one");
        repo
    };
    let repos: Vec<Checkout> = (0..10).map(make).collect();
    assert!(repos[0].survey_with(&["--all"]).find("branch:one@repo-9").is_some());
    for flags in [&[][..], &["--offline"]] {
        let survey = |scope: &[&str]| {
            timing::run(&mut repos[0].wrapup_command(&[&["survey"], scope, flags].concat()))
        };
        let [ten, one] = timing::medians(30, [&mut || survey(&["--all"]), &mut || survey(&[])]);
        timing::row(&format!("survey --all {}, ten repositories", flags.join("")), ten, "one", one);
    }
}
