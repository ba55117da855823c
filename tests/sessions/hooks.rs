//! The hooks, as an agent calls them.

use std::{fs, os::unix::fs::PermissionsExt, thread};

use end_to_end::{Run, Sandbox, agent_rows::Maker};
use serde_json::{Value, json};

use crate::stage::{Agent, Recorded, merged_worktree};

fn greeting(output: &str) -> String {
    let answer: Value = serde_json::from_str(output).unwrap();
    let shown = answer["systemMessage"].as_str().unwrap();
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "SessionStart");
    assert!(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains(shown));
    shown.to_owned()
}

#[test]
fn open_records_are_shown_at_start_up_and_only_then() {
    let repo = Sandbox::new().repo("app");
    assert_eq!(Agent::new(&repo, "first").start_up("startup"), "", "nothing to say");
    repo.wrapup(&["park", "Retry budget", "--next", "Make `gives_up` pass\nin tests/retry.rs"])
        .ok();
    repo.wrapup(&["park", "Taken up", "--next", "Read src/old.rs"]).ok();
    repo.wrapup(&["resume", "taken-up"]).ok();

    for source in ["resume", "clear", "compact", "fork", "unheard-of"] {
        assert_eq!(Agent::new(&repo, source).start_up(source), "");
    }
    assert_eq!(Agent::new(&repo, "sourceless").hook("session-start", json!({})), "");
    let agent = Agent::new(&repo, "second");
    let shown = greeting(&agent.start_up("startup"));
    assert!(
        shown.contains("retry-budget.md: Make `gives_up` pass in tests/retry.rs")
            && !shown.contains("taken-up"),
        "{shown}"
    );
    assert_eq!(agent.start_up("startup"), "", "once in a session");
}

#[test]
fn a_great_many_records_fit_in_what_an_agent_takes() {
    let repo = Sandbox::new().repo("app");
    for n in 0..300 {
        let record = format!(
            "---\nstate: parked\n---\n\n## Next action\n\n\x1b[2J{}\n",
            "\"größe\" ".repeat(200)
        );
        repo.write(format!("docs/parked/2027-01-01-thread-{n}.md"), record);
    }
    repo.sh("git config wrapup.recordDir docs/parked && git add . && git commit -qm Park");
    let output = Agent::new(&repo, "agent").start_up("startup");
    assert!(output.len() < 10_000, "{}", output.len());
    let shown = greeting(&output);
    assert!(
        shown.starts_with("300 parked threads")
            && shown.ends_with("more: git wrapup parked")
            && !shown.contains('\x1b')
    );
}

#[test]
fn one_line_says_what_an_unchecked_session_left() {
    let repo = Sandbox::new().repo("app");
    repo.branch("ancient", "ancient.txt", "x");
    Agent::start(&repo, "idle").end();
    let earlier = Agent::new(&repo, "earlier");
    assert_eq!(earlier.start_up("startup"), "", "the idle one left nothing");
    merged_worktree(&repo, "done");
    earlier.write(&repo.sandbox.path("tmp/probe.py"), "x");
    let beside = Agent::new(&repo, "beside");
    assert_eq!(beside.start_up("startup"), "", "it is still live");
    beside.end();
    drop(earlier);

    let next = Agent::new(&repo, "next");
    let shown = greeting(&next.start_up("startup"));
    assert!(
        shown.contains("left 1 worktree, 1 branch, 1 scratch path.") && shown.lines().count() == 1,
        "{shown}"
    );
    next.wrapup(&["close"]).ok();
    assert_eq!(Agent::new(&repo, "last").start_up("startup"), "", "somebody has checked since");
}

#[test]
fn compacting_does_not_begin_the_session_again() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    repo.branch("work", "work.txt", "x");
    agent.start_up("compact");
    assert_eq!(agent.survey(&[]).item("branch:work")["owner"], "this-session");
}

