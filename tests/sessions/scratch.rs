//! Scratch folders, other files outside git, and handoffs.

use std::{fs, os::unix::fs::MetadataExt};

use end_to_end::{Checkout, Run, Sandbox};
use serde_json::json;

use crate::stage::{Agent, Running};

fn session() -> (Checkout, Agent) {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    (repo, agent)
}

fn track(agent: &Agent, kind: &str, path: &Checkout) -> Run {
    agent.wrapup(&["track", kind, path.path.to_str().unwrap()])
}

#[test]
fn a_tracked_folder_is_debris_with_its_size_and_comes_back_whole() {
    let (repo, agent) = session();
    let shm = tempfile::tempdir_in("/dev/shm").ok();
    let apart = shm
        .as_ref()
        .filter(|shm| shm.path().metadata().unwrap().dev() != repo.path.metadata().unwrap().dev());
    if apart.is_none() {
        end_to_end::skip("there is no second file system, so only one was tried");
    }
    let precious = repo.sandbox.at("home/precious");
    precious.write("keep.txt", "keep");

    for path in [Some(repo.sandbox.path("home/try it")), apart.map(|shm| shm.path().join("try"))]
        .into_iter()
        .flatten()
    {
        let scratch = repo.sandbox.at(path);
        scratch.write("deep/data.bin", vec![7; 2_000_000]);
        scratch.sh("chmod 751 deep/data.bin && ln -s ~/precious link");
        track(&agent, "path", &scratch).ok().says(&scratch.id("path"));
        let survey = agent.survey(&[]);
        assert_eq!(
            survey.expect(&scratch.id("path"), "debris", "2.0 MB")["action"]["undoable"],
            true
        );

        agent.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert!(!scratch.path.exists());
        assert_eq!(precious.read("keep.txt"), "keep");
        agent.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(fs::read(scratch.path.join("deep/data.bin")).unwrap(), vec![7; 2_000_000]);
        assert_eq!(scratch.path.join("deep/data.bin").metadata().unwrap().mode() & 0o777, 0o751);
        assert!(scratch.path.join("link").is_symlink());
        agent.survey(&[]).expect(&scratch.id("path"), "debris", "2.0 MB");
    }
}

#[test]
fn what_is_no_scratch_cannot_be_claimed() {
    let (repo, agent) = session();
    repo.commit("src/lib.rs", "code", "Add code");
    repo.sh("git worktree add -q ../linked && ln -s ~ ../tmp/door && mkdir build");
    repo.sh(
        "mkdir ~/.ssh && touch ~/.ssh/key && git init -q --bare ../r.git && git remote add r ../r",
    );
    for (path, why) in [
        ("../home", "is the home folder"),
        ("../home/", "is the home folder"),
        ("../tmp/door/.", "is the home folder"),
        ("../tmp", "is a temp folder itself"),
        ("..", "holds"),
        (".", "holds the repository"),
        (".git/objects", "part of a git directory"),
        ("src", "tracked by git"),
        ("../linked", "is a worktree"),
        ("../app.git", "a remote"),
        ("../r.git/objects", "a remote"),
        ("../home/.local", "state are kept"),
        ("../home/.local/state", "state are kept"),
        ("../home/.ssh/key", "keys"),
        ("../home/.gitconfig", "settings"),
        ("absent", "cannot track"),
        ("", "cannot track"),
    ] {
        agent.wrapup(&["track", "path", path]).exits(1).says(why).says("hint:");
    }
    assert!(agent.survey(&[]).items().iter().all(|item| item["kind"] != "path"));
    agent.wrapup(&["track", "path", "build"]).ok();
}

