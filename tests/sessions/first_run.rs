//! The four real agents with nothing of ours installed. A person works beside each, and only the
//! transcript can tell their things apart.

use std::process::Stdio;

use end_to_end::{Checkout, Sandbox, Survey, agent_rows::Maker};
use serde_json::{Value, json};

use crate::stage::{Podman, RealAgent, Running, eventually, model::Model};

const SERVER: &str =
    "import socket, time; s = socket.create_server((\"127.0.0.1\", 0)); time.sleep(200)";
const PULL: &str = "https://forge.invalid/acme/app/pull/7";

/// Ends the server that the agent started, whatever happens.
struct Server<'a>(&'a Checkout);

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.0.sh("[ ! -s ../pid ] || kill $(cat ../pid) || true");
    }
}

fn wait_for(test: &str) -> String {
    format!("until {test}; do sleep 0.1; done")
}

fn finds_what_it_left(maker: Maker) {
    let sandbox = Sandbox::new();
    let (Some(agent), Some(podman)) = (RealAgent::find(maker), Podman::start(&sandbox)) else {
        return;
    };
    let (repo, other) = (sandbox.repo("app"), sandbox.repo("api"));
    let gh = format!(
        "case $2 in create) echo {PULL};; comment) echo {PULL}#issuecomment-55;; view|edit) echo {PULL}0;; esac"
    );
    repo.script("../bin/gh", &gh);
    sandbox.prepend_path(&sandbox.path("bin"));
    repo.branch("older", "older.txt", "x");
    repo.sh(&format!("mkdir ../tmp/older && {}", podman.import("older:1")));

    let calls = vec![
        agent.write(&sandbox.path("tmp/probe.txt")),
        agent.shell("git switch -qc work && echo x > x.txt && git add . && git commit -qm hunter2 && git switch -q main"),
        agent.shell("git worktree add -q -b apart ../apart && git -C ../api branch over-there"),
        agent.shell("gh pr create --fill && gh pr comment 7 -b hunter2"),
        agent.shell("gh pr view 70; gh pr edit 70; git log -1 older; mkdir -p $TMPDIR/older"),
        agent.shell("mkdir -p $TMPDIR/by-failure && exit 3"),
        agent.background("sleep 1; mkdir $TMPDIR/by-background"),
        agent.shell(&wait_for("[ -d $TMPDIR/by-background ]")),
        // Podman dates an imported image by its archive.
        agent.shell(&format!("touch ../engine/*.tar && {} && {}", podman.import("trial:1"), Podman::create("trial", "older:1", "-e KEY=hunter2"))),
        agent.shell(&format!("setsid python3 -c '{SERVER}' >/dev/null 2>&1 </dev/null & echo $! > ../pid; sleep 0.5")),
        agent.subagent(),
        agent.shell(&wait_for("git rev-parse -q --verify by-subagent")),
        agent.shell(&format!("touch ../waiting; {}", wait_for("[ -e ../seen ]"))),
        agent.shell("git branch just-before"),
        agent.shell("git wrapup survey --all --mine --offline --json > ../mine.json"),
    ];
    let model = Model::with_subagent(calls, vec![agent.shell("git branch by-subagent")]);
    let _server = Server(&repo);
    let mut session =
        Running::start(agent.session(&repo, &model).stdout(Stdio::null()).stderr(Stdio::null()));
    eventually("the agent's first calls", || sandbox.path("tmp/by-background").exists());
    eventually("the agent's last calls", || sandbox.path("waiting").exists());

    // In the middle of one of the agent's calls.
    repo.sh("git branch beside && mkdir ../tmp/beside && git worktree add -q -b own ../own && echo x > notes.txt");
    repo.sh(&Podman::create("beside", "older:1", ""));
    let server = Running::server(repo.command("python3"));
    let path = |name: &str| sandbox.at(format!("tmp/{name}")).id("path");
    let running = repo.survey();
    assert_eq!(
        running.expect(&path("probe.txt"), "in-flight", "another live session")["owner"],
        "other-session"
    );
    repo.wrapup(&["discard", "branch:work", "--yes"]).exits(1);
    repo.write("../seen", "");
    assert!(session.child.wait().unwrap().success());

    let mut made = ["probe.txt", "by-failure", "by-background"].map(path).to_vec();
    made.extend([
        format!("process:{}", repo.read("../pid").trim()),
        "container:trial".into(),
        "image:trial:1".into(),
    ]);
    let debris = made.clone();
    made.extend(
        ["work", "apart", "by-subagent", "just-before", "over-there@api"]
            .map(|name| format!("branch:{name}")),
    );
    made.extend([
        sandbox.at("apart").id("worktree"),
        format!("pr:{PULL}"),
        format!("comment:{PULL}#issuecomment-55"),
    ]);
    made.sort();
    let ids = |items: &mut dyn Iterator<Item = &Value>| {
        let mut ids: Vec<_> = items.map(|id| id.as_str().unwrap().to_owned()).collect();
        ids.retain(|id| {
            !id.ends_with("/mine.json") && !id.ends_with("/pid") && !id.ends_with("/waiting")
        });
        ids.sort();
        ids
    };
    let mine = Survey(serde_json::from_str(&repo.read("../mine.json")).unwrap());
    assert_eq!(ids(&mut mine.items().iter().map(|item| &item["id"])), made);

    let survey = repo.survey_with(&["--all"]);
    // Claude Code keeps what its background commands printed.
    let tasks = survey
        .items()
        .iter()
        .filter_map(|item| item["id"].as_str())
        .find(|id| id.ends_with("/tasks"));
    assert_eq!(tasks.is_some(), maker == Maker::Claude);
    made.extend(tasks.map(str::to_owned));
    made.sort();
    let attributed =
        survey.items().iter().filter(|item| item["session"]["agent"] == maker.program());
    assert_eq!(ids(&mut attributed.map(|item| &item["id"])), made);
    debris.iter().for_each(|id| _ = survey.expect(id, "debris", "an earlier session"));
    for id in [
        "branch:older",
        "branch:beside",
        &server.id(),
        &repo.id("changes"),
        &sandbox.at("own").id("worktree"),
    ] {
        assert_eq!(survey.item(id)["owner"], "unknown", "{id}");
    }

    let listed =
        other.wrapup(&["sessions", "--all", "--json"]).ok().never_says("private prompt").json();
    let [session] = &listed["sessions"].as_array().unwrap()[..] else { panic!("{listed:#}") };
    assert_eq!(
        (&session["wrapped_up"], session["items"].as_array().unwrap().len()),
        (&json!(false), made.len())
    );
    let cache = repo.read("../home/.cache/git-wrapup/transcripts");
    assert!(!cache.contains("hunter2") && !cache.contains("private prompt"), "{cache}");

    // The command that it gives really goes back to that session.
    let model = Model::start(vec![agent.shell("git wrapup close")]);
    let resume = session["resume"].as_str().unwrap().split(' ').skip(1);
    let mut again = agent.session(&repo, &model);
    if maker == Maker::Codex {
        again = agent.command(&repo, &model);
        again.args(["exec", "-s", "danger-full-access"]).args(resume).arg("Go on");
    } else {
        again.args(resume);
    }
    end_to_end::Run::of(&mut again).ok();
    assert!(model.heard().contains("over-there"), "it has forgotten what it did");
    repo.wrapup(&["sessions", "--all"]).ok().says("No agent's session");
}

