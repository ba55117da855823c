//! The real Claude Code and Codex, driven by a scripted model on loopback, with the hooks and
//! skills installed as a user would install them.

use std::{path::Path, process::Command};

use end_to_end::{Checkout, Run, Sandbox, Survey, project_root, tool};
use serde_json::{Value, json};

use crate::stage::model::Model;

/// An agent whose every request goes to the model, which refuses those meant for other hosts.
fn agent(program: &Path, repo: &Checkout, model: &Model) -> Command {
    let mut command = repo.command(program);
    command.envs(
        ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "ANTHROPIC_BASE_URL"]
            .map(|name| (name, &model.url)),
    );
    command
        .env("NO_PROXY", "127.0.0.1")
        .env("ANTHROPIC_API_KEY", "none")
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command
}

fn repo_with_record() -> Checkout {
    let repo = Sandbox::new().repo("app");
    repo.wrapup(&["park", "Retry budget", "--next", "Make `gives_up` pass"]).ok();
    repo
}

const WORK: &str = "git branch by-agent && mkdir $TMPDIR/made; echo x > $TMPDIR/log; setsid sleep 60 >/dev/null 2>&1 & echo $! > $TMPDIR/../pid; sleep 0.5";
const SURVEY: &str =
    "git wrapup survey --json > $TMPDIR/../survey.json; kill $(cat $TMPDIR/../pid)";

/// What the session saw of its own work, and what is left of it once the agent has gone.
#[track_caller]
fn check(repo: &Checkout, model: &Model) -> Survey {
    let at = |path: &str| repo.sandbox.at(path).id("path");
    let inside = Survey(serde_json::from_str(&repo.read("../survey.json")).unwrap());
    let process = format!("process:{}", repo.read("../pid").trim());
    // Only the hook ahead of the command proves that it made the log.
    for id in [at("tmp/probe.txt"), at("tmp/made"), at("tmp/log"), process] {
        assert_eq!(inside.expect(&id, "debris", "")["owner"], "this-session");
    }
    assert_eq!(inside.item("branch:by-agent")["owner"], "this-session");
    assert_eq!(
        inside.items().iter().filter(|item| item["kind"] == "process").count(),
        1,
        "{:#}",
        inside.0
    );

    let heard = model.heard();
    assert!(
        heard.contains("retry-budget.md: Make `gives_up` pass"),
        "the greeting did not reach the model"
    );
    assert!(
        heard.contains("wrap-up") && heard.contains("coda"),
        "the skills were not offered to the model"
    );
    assert!(
        repo.sh("cat .git/wrapup/sessions/*.jsonl").contains("\"ended\""),
        "session-end did not run"
    );
    repo.survey().expect(&at("tmp/probe.txt"), "debris", "an earlier session");
    inside
}

fn claude_session(repo: &Checkout, claude: &Path, last: Vec<(&'static str, Value)>) -> Survey {
    let mut calls = vec![
        ("Write", json!({"file_path": repo.sandbox.path("tmp/probe.txt"), "content": "x"})),
        ("Bash", json!({"command": WORK})),
    ];
    calls.extend(last);
    calls.push(("Bash", json!({"command": SURVEY})));
    let model = Model::start(calls);
    Run::of(agent(claude, repo, &model).args([
        "-p",
        "Work",
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        "Bash",
        "Write",
        "EnterWorktree",
    ]))
    .ok();
    assert!(model.heard().contains("Check what this working session left behind"));
    check(repo, &model)
}

#[test]
fn claude_code_runs_the_hooks_that_setup_installs() {
    let Some(claude) = tool("agents", "claude") else { return };
    let repo = repo_with_record();
    repo.wrapup(&["setup", "claude"]).ok();
    let merge =
        "echo x > x.txt && git add x.txt && git commit -qm Work && git push -q origin HEAD:main";
    let inside = claude_session(
        &repo,
        &claude,
        vec![("EnterWorktree", json!({"name": "fix"})), ("Bash", json!({"command": merge}))],
    );
    // Claude Code works in it and has locked it, and neither holds it against its own session.
    let worktree = repo.sandbox.at("app/.claude/worktrees/fix").id("worktree");
    assert_eq!(inside.expect(&worktree, "debris", "")["owner"], "this-session");
}

#[test]
fn claude_code_validates_installs_and_runs_the_plugin() {
    let Some(claude) = tool("agents", "claude") else { return };
    let repo = repo_with_record();
    let plugin = repo.sandbox.at("plugin");
    repo.sh(&format!(
        "mkdir ../plugin && cd '{}' && cp -R .claude-plugin hooks skills '{}'",
        project_root().display(),
        plugin.path.display()
    ));
    let model = Model::start(Vec::new());
    let manage = |args: &[&str]| Run::of(agent(&claude, &repo, &model).arg("plugin").args(args));
    for manifest in
        ["../plugin/.claude-plugin/plugin.json", "../plugin/.claude-plugin/marketplace.json"]
    {
        manage(&["validate", "--strict", manifest]).ok();
    }
    let manifest: Value = serde_json::from_str(&plugin.read(".claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));

    manage(&["marketplace", "add", plugin.path.to_str().unwrap()]).ok();
    manage(&["install", "git-wrapup@git-wrapup"]).ok();
    claude_session(&repo, &claude, Vec::new());

    plugin.write("hooks/hooks.json", r#"{"hooks": {"SessionStart": "broken"}}"#);
    manage(&["validate", "--strict", "../plugin/.claude-plugin/plugin.json"]).exits(1);
}

#[test]
fn codex_runs_the_hooks_that_setup_installs() {
    let Some(codex) = tool("agents", "codex") else { return };
    let repo = repo_with_record();
    let patch = format!(
        "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n",
        repo.sandbox.path("tmp/probe.txt").display()
    );
    let shell = |command: &str| ("exec_command", json!({"cmd": command, "login": false}));
    let model = Model::start(vec![("apply_patch", json!(patch)), shell(WORK), shell(SURVEY)]);
    let settings = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'script'\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n\
         [features]\nplugins = false\n[model_providers.script]\nname = 'script'\nbase_url = '{}/v1'\nwire_api = 'responses'\n",
        model.url
    );
    repo.write("../home/.codex/config.toml", settings);
    repo.wrapup(&["setup", "codex"]).ok();
    // Trust in a hook is otherwise given by hand, in Codex's own interface.
    let run = Run::of(agent(&codex, &repo, &model).args([
        "exec",
        "--dangerously-bypass-hook-trust",
        "-s",
        "danger-full-access",
        "Work",
    ]))
    .ok();
    assert!(
        run.stderr.contains("SessionStart Completed") && !run.stderr.contains(" Failed"),
        "{}",
        run.stderr
    );
    check(&repo, &model);
}