#[test]
fn created_addresses_are_noted_and_those_only_read_are_not() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    let url = |rest: &str| format!("https://forge.invalid/acme/app/{rest}");
    let ran = |command: &str, output: String| {
        agent.used("Bash", json!({"command": command}), json!({"stdout": output}))
    };
    ran("git push && gh pr create --fill", format!("{}\n{}\n", url("pull/new/fix"), url("pull/3")));
    ran("gh issue comment 4 -b Done", url("issues/4#issuecomment-99"));
    ran("gh pr view 5", url("pull/5"));
    let created = json!({"body": url("issues/6"), "html_url": url("issues/7")});
    agent.used(
        "mcp__github__create_issue",
        json!({}),
        json!([{"type": "text", "text": created.to_string()}]),
    );
    agent.used("mcp__github__get_issue", json!({}), json!({"html_url": url("issues/8")}));
    agent
        .wrapup(&[
            "track",
            "url",
            "https://me:hunter2@forge.invalid/acme/app/pull/9?token=hunter2#hunter2",
        ])
        .ok();
    agent.wrapup(&["track", "url", "https://forge.invalid/"]).exits(1);

    let survey = agent.survey(&["--mine"]);
    let mut ids: Vec<_> = survey
        .items()
        .iter()
        .map(|item| item["id"].as_str().unwrap().replace(&url(""), ""))
        .collect();
    ids.sort();
    assert_eq!(
        ids,
        ["comment:issues/4#issuecomment-99", "issue:issues/7", "pr:pull/3", "pr:pull/9"]
    );
    assert!(survey.items().iter().all(|item| item["state"] == "unverified"));
}

#[test]
fn the_ledger_holds_no_command_prompt_or_content() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::new(&repo, "agent");
    agent.hook("session-start", json!({"source": "startup", "session_title": "hunter2"}));
    agent.bash("git switch -qc work && git commit -q --allow-empty -m hunter2 && echo hunter2 | tee $TMPDIR/log");
    agent.write(&repo.sandbox.path("tmp/handoff.md"), "hunter2");
    agent.used(
        "Bash",
        json!({"command": "gh pr create -b hunter2"}),
        json!("https://hunter2@forge.invalid/a/b/pull/1?hunter2"),
    );
    agent.end();
    let stored = repo.sh("cat .git/wrapup/sessions/* ~/.local/state/git-wrapup/sessions/*");
    assert!(
        stored.contains("handoff.md") && stored.contains("pull/1") && !stored.contains("hunter2"),
        "{stored}"
    );
}

#[test]
fn the_hook_after_a_tool_call_runs_no_other_program() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    repo.sh("git worktree add -q -b work ../work && mkdir ../tmp/made");
    let path = repo.sh("echo $PATH");
    repo.sandbox.set_env("PATH", "/nowhere");
    agent.used(
        "Bash",
        json!({"command": "git worktree add -b work ../work; mkdir $TMPDIR/made"}),
        json!(""),
    );
    repo.sandbox.set_env("PATH", path);
    let ledger = repo.read(format!(".git/wrapup/sessions/{}.jsonl", agent.id));
    assert!(
        ["\"branch\":\"work\"}", "\"made\":{\"worktree\"", "tmp/made"]
            .iter()
            .all(|entry| ledger.contains(entry)),
        "{ledger}"
    );
}

#[test]
fn hooks_that_run_at_once_lose_nothing() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    thread::scope(|scope| {
        for n in 0..16 {
            let (agent, path) = (&agent, repo.sandbox.path(format!("tmp/file-{n}")));
            scope.spawn(move || agent.write(&path, "x"));
        }
    });
    assert_eq!(agent.survey(&["--mine"]).items().len(), 16);
}

#[test]
fn a_session_that_begins_above_its_repositories_is_followed_into_them() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo("app");
    let agent = Agent::start(&sandbox.at(""), "above");
    agent.bash("git -C app branch work && mkdir $TMPDIR/made");
    let survey = agent.survey(&["--all", "--mine"]);
    survey.item("branch:work@app");
    survey.expect(&sandbox.at("tmp/made").id("path"), "debris", "");
    assert_eq!(repo.survey().item("branch:work")["owner"], "other-session");
}

