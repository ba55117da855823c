//! Containers and images, against a real Podman.

use std::os::unix::net::UnixListener;

use end_to_end::Sandbox;
use serde_json::json;

use crate::stage::{Agent, Podman, merged_worktree};

#[test]
fn what_the_session_made_goes_by_name_and_nothing_else_does() {
    let repo = Sandbox::new().repo("app");
    let Some(podman) = Podman::start(&repo.sandbox) else { return };
    repo.sh(&podman.import("base:1"));
    repo.sh(&Podman::create("database", "base:1", ""));
    let agent = Agent::start(&repo, "agent");

    agent.bash(&podman.import("trial:1"));
    agent.bash(&Podman::create("trial", "trial:1", "-v data:/volume"));
    agent.bash(&Podman::create("on-base", "base:1", ""));
    repo.sh("podman tag trial:1 trial:2");
    repo.sh(&Podman::create("stray", "base:1", ""));

    let survey = agent.survey(&[]);
    let image =
        survey.items().iter().find(|item| item["kind"] == "image").unwrap()["id"].as_str().unwrap();
    assert!(image.starts_with("image:trial:"), "{image}");
    for (id, size) in [("container:trial", " B"), ("container:on-base", " B"), (image, " kB")] {
        let item = survey.expect(id, "debris", size);
        assert_eq!(
            (item["owner"].as_str(), item["action"]["undoable"].as_bool()),
            (Some("this-session"), Some(false))
        );
    }
    assert_eq!(survey.expect("container:stray", "in-flight", "appeared")["evidence"], "inferred");
    assert_eq!((survey.find("container:database"), survey.find("image:base:1")), (None, None));

    agent.wrapup(&["apply", "--debris", "--yes"]).ok();
    agent.wrapup(&["apply", image, "--yes"]).exits(1).says("container:trial");
    assert_eq!((podman.containers().len(), podman.images().len()), (4, 3));
    agent.wrapup(&["apply", image, "container:trial", "--yes"]).ok();
    assert_eq!(podman.containers(), ["database", "on-base", "stray"]);
    assert_eq!(podman.images(), ["base:1"]);
    assert_eq!(podman.list("volume ls -q"), ["data"]);
}

#[test]
fn a_claim_is_on_one_container_and_not_on_its_name() {
    let repo = Sandbox::new().repo("app");
    let Some(podman) = Podman::start(&repo.sandbox) else { return };
    repo.sh(&podman.import("base:latest"));
    repo.sh(&Podman::create("web", "base", ""));
    let (mine, other) = (Agent::new(&repo, "mine"), Agent::start(&repo, "other"));
    mine.wrapup(&["track", "container", "web"]).ok().says("container:web");
    mine.wrapup(&["track", "image", "base"]).ok().says("image:base:latest");
    mine.wrapup(&["track", "container", "absent"]).exits(1).says("has no container absent");
    mine.survey(&[]).expect("container:web", "debris", "this session");
    assert!(
        other.survey(&[]).expect("container:web", "in-flight", "another live session")["action"]
            .is_null()
    );
    other.wrapup(&["apply", "container:web", "--yes"]).exits(1);

    repo.sh(&format!("podman rm web && {}", Podman::create("web", "base", "")));
    let survey = mine.survey(&[]);
    assert_eq!(survey.find("container:web"), None);
    survey.expect("image:base:latest", "in-flight", "the container web uses it");
}

#[test]
fn a_compose_container_belongs_to_its_folder_with_no_start() {
    let repo = Sandbox::new().repo("app");
    let Some(podman) = Podman::start(&repo.sandbox) else { return };
    merged_worktree(&repo, "done");
    repo.sh("git worktree add -q ../on-a-disk && mv ../on-a-disk ../unmounted");
    repo.sh(&podman.import("base:1"));
    for (name, folder) in [
        ("finished", "done"),
        ("current", "app"),
        ("orphan", "app/.claude/worktrees/gone"),
        ("away", "on-a-disk"),
        ("foreign", "home"),
    ] {
        let label = format!(
            "--label com.docker.compose.project.working_dir={}",
            repo.sandbox.path(folder).display()
        );
        repo.sh(&Podman::create(name, "base:1", &label));
    }
    let survey = repo.survey();
    survey.expect("container:finished", "debris", "finished with");
    survey.expect("container:orphan", "debris", "its folder is gone");
    survey.expect("container:current", "in-flight", "from Compose");
    survey.expect("container:away", "in-flight", "from Compose");
    assert_eq!(survey.find("container:foreign"), None);
    assert_eq!(survey.unchecked("containers"), None);
}

#[test]
fn an_engine_that_is_absent_or_hangs_costs_only_its_own_items() {
    let repo = Sandbox::new().repo("app");
    repo.branch("work", "work.txt", "x");
    assert_eq!(repo.survey().unchecked("containers"), Some("no engine is running"));
    repo.wrapup(&["track", "container", "web"]).exits(1).says("DOCKER_HOST");

    let _silent = UnixListener::bind(repo.sandbox.path("no-engine.sock")).unwrap();
    let survey = repo.survey();
    assert!(survey.unchecked("containers").unwrap().contains("did not answer"));
    survey.item("branch:work");
}

#[test]
fn an_image_is_not_the_sessions_for_being_used_by_it() {
    let repo = Sandbox::new().repo("app");
    let Some(podman) = Podman::start(&repo.sandbox) else { return };
    let agent = Agent::start(&repo, "agent");
    repo.sh(&format!("{}; {}; sleep 1", podman.import("theirs:1"), podman.import("pulled:1")));
    agent.bash("true");
    agent.bash(&Podman::create("trial", "theirs:1", ""));
    // There is no registry to pull from, so this is only what Docker prints when it has.
    let said = "Status: Downloaded newer image for pulled:1\n";
    agent.used("Bash", json!({"command": "docker run pulled:1"}), json!({"stderr": said}));

    let survey = agent.survey(&[]);
    survey.expect("image:theirs:1", "in-flight", "appeared");
    survey.expect("image:pulled:1", "debris", "made by this session");
}