#[test]
fn only_what_the_session_created_in_a_temp_folder_is_debris() {
    let (repo, agent) = session();
    let at = |path: &str| repo.sandbox.at(path);
    at("tmp").write("theirs.txt", "theirs");
    at("tmp").write("their-folder/file", "theirs");
    at("home").write("target.txt", "mine");
    repo.sh("ln -s ~/target.txt ../tmp/link; sleep 0.05");
    agent.bash("ls $TMPDIR/theirs.txt");

    agent.write(&at("tmp/probe.py").path, "print(1)");
    agent.write(&at("tmp/probe.py").path, "print(2)");
    agent.write(&at("tmp/theirs.txt").path, "edited");
    agent.write(&at("home/report.md").path, "the deliverable");
    agent.write(&at("tmp/link").path, "through the link");
    agent.write(&repo.path.join("inside.txt"), "git knows");
    repo.sh("sleep 0.05");
    agent.timed_bash("mkdir -p $TMPDIR/build $TMPDIR/their-folder && echo log > $TMPDIR/build/log");
    let made = agent.bash("mktemp -d");

    let survey = agent.survey(&[]);
    for path in ["tmp/probe.py", "tmp/build", &made] {
        assert_eq!(
            survey.expect(&at(path).id("path"), "debris", "made by this session")["owner"],
            "this-session"
        );
    }
    for path in ["tmp/theirs.txt", "home/report.md", "home/target.txt"] {
        assert!(
            survey.expect(&at(path).id("path"), "in-flight", "may be the deliverable")["action"]
                .is_null()
        );
        agent.wrapup(&["discard", &at(path).id("path"), "--yes"]).exits(1);
    }
    assert_eq!(
        survey.items().iter().filter(|item| item["kind"] == "path").count(),
        6,
        "{:#}",
        survey.0
    );
}

#[test]
fn claude_codes_scratch_folder_goes_only_once_its_session_is_over() {
    let (repo, other) = session();
    let uid = rustix::process::getuid().as_raw();
    let pad = repo.sandbox.at(format!("tmp/claude-{uid}/-app/{}/scratchpad", other.id));
    fs::create_dir_all(&pad.path).unwrap();
    assert_eq!(other.survey(&[]).find(&pad.id("path")), None, "an empty one is no news");
    pad.write("notes.txt", "x");
    pad.sh("touch -t 202001010000 notes.txt .");
    other.survey(&[]).expect(&pad.id("path"), "debris", "this session");

    // Neither its age nor a claim on the folder around it takes it from a live session.
    let mine = Agent::start(&repo.sandbox.repo("elsewhere"), "mine");
    let around = repo.sandbox.at(format!("tmp/claude-{uid}"));
    track(&mine, "path", &around).ok();
    mine.survey(&[]).expect(&around.id("path"), "in-flight", "another live session");
    assert!(
        repo.survey().expect(&pad.id("path"), "in-flight", "another live session")["action"]
            .is_null()
    );
    other.end();
    mine.end();
    repo.survey().expect(&pad.id("path"), "debris", "an earlier session");
}

#[test]
fn scratch_that_has_become_something_else_is_not_debris() {
    for (change, why) in [
        ("sleep 0.05; rm -r work && mkdir work", "has been replaced"),
        ("cd .. && mv outer moved && ln -s moved outer", "has become a symbolic link"),
        ("git -C ../../app worktree add -q \"$PWD/work/tree\"", "holds the worktree"),
        (
            "git clone -q ../../app.git work/clone && git -C work/clone commit -q --allow-empty -m Work",
            "not pushed",
        ),
    ] {
        let (repo, agent) = session();
        let scratch = repo.sandbox.at("tmp/outer/work");
        scratch.write("file", "x");
        track(&agent, "path", &scratch).ok();
        repo.sandbox.at("tmp/outer").sh(change);
        assert!(
            agent.survey(&[]).expect(&scratch.id("path"), "in-flight", why)["action"].is_null()
        );
    }
}

#[test]
fn a_scratch_folder_goes_only_with_the_process_that_works_in_it() {
    let (repo, agent) = session();
    let scratch = repo.sandbox.at("tmp/site");
    agent.bash("mkdir $TMPDIR/site");
    let mut server = Running::start(agent.command("sleep").arg("300").current_dir(&scratch.path));

    agent.wrapup(&["apply", "--debris", "--yes"]).ok();
    agent.wrapup(&["apply", &scratch.id("path"), "--yes"]).exits(1).says(&server.id());
    assert!(scratch.path.exists() && server.is_running());
    agent.wrapup(&["apply", &scratch.id("path"), &server.id(), "--yes"]).ok();
    assert!(!scratch.path.exists() && !server.is_running());
}

