//! Whatever uses a folder keeps it, and releasing one hold releases no other.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixListener,
};

use end_to_end::{Checkout, Run, Sandbox};
use serde_json::{Value, json};

use crate::stage::{Agent, Running, merged_worktree};

/// A repository, a worktree whose work has landed, and its id.
fn finished() -> (Checkout, Checkout, String) {
    let repo = Sandbox::new().repo("app");
    repo.commit(".gitignore", "build/\n", "Ignore the build");
    let tree = merged_worktree(&repo, "done");
    let id = tree.id("worktree");
    (repo, tree, id)
}

/// Stands in for an engine with one running container, as `ContainerList` in Docker's API reference
/// has it. The Podman of these tests can make containers, but not run them.
fn engine_running(repo: &Checkout, labels: Value, mounts: Value) {
    let listener = UnixListener::bind(repo.sandbox.path("no-engine.sock")).unwrap();
    let container = json!([{
        "Id": "ab".repeat(32), "Names": ["/db"], "ImageID": "sha256:1", "Created": 1_700_000_000,
        "State": "running", "Labels": labels, "Mounts": mounts,
    }]);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            let body =
                if head.contains("/containers/json") { container.to_string() } else { "[]".into() };
            let length = body.len();
            _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
            );
        }
    });
}

#[test]
fn closing_a_record_and_stopping_a_server_do_not_release_a_containers_hold() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let (repo, tree, id) = finished();
    engine_running(&repo, json!({"com.docker.compose.project.working_dir": tree.path}), json!([]));
    let parked = repo
        .wrapup(&["park", "Done", "--branch", "done", "--next", "read it", "--json"])
        .ok()
        .json();
    let record = format!("record:{}", parked["record"].as_str().unwrap());
    let agent = Agent::start(&repo, "agent");
    let mut python = agent.command("python3");
    python.current_dir(&tree.path);
    let server = Running::server(python);

    let survey = agent.survey(&[]);
    for by in [&record, &server.id(), "container:db"] {
        assert!(survey.held(&id, by).contains("To release it"));
    }
    agent.wrapup(&["explain", &id]).ok().says("Hold (container:db)").says("docker stop");
    agent
        .wrapup(&["apply", &record, &server.id(), &id, "--yes"])
        .exits(1)
        .says("container:db has to go first");
    agent.wrapup(&["discard", &id, "--yes"]).exits(1).says("container db");
    assert!(tree.path.exists());
}

#[test]
fn a_container_holds_the_folder_that_it_has_mounted_and_not_one_inside_that() {
    for (source, is_held) in [("done/build", true), ("done", true), ("", false), ("done-2", false)]
    {
        let (repo, _, id) = finished();
        let mount =
            json!({"Type": "bind", "Source": repo.sandbox.path(source), "Destination": "/data"});
        engine_running(&repo, json!({}), json!([mount]));
        repo.survey().expect(&id, if is_held { "in-flight" } else { "debris" }, "");
    }
}

