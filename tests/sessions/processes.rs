//! Processes, and the worktrees that they hold.

use std::{net::TcpStream, os::unix::process::ExitStatusExt, process::Stdio};

use end_to_end::{Checkout, Run, Sandbox, Survey};

use crate::stage::{Agent, Running, eventually, merged_worktree};

/// A process that waits on its input, under the name of an editor or an agent.
fn posing_as(name: &str, folder: &Checkout, agent: &Agent) -> Running {
    let program = folder.sandbox.path("home").join(name);
    folder.sh(&format!("ln -s $(command -v sh) {}", program.display()));
    let mut command = agent.command(program);
    Running::once_ready(
        command.current_dir(&folder.path).args(["-c", "echo; read line"]).stdin(Stdio::piped()),
    )
}

#[test]
fn another_process_holds_a_worktree_and_is_named() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    worktree.sh("mkdir deep");
    let mut sleeper = Running::idle(&repo.sandbox.at("done/deep"));

    let survey = repo.survey();
    let name = format!("sleep (pid {})", sleeper.pid());
    let item = survey.expect(&worktree.id("worktree"), "in-flight", &name);
    assert_eq!(
        (item["waiting_on"].as_str(), item["action"].is_null()),
        (Some(name.as_str()), true)
    );
    assert_eq!(survey.expect(&sleeper.id(), "in-flight", "working in")["owner"], "unknown");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.wrapup(&["discard", &worktree.id("worktree"), "--yes"]).exits(1);
    assert!(worktree.path.exists() && repo.has_branch("done") && sleeper.is_running());

    sleeper.end();
    repo.survey().expect(&worktree.id("worktree"), "debris", "");
}

#[test]
fn the_callers_shell_and_pipeline_do_not_hold_a_worktree() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    let survey = Survey(
        serde_json::from_str(
            &worktree.sh("git wrapup survey --json | { true | sleep 1; cat; } | cat; true"),
        )
        .unwrap(),
    );
    let item = survey.expect(&worktree.id("worktree"), "debris", "");
    assert!(item.to_string().contains("leave"), "{item}");
    assert!(survey.items().iter().all(|item| item["kind"] != "process"));
}

#[test]
fn the_callers_agent_and_its_lock_do_not_hold_a_worktree_but_anothers_do() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    let mut agent = Agent::new(&repo, "unhooked");
    agent.process = Running::idle(&worktree);
    let id = worktree.id("worktree");
    repo.survey().expect(&id, "in-flight", &format!("pid {}", agent.process.pid()));
    agent.survey(&[]).expect(&id, "debris", "");

    let reason = format!("claude session done (pid {} start 1)", agent.process.pid());
    repo.git(&["worktree", "lock", "--reason", &reason, "done"]);
    Agent::new(&repo, "another").survey(&[]).expect(&id, "in-flight", "claude session done");
    agent.survey(&[]).expect(&id, "debris", "");

    agent.wrapup(&["apply", &id, "--yes"]).ok();
    assert!(!worktree.path.exists());
    agent.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.git(&["worktree", "list", "--porcelain"]).contains(&reason));
}

#[test]
fn a_lock_that_is_not_the_callers_holds_a_worktree() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    for reason in ["on the backup disk", "held by pid 1"] {
        repo.git(&["worktree", "lock", "--reason", reason, "done"]);
        Agent::new(&repo, "agent").survey(&[]).expect(
            &worktree.id("worktree"),
            "in-flight",
            reason,
        );
        repo.git(&["worktree", "unlock", "done"]);
    }
}

#[test]
fn a_server_is_listed_with_its_port_and_stopped_only_by_name() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let mut before = Running::server(repo.command("python3"));
    let agent = Agent::start(&repo, "agent");
    let mut elsewhere = agent.command("python3");
    elsewhere.current_dir(repo.sandbox.path("home"));
    let mut server = Running::server(elsewhere);

    let survey = agent.survey(&[]);
    let item = survey.expect(&server.id(), "debris", &format!("on port {}", server.said));
    assert_eq!(
        (item["owner"].as_str(), item["action"]["undoable"].as_bool()),
        (Some("this-session"), Some(false))
    );
    assert_eq!(survey.expect(&before.id(), "in-flight", &before.said)["owner"], "earlier");

    agent.wrapup(&["apply", "--debris", "--yes"]).ok();
    agent.wrapup(&["apply", &server.id()]);
    assert!(server.is_running());
    agent.wrapup(&["apply", &server.id(), "--yes"]).ok();
    assert_eq!(server.child.wait().unwrap().signal(), Some(15), "it is asked first");
    assert!(before.is_running());
}