#[test]
fn where_git_is_read_only_the_survey_works_and_a_write_says_what_to_allow() {
    use std::os::unix::process::CommandExt;
    let repo = Sandbox::new().repo("app");
    repo.branch("work", "work.txt", "x");
    repo.sh("mkdir ../tmp/scratch && cp $(command -v git-wrapup) ../program && git config --global safe.directory '*'");
    fs::set_permissions(repo.sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    repo.sh("chmod -R a+rX .. && chmod -R a-w .git ~");
    let run = |args: &[&str]| {
        let mut command = repo.command(repo.sandbox.path("program"));
        if rustix::process::getuid().is_root() {
            command.uid(65534).gid(65534);
        }
        Run::of(command.args(args).env("CODEX_THREAD_ID", "sandboxed"))
    };
    run(&["survey", "--offline"]).ok().says("work");
    for args in [&["start"][..], &["track", "path", "../tmp/scratch"], &["note", "decision", "X."]]
    {
        run(args).exits(1).says("allow writing to").says(".git/wrapup");
    }
    repo.sh("chmod -R u+w .git ~");
}

/// Payloads with fields that are missing, of the wrong type or hostile, and ones cut or garbled.
#[test]
fn no_input_makes_a_hook_fail_or_claim_what_was_already_there() {
    let seed = std::env::var("WRAPUP_SEED").map_or(6, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let repo = Sandbox::new().repo("app");
    let old = repo.sandbox.at("tmp/old");
    old.write("file", "precious");
    repo.sh("sleep 0.05");
    let agent = Agent::start(&repo, "fuzzed");
    let (old_path, root) = (old.path.to_str().unwrap(), repo.sandbox.path(""));
    let words = format!(
        "mkdir|git|-C|cd|worktree|branch|gh|create|mktemp|docker|run|cp|-o|>|'|\"|\\|\n|;|&&|..||\0|größe|\
         \u{202e}|*** Add File:|https://|https://h/a/b/pull/1|$TMPDIR/|~/|{old_path}"
    );
    let words: Vec<_> = words.split('|').collect();
    let tools = "Bash Edit apply_patch EnterWorktree mcp__x__create_issue NotebookEdit Write";
    let tools: Vec<_> = tools.split(' ').collect();
    let text = |random: &mut fastrand::Rng| {
        (0..random.usize(..8))
            .map(|_| *random.choice(&words).unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };

    for round in 0..400 {
        let mut payload = json!({
            "session_id": agent.id, "cwd": repo.path, "source": "startup", "tool_name": random.choice(&tools),
            "tool_input": {"command": text(&mut random), "file_path": text(&mut random)},
            "tool_response": {"stdout": text(&mut random), "type": "update"}, "duration_ms": random.u64(..5000),
        });
        for _ in 0..random.usize(..3) {
            let key = random
                .choice(payload.as_object().unwrap().keys().collect::<Vec<_>>())
                .unwrap()
                .clone();
            let inside = json!(root.join(text(&mut random).replace("..", "")));
            let odd = [
                json!(null),
                json!(u64::MAX),
                json!(-1.5),
                json!([[]]),
                json!({}),
                json!("ü".repeat(40_000)),
                inside,
            ];
            payload[key] = random.choice(odd).unwrap();
        }
        let mut bytes = payload.to_string().into_bytes();
        let at = random.usize(..bytes.len());
        match random.u8(..10) {
            0 => bytes.truncate(at),
            1 => bytes[at] = random.u8(128..),
            2 => bytes = b"[".repeat(at * 100),
            _ => {}
        }
        let event = ["session-start", "pre-tool-use"].get(round % 10).unwrap_or(&"post-tool-use");
        let run = agent.raw_hook(event, &bytes);
        assert_eq!(run.stdout, "", "seed {seed}, round {round}");
    }
    for event in ["session-end", "stop"] {
        agent.raw_hook(event, b"").says("error:");
    }
    agent.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert_eq!(old.read("file"), "precious", "seed {seed}");
}

#[test]
fn the_greeting_tells_of_a_session_that_had_no_hooks() {
    let repo = Sandbox::new().repo("app");
    Recorded::begin(Maker::Gemini, &repo).ran("git branch work && mkdir $TMPDIR/made");
    let shown = greeting(&Agent::new(&repo, "next").start_up("startup"));
    assert!(shown.contains("left 1 branch, 1 scratch path."), "{shown}");
}