#[test]
fn an_engine_that_is_silent_may_hold_a_worktree_but_one_that_has_quit_does_not() {
    let (repo, tree, id) = finished();
    let silent = UnixListener::bind(repo.sandbox.path("no-engine.sock")).unwrap();
    repo.survey().expect(&id, "unverified", "a container may be using it");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(tree.path.exists());
    repo.wrapup(&["survey"]).ok().says("containers: the engine did not answer");
    drop(silent);
    repo.survey().expect(&id, "debris", "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_elsewhere_holds_a_folder_by_an_open_file_its_program_or_an_argument() {
    use std::os::unix::process::CommandExt;

    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let (repo, tree, id) = finished();
    const WAIT: &str = "import time\nprint(flush=True)\ntime.sleep(300)\n";
    tree.write("build/serve.py", WAIT);
    tree.sh("cp \"$(command -v sleep)\" build/sleep; ln -s \"$PWD/build/sleep\" ../home/sleep");
    let home = repo.sandbox.at("home");
    let log = || std::fs::File::create(tree.path.join("build/log")).unwrap();
    let starts: [&dyn Fn() -> Running; 5] = [
        &|| Running::start(home.command("sleep").arg("300").stdout(log())),
        &|| Running::start(home.command(home.path.join("sleep")).arg("300")),
        &|| Running::once_ready(home.command("python3").arg("../done/build/serve.py")),
        &|| Running::once_ready(home.command("python3").args(["-c", WAIT, "--root=../done"])),
        &|| {
            Running::start(
                home.command("sleep")
                    .arg0("python")
                    .arg("300")
                    .env("VIRTUAL_ENV", tree.path.join("build")),
            )
        },
    ];
    for start in starts {
        let running = start();
        repo.survey().held(&id, &running.id());
        repo.wrapup(&["discard", &id, "--yes"]).exits(1).says(&running.pid());
    }
    repo.survey().expect(&id, "debris", "");
}

#[test]
#[cfg(target_os = "linux")]
fn an_open_file_holds_scratch_too() {
    let repo = Sandbox::new().repo("app");
    let (agent, log) = (Agent::start(&repo, "agent"), repo.sandbox.at("tmp/run.log"));
    let file = std::fs::File::create(&log.path).unwrap();
    let writer = Running::start(repo.sandbox.command("sleep").arg("300").stdout(file));
    agent.wrapup(&["track", "path", log.path.to_str().unwrap()]).ok();
    agent.survey(&[]).held(&log.id("path"), &writer.id());
    agent.wrapup(&["discard", &log.id("path"), "--yes"]).exits(1);
}

#[test]
fn a_session_holds_the_worktree_that_it_was_last_started_in() {
    let (repo, tree, id) = finished();
    let theirs = |folder: &Checkout, command| {
        Run::of(folder.wrapup_command(&[command]).env("WRAPUP_SESSION", "theirs")).ok()
    };
    theirs(&repo, "start");
    repo.survey().expect(&id, "debris", "");
    theirs(&tree, "start");
    repo.survey().held(&id, "session:theirs");
    repo.wrapup(&["discard", &id, "--yes"]).exits(1).says("another live session");
    theirs(&tree, "close");
    repo.survey().expect(&id, "debris", "");
}

#[test]
fn a_lock_that_only_mentions_the_callers_agent_holds() {
    let (repo, _, id) = finished();
    let agent = Agent::new(&repo, "agent");
    let pid = agent.process.pid();
    for reason in [format!("overnight run, started from pid {pid}"), format!("mine (pid {pid})")] {
        repo.git(&["worktree", "lock", "--reason", &reason, "done"]);
        assert!(agent.survey(&[]).held(&id, "lock").contains("git worktree unlock"));
        repo.git(&["worktree", "unlock", "done"]);
    }
}

#[test]
fn a_record_keeps_the_scratch_that_it_is_about_and_holds_no_path_of_this_machine() {
    for context in [&[][..], &["--context", "It fails on Mondays."]] {
        let repo = Sandbox::new().repo("app");
        let (agent, folder) = (Agent::start(&repo, "agent"), repo.sandbox.at("tmp/repro"));
        folder.write("run.sh", "true\n");
        agent.wrapup(&["track", "path", folder.path.to_str().unwrap()]).ok();
        let park = ["park", "Bug", "--item", &folder.id("path"), "--next", "run run.sh", "--json"];
        let parked = agent.wrapup(&[&park, context].concat()).ok().json();
        let name = parked["record"].as_str().unwrap();
        agent.survey(&[]).held(&folder.id("path"), &format!("record:{name}"));
        assert!(!repo.read(parked["path"].as_str().unwrap()).contains("/tmp/repro"));
        agent.wrapup(&["resume", name]).ok();
        agent.survey(&[]).expect(&folder.id("path"), "debris", "");
    }
}

#[test]
fn a_record_in_another_of_the_sessions_repositories_keeps_its_scratch() {
    let repo = Sandbox::new().repo("app");
    let (other, folder) = (repo.sandbox.repo("lib"), repo.sandbox.at("tmp/repro"));
    folder.write("run.sh", "true\n");
    let (agent, id) = (Agent::start(&repo, "agent"), folder.id("path"));
    agent.wrapup(&["track", "path", folder.path.to_str().unwrap()]).ok();
    let there =
        |args: &[&str]| Run::of(other.wrapup_command(args).env("WRAPUP_SESSION", &agent.id)).ok();
    there(&["start"]);
    agent.survey(&[]).expect(&id, "debris", "");
    there(&["park", "Bug", "--next", &format!("run {}/run.sh", folder.path.display())]);
    for scope in [&[][..], &["--all"]] {
        agent.survey(scope).expect(&id, "in-flight", "kept for the open record");
    }
}