#[test]
fn a_server_in_the_checkout_is_listed_with_no_start() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let (server, sleeper) = (Running::server(repo.command("python3")), Running::idle(&repo));
    let survey = repo.survey();
    assert_eq!(survey.expect(&server.id(), "in-flight", &server.said)["owner"], "unknown");
    assert_eq!(survey.find(&sleeper.id()), None);
}

#[test]
fn a_process_that_will_not_leave_is_killed_with_its_children() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    let script = "import os, signal, socket, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    listener = socket.create_server(('127.0.0.1', 0))
    print(listener.getsockname()[1], flush=True)
time.sleep(120)";
    let mut parent = Running::once_ready(agent.command("python3").args(["-c", script]));
    let survey = agent.survey(&[]);
    survey.expect(&parent.id(), "debris", &parent.said);
    assert_eq!(survey.items().iter().filter(|item| item["kind"] == "process").count(), 1);

    agent.wrapup(&["apply", &parent.id(), "--yes"]).ok();
    assert_eq!(parent.child.wait().unwrap().signal(), Some(9));
    assert!(TcpStream::connect(format!("127.0.0.1:{}", parent.said)).is_err());
}

#[test]
fn a_shell_an_editor_and_an_agent_are_never_proposed_or_claimed() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    let agent = Agent::start(&repo, "agent");
    let shell = Running::start(agent.command("sh").stdin(Stdio::piped()));
    let mut spared =
        [shell, posing_as("nvim", &worktree, &agent), posing_as("codex", &repo, &agent)];

    let survey = agent.survey(&[]);
    survey.expect(&worktree.id("worktree"), "in-flight", "nvim");
    for process in &mut spared {
        assert_eq!(survey.find(&process.id()), None);
        agent.wrapup(&["track", "process", &process.pid()]).exits(1).says("never stopped");
        agent.wrapup(&["apply", &process.id(), "--yes"]).exits(1);
        assert!(process.is_running());
    }
    agent.wrapup(&["track", "process", &agent.process.pid()]).exits(1).says("never stopped");
    Run::of(agent.command("sh").args(["-c", "git wrapup track process $$; exit $?"]))
        .exits(1)
        .says("never stopped");
    agent.wrapup(&["track", "process", "soon"]).exits(1).says("no process");
}

#[test]
fn another_live_sessions_process_cannot_be_stopped_or_taken() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let (mine, other) = (Agent::start(&repo, "mine"), Agent::start(&repo, "other"));
    let mut server = Running::server(other.command("python3"));
    mine.wrapup(&["track", "process", &server.pid()]);
    assert_eq!(
        mine.survey(&[]).expect(&server.id(), "in-flight", "another live session")["owner"],
        "other-session"
    );
    mine.wrapup(&["apply", &server.id(), "--yes"]).exits(1);
    assert!(server.is_running());

    other.end();
    assert_eq!(
        repo.survey().item(&server.id())["owner"],
        "other-session",
        "the claim of `mine` now stands"
    );
    mine.end();
    repo.survey().expect(&server.id(), "debris", "an earlier session");
}

#[test]
fn a_tracked_pid_that_now_names_another_process_is_left_alone() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    let mut sleeper = Running::idle(&repo.sandbox.at("home"));
    agent.wrapup(&["track", "process", &sleeper.pid()]).ok().says(&sleeper.id());
    agent.survey(&[]).expect(&sleeper.id(), "debris", "sleep");

    // A pid cannot be made to come round again, so the ledger is given an earlier holder of it.
    let ledger = format!(".git/wrapup/sessions/{}.jsonl", agent.id);
    let claim = format!("\"pid\":{},\"started\":", sleeper.pid());
    repo.write(&ledger, repo.read(&ledger).replace(&claim, &format!("{claim}1")));
    assert_eq!(agent.survey(&[]).find(&sleeper.id()), None);
    agent.wrapup(&["apply", &sleeper.id(), "--yes"]).exits(1);
    assert!(sleeper.is_running());
}