#[test]
fn a_handoff_is_in_flight_until_its_work_has_landed() {
    end_to_end::snapshot_output();
    let (repo, agent) = session();
    let (by_hook, by_name) =
        (repo.sandbox.at("tmp/handoff-retry.md"), repo.sandbox.at("home/next.md"));
    agent.bash("git switch -qc retry && echo 1 > retry.txt && git add . && git commit -qm One");
    agent.write(&by_hook.path, "Finish the retry budget.");
    agent.bash("echo 2 > retry.txt && git commit -qam Two");
    agent.bash("git switch -q main");
    fs::write(&by_name.path, "The work is on `retry`.").unwrap();
    track(&agent, "handoff", &by_name).ok();

    for handoff in [&by_hook, &by_name] {
        let survey = agent.survey(&[]);
        let item = survey.expect(&handoff.id("handoff"), "in-flight", "has not landed");
        assert_eq!((item["waiting_on"].as_str(), item["action"].is_null()), (Some("retry"), true));
    }
    let landed = repo.squash("retry");
    assert_eq!(
        agent.survey(&[]).expect(&by_name.id("handoff"), "debris", "retry")["landed_as"],
        json!(landed)
    );
    repo.git(&["branch", "-D", "retry"]);
    agent.survey(&[]).expect(&by_hook.id("handoff"), "debris", "retry");
    agent.wrapup(&["apply", &by_hook.id("handoff"), "--yes"]).ok();
    assert!(!by_hook.path.exists());
}

#[test]
fn a_handoff_written_after_the_merge_is_about_work_to_come() {
    let (repo, agent) = session();
    repo.branch("done", "done.txt", "x");
    repo.squash("done");
    repo.sh("git switch -q done && sleep 1.1");
    let handoff = repo.sandbox.at("tmp/handoff.md");
    agent.write(&handoff.path, "done is merged. Next, the docs.");
    assert_eq!(
        agent.survey(&[]).expect(&handoff.id("handoff"), "in-flight", "")["evidence"],
        "asked"
    );
    agent.wrapup(&["discard", &handoff.id("handoff"), "--yes"]).ok();
    assert!(!handoff.path.exists());
}

#[test]
fn scratch_that_somebody_went_on_using_after_its_session_is_not_debris() {
    let (repo, agent) = session();
    let scratch = repo.sandbox.at("tmp/work");
    agent.bash("mkdir $TMPDIR/work");
    agent.end();
    repo.survey().expect(&scratch.id("path"), "debris", "an earlier session");
    scratch.sh("touch -t 209901010000 later.txt");
    repo.survey().expect(&scratch.id("path"), "in-flight", "changed since");
}

#[test]
fn a_clone_in_a_scratch_folder_goes_with_it() {
    let (repo, agent) = session();
    agent.bash("git clone -q ../app.git $TMPDIR/clone");
    agent.bash("cd $TMPDIR/clone && git log");
    let survey = agent.survey(&["--all"]);
    survey.expect(&repo.sandbox.at("tmp/clone").id("path"), "debris", "scratch folder");
    assert_eq!(survey.items().len(), 1);
}

#[test]
fn a_clone_with_work_of_its_own_is_in_flight() {
    for (work, why) in [
        ("echo more >> README.md", "uncommitted changes"),
        ("echo new > new.txt", "uncommitted changes"),
        ("git switch -q --detach && git commit -q --allow-empty -m Work", "not pushed"),
        ("echo more >> README.md && git stash -q", "a stash"),
        ("git worktree add -q --detach ../elsewhere", "a worktree elsewhere"),
    ] {
        let (repo, agent) = session();
        agent.bash("git clone -q ../app.git $TMPDIR/clone");
        let clone = repo.sandbox.at("tmp/clone");
        clone.sh(work);
        assert!(agent.survey(&[]).expect(&clone.id("path"), "in-flight", why)["action"].is_null());
    }
}