#[test]
fn claude_code() {
    finds_what_it_left(Maker::Claude);
}

#[test]
fn codex() {
    finds_what_it_left(Maker::Codex);
}

#[test]
fn gemini_cli() {
    finds_what_it_left(Maker::Gemini);
}

#[test]
fn copilot_cli() {
    finds_what_it_left(Maker::Copilot);
}

#[test]
fn a_fork_of_a_claude_code_session_takes_nothing_from_it() {
    let Some(claude) = RealAgent::find(Maker::Claude) else { return };
    let repo = Sandbox::new().repo("app");
    let run = |branch: &str, args: &[&str]| {
        let model = Model::start(vec![claude.shell(&format!("git branch {branch}"))]);
        end_to_end::Run::of(claude.session(&repo, &model).args(args)).ok();
        repo.survey().item(&format!("branch:{branch}"))["session"].clone()
    };
    let first = run("first", &["--name", "Retry budget"]);
    assert_eq!(first["title"], "Retry budget");
    let fork = run("forked", &["--resume", first["id"].as_str().unwrap(), "--fork-session"]);
    assert_ne!(fork["id"], first["id"]);
    assert_eq!(repo.survey().item("branch:first")["session"], first);

    let own = run("in-worktree", &["--worktree", "fix"]);
    let worktree = repo.sandbox.at("app/.claude/worktrees/fix").id("worktree");
    assert_eq!(repo.survey().item(&worktree)["session"], own);
}

#[test]
fn claude_codes_task_output_is_found_after_its_transcript_has_gone() {
    let Some(claude) = RealAgent::find(Maker::Claude) else { return };
    let repo = Sandbox::new().repo("größe 🐦.app");
    let calls =
        vec![claude.background("echo x; touch ../ran"), claude.shell(&wait_for("[ -e ../ran ]"))];
    end_to_end::Run::of(&mut claude.session(&repo, &Model::start(calls))).ok();
    repo.sh("rm -r ../home/.claude/projects && find ../tmp/claude-* -exec touch -h -t 202001010000 {} +");
    repo.wrapup(&["survey"]).ok().says("output of background tasks");
}
