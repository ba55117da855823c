//! The real agents, driven by a scripted model on loopback, with the hooks and skills installed as a
//! user would install them.

use end_to_end::{Checkout, Run, Sandbox, Survey, agent_rows::Maker, project_root};
use serde_json::{Value, json};

use crate::stage::{
    RealAgent,
    model::{Call, Model},
};

/// With transcripts off, whatever is found is the hooks' doing.
fn repo_with_record() -> Checkout {
    let repo = Sandbox::new().repo("app");
    repo.git(&["config", "wrapup.transcripts", "false"]);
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

fn claude_session(repo: &Checkout, claude: &RealAgent, last: Vec<Call>) -> Survey {
    let mut calls = vec![claude.write(&repo.sandbox.path("tmp/probe.txt")), claude.shell(WORK)];
    calls.extend(last);
    calls.push(claude.shell(SURVEY));
    let model = Model::start(calls);
    Run::of(&mut claude.session(repo, &model)).ok();
    assert!(model.heard().contains("Check what this working session left behind"));
    check(repo, &model)
}

#[test]
fn claude_code_runs_the_hooks_that_setup_installs() {
    let Some(claude) = RealAgent::find(Maker::Claude) else { return };
    let repo = repo_with_record();
    repo.wrapup(&["setup", "claude"]).ok();
    let merge =
        "echo x > x.txt && git add x.txt && git commit -qm Work && git push -q origin HEAD:main";
    let calls = vec![
        claude.shell("mkdir -p $TMPDIR/by-failure && exit 3"),
        claude.background("sleep 0.5; mkdir $TMPDIR/by-background"),
        claude.shell("until [ -d $TMPDIR/by-background ]; do sleep 0.1; done; sleep 0.3"),
        ("EnterWorktree", json!({"name": "fix"})),
        claude.shell(merge),
    ];
    let inside = claude_session(&repo, &claude, calls);
    for name in ["tmp/by-failure", "tmp/by-background"] {
        inside.expect(&repo.sandbox.at(name).id("path"), "debris", "this session");
    }
    // Claude Code works in it and has locked it, and neither holds it against its own session.
    let worktree = repo.sandbox.at("app/.claude/worktrees/fix").id("worktree");
    assert_eq!(inside.expect(&worktree, "debris", "")["owner"], "this-session");
}

#[test]
fn claude_code_validates_installs_and_runs_the_plugin() {
    let Some(claude) = RealAgent::find(Maker::Claude) else { return };
    let repo = repo_with_record();
    let plugin = repo.sandbox.at("plugin");
    repo.sh(&format!(
        "mkdir ../plugin && cd '{}' && cp -R .claude-plugin hooks skills '{}'",
        project_root().display(),
        plugin.path.display()
    ));
    let model = Model::start(Vec::new());
    let manage = |args: &[&str]| Run::of(claude.command(&repo, &model).arg("plugin").args(args));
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
    let Some(codex) = RealAgent::find(Maker::Codex) else { return };
    let repo = repo_with_record();
    let write = codex.write(&repo.sandbox.path("tmp/probe.txt"));
    let model = Model::start(vec![write, codex.shell(WORK), codex.shell(SURVEY)]);
    repo.wrapup(&["setup", "codex"]).ok();
    // Trust in a hook is otherwise given by hand, in Codex's own interface.
    let run = Run::of(codex.session(&repo, &model).arg("--dangerously-bypass-hook-trust")).ok();
    assert!(
        run.stderr.contains("SessionStart Completed") && !run.stderr.contains(" Failed"),
        "{}",
        run.stderr
    );
    check(&repo, &model);
}

fn greets_and_offers_the_skills(maker: Maker) {
    let Some(agent) = RealAgent::find(maker) else { return };
    let repo = repo_with_record();
    let survey = "git branch by-agent && git wrapup survey --json > ../survey.json";
    let model = Model::start(vec![agent.shell(survey)]);
    let mut session = agent.session(&repo, &model);
    repo.wrapup(&["setup", &maker.program()]).ok();
    Run::of(&mut session).ok();
    let heard = model.heard();
    assert!(heard.contains("retry-budget.md: Make `gives_up` pass"), "no greeting");
    assert!(heard.contains("Check what this working session left behind"), "no skills");
    let inside = Survey(serde_json::from_str(&repo.read("../survey.json")).unwrap());
    let branch = inside.item("branch:by-agent");
    assert_eq!(
        (&branch["owner"], &branch["session"]["agent"]),
        (&json!("this-session"), &json!(maker.program()))
    );
}

#[test]
fn gemini_cli_gets_the_greeting_and_the_skills() {
    greets_and_offers_the_skills(Maker::Gemini);
}

#[test]
fn copilot_cli_gets_the_greeting_and_the_skills() {
    greets_and_offers_the_skills(Maker::Copilot);
}