#[test]
fn a_command_does_not_make_debris_of_what_the_person_had() {
    let (repo, agent) = session();
    let temp = repo.sandbox.at("tmp");
    let rewrites = [
        "sed -i s/a/b/ F && echo more >> F",
        "sed -i s/a/b/ F; cat F > F.copy; cp F.copy F",
        "sort F > t && mv t F && touch F",
    ];
    let others = [
        "echo more >> F",
        "echo 'x > F'",
        "grep -o F F || true",
        "mkdir -p F.d",
        "mkdir F.d 2>&1 || true",
        "mktemp -u; ls $PWD/F",
    ];
    for (n, script) in rewrites.iter().chain(&others).enumerate() {
        temp.sh(&format!("sleep 0.02; echo a > f{n}; mkdir f{n}.d"));
        let script = format!("cd $TMPDIR/; {}", script.replace('F', &format!("f{n}")));
        if n < rewrites.len() { agent.timed_bash(&script) } else { drop(agent.bash(&script)) }
    }
    repo.sh("sleep 0.02");
    agent.timed_bash("echo mine > $TMPDIR/mine");
    let survey = agent.survey(&[]);
    let proposed = survey.items().iter().filter(|item| !item["action"].is_null());
    let ids: Vec<_> = proposed.map(|item| item["id"].as_str().unwrap()).collect();
    assert_eq!(ids, [repo.sandbox.at("tmp/mine").id("path")]);
}

#[test]
fn what_the_person_made_a_moment_before_a_command_is_not_the_sessions() {
    let (repo, agent) = session();
    let temp = repo.sandbox.at("tmp");
    let scripts = ["mkdir -p F.d", "echo x > F", "{ mkdir F.d; } 2>/dev/null || true"];
    for (n, script) in scripts.iter().enumerate() {
        temp.sh(&format!("sleep 0.02; echo a > f{n}; mkdir f{n}.d; sleep 0.05"));
        agent.timed_bash(&format!("cd $TMPDIR/; {}", script.replace('F', &format!("f{n}"))));
    }
    // With no hook ahead of the call, as in settings that lack that one.
    temp.sh("sleep 0.02; mkdir unannounced; sleep 0.05");
    let input = json!({"command": "mkdir -p $TMPDIR/unannounced"});
    agent
        .hook("post-tool-use", json!({"tool_name": "Bash", "tool_input": input, "duration_ms": 9}));

    let survey = agent.survey(&[]);
    assert!(survey.items().iter().all(|item| item["action"].is_null()), "{:#}", survey.0);
}

#[test]
fn a_repository_with_no_remote_is_scratch_only_while_it_is_empty() {
    for (work, why) in [
        ("git init -q && echo x > draft", "uncommitted changes"),
        ("git init -q && git commit -q --allow-empty -m Work", "not pushed"),
        (
            "git init -q --bare only.git && git -C ../../app push -q $PWD/only.git main",
            "not pushed",
        ),
    ] {
        let (repo, agent) = session();
        agent.bash("mkdir $TMPDIR/try && git init -q --bare $TMPDIR/try/empty.git");
        let scratch = repo.sandbox.at("tmp/try");
        scratch.sh("git init -q empty");
        agent.survey(&[]).expect(&scratch.id("path"), "debris", "");
        scratch.sh(work);
        assert!(
            agent.survey(&[]).expect(&scratch.id("path"), "in-flight", why)["action"].is_null()
        );
    }
}

#[test]
fn a_handoff_that_was_rewritten_after_its_session_is_not_debris() {
    let (repo, agent) = session();
    let handoff = repo.sandbox.at("tmp/handoff.md");
    repo.branch("retry", "retry.txt", "x");
    agent.write(&handoff.path, "Finish `retry`.");
    agent.end();
    repo.squash("retry");
    repo.survey().expect(&handoff.id("handoff"), "debris", "retry");
    repo.sh("echo Next, the docs. >> ../tmp/handoff.md && touch -t 209901010000 ../tmp/handoff.md");
    let survey = repo.survey();
    assert!(
        survey.expect(&handoff.id("handoff"), "in-flight", "changed since")["action"].is_null()
    );
}