#[test]
fn a_session_in_a_terminal_knows_its_processes_by_ancestry_and_ends_with_the_shell() {
    use std::io::Write;
    let repo = Sandbox::new().repo("app");
    let mut shell = Running::start(repo.command("sh").stdin(Stdio::piped()).stdout(Stdio::null()));
    let script = "(cd; exec sleep 60) & old=$!; git wrapup start; (cd; exec sleep 60) & new=$!
        git branch work; git wrapup survey --json > ../survey; kill $old $new; echo $old $new > ../pids\n";
    shell.child.stdin.as_ref().unwrap().write_all(script.as_bytes()).unwrap();
    eventually("the survey", || {
        std::fs::read_to_string(repo.sandbox.path("pids")).is_ok_and(|pids| pids.ends_with('\n'))
    });

    let (survey, pids) =
        (Survey(serde_json::from_str(&repo.read("../survey")).unwrap()), repo.read("../pids"));
    let (old, new) = pids.trim().split_once(' ').unwrap();
    assert_eq!(survey.find(&format!("process:{old}")), None);
    survey.expect(&format!("process:{new}"), "debris", "started by this session");

    assert_eq!(repo.survey().item("branch:work")["owner"], "other-session");
    let in_another_terminal = repo.sh("echo 'git wrapup survey --json; true' | sh");
    assert_eq!(
        Survey(serde_json::from_str(&in_another_terminal).unwrap()).item("branch:work")["owner"],
        "this-session"
    );
    shell.end();
    assert_eq!(repo.survey().item("branch:work")["owner"], "unknown");
}

#[test]
fn a_worktree_and_the_server_that_the_session_started_in_it_go_together() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    let worktree = merged_worktree(&repo, "done");
    let mut python = agent.command("python3");
    python.current_dir(&worktree.path);
    let (mut server, id) = (Running::server(python), worktree.id("worktree"));

    agent.survey(&[]).expect(&id, "in-flight", &format!("pid {}", server.pid()));
    agent.wrapup(&["apply", "--debris", "--yes"]).ok();
    agent.wrapup(&["apply", &id, "--yes"]).exits(1).says(&server.id());
    assert!(worktree.path.exists() && repo.has_branch("done") && server.is_running());
    let said = agent.wrapup(&["apply", "branch:done", &id, &server.id(), "--yes"]).ok().stdout;
    let (before, after) = said.split_once("Stopped").unwrap();
    assert!(before.contains("stop the process (cannot be undone)"), "{said}");
    assert!(after.contains(&format!("{} cannot be brought back. `git", server.id())), "{said}");
    assert!(!worktree.path.exists() && !repo.has_branch("done") && !server.is_running());
}

#[test]
fn an_agents_own_servers_are_part_of_it() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    // It talks to one child through pipes, as to an MCP server, and starts the other as a command.
    let script = "import subprocess as s, sys
part = s.Popen('cat', stdin=s.PIPE, stdout=s.PIPE)
command = s.Popen('cat', stdin=s.PIPE, stdout=s.PIPE, start_new_session=True, cwd='..')
print(part.pid, command.pid, flush=True)
sys.stdin.read()";
    let mut agent = Agent::new(&repo, "agent");
    agent.process = Running::once_ready(
        worktree
            .command("python3")
            .args(["-c", script])
            .env("CLAUDE_CODE_SESSION_ID", &agent.id)
            .stdin(Stdio::piped()),
    );
    let (part, command) = agent.process.said.split_once(' ').unwrap();

    let survey = agent.survey(&[]);
    survey.expect(&worktree.id("worktree"), "debris", "");
    survey.expect(&format!("process:{command}"), "debris", "this session");
    assert_eq!(survey.find(&format!("process:{part}")), None);
}
