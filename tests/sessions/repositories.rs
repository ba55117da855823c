//! `--all`.

use end_to_end::{Checkout, Sandbox};

use crate::stage::{Agent, Running, merged_worktree};

fn with_landed_branch(sandbox: &Sandbox, name: &str) -> Checkout {
    let repo = sandbox.repo(name);
    repo.branch("fix", "fix.txt", "x");
    repo.squash("fix");
    repo
}

fn register(repo: &Checkout, path: &str) {
    repo.git(&["config", "--global", "--add", "wrapup.repo", path]);
}

#[test]
fn touched_and_registered_repositories_make_one_report_whose_ids_apply_takes() {
    end_to_end::snapshot_output();
    let sandbox = Sandbox::new();
    // A branch from the second in which the session begins would count as its own.
    sandbox.set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    let [here, touched, registered, namesake, stranger] =
        ["app", "api", "home/lib", "vendor/lib", "stranger"]
            .map(|name| with_landed_branch(&sandbox, name));
    sandbox.unset_env("GIT_COMMITTER_DATE");
    register(&here, "~/lib");
    register(&here, namesake.path.to_str().unwrap());
    register(&here, here.path.to_str().unwrap());
    let agent = Agent::start(&here, "agent");
    agent.write(&touched.path.join("edit.txt"), "x");
    let worktree = merged_worktree(&touched, "done");
    agent.bash("mkdir $TMPDIR/made");

    let survey = agent.survey(&["--all"]);
    let ids: Vec<_> = survey.items().iter().filter_map(|item| item["id"].as_str()).collect();
    let fixes: Vec<_> = ids.iter().filter(|id| id.starts_with("branch:fix")).copied().collect();
    assert_eq!(
        fixes,
        ["branch:fix", "branch:fix@api", "branch:fix@home/lib", "branch:fix@vendor/lib"]
    );
    assert_eq!(ids.iter().filter(|id| id.starts_with("path:")).count(), 1);
    assert_eq!(survey.item("branch:fix@api")["repo"], touched.path.to_str().unwrap());
    assert_eq!(survey.0["unchecked"].to_string().matches("containers").count(), 1);
    agent.wrapup(&["survey", "--all"]).ok().says("fix@home/lib");
    agent.wrapup(&["explain", "branch:fix@api"]).ok().says("api");

    let chosen = ["branch:fix@home/lib", "branch:done@api", &worktree.id("worktree")];
    agent.wrapup(&[&["apply", "branch:fix@stranger", "--yes"], &chosen[..]].concat()).exits(1);
    assert!(registered.has_branch("fix"), "an unknown id stops all of it");
    agent.wrapup(&[&["apply", "--yes"], &chosen[..]].concat()).ok().says("git -C");
    assert!(!worktree.path.exists() && !touched.has_branch("done"));
    assert_eq!(
        [&here, &touched, &registered, &namesake, &stranger].map(|repo| repo.has_branch("fix")),
        [true, true, false, true, true]
    );
    registered.wrapup(&["undo", "--yes"]).ok();
    assert!(registered.has_branch("fix"));

    agent.wrapup(&["apply", "--debris", "--all", "--yes"]).ok();
    assert_eq!(
        [&here, &touched, &registered, &namesake, &stranger].map(|repo| repo.has_branch("fix")),
        [false, false, false, false, true]
    );
}

#[test]
fn a_broken_repository_costs_only_its_own_items() {
    let sandbox = Sandbox::new();
    let [good, corrupt] = ["good", "corrupt"].map(|name| with_landed_branch(&sandbox, name));
    corrupt.write(".git/config", "[broken");
    good.sh("mkdir plain");
    for name in ["corrupt", "gone", "good/plain", "good"] {
        register(&good, sandbox.path(name).to_str().unwrap());
    }
    // It needs no repository of its own to run in.
    let outside = sandbox.at("home");
    let survey = outside.survey_with(&["--all"]);
    assert_eq!(survey.items().iter().filter(|item| item["kind"] == "branch").count(), 1);
    for name in ["corrupt", "gone", "plain"] {
        assert!(survey.unchecked(&format!("/{name}")).is_some(), "{name}: {:#}", survey.0);
    }
    outside.wrapup(&["apply", "branch:fix@good", "--yes"]).ok();
    assert!(!good.has_branch("fix"));
}

#[test]
fn with_no_session_it_covers_what_unchecked_sessions_touched() {
    let sandbox = Sandbox::new();
    sandbox.at("home").wrapup(&["survey", "--all"]).exits(1).says("wrapup.repo");
    let [left, closed] = ["left", "closed"].map(|name| with_landed_branch(&sandbox, name));
    Agent::start(&left, "one").end();
    Agent::start(&closed, "two").wrapup(&["close"]).ok();
    let survey = sandbox.at("home").survey_with(&["--all"]);
    assert!(survey.find("branch:fix@left").is_some() && survey.find("branch:fix@closed").is_none());
}

#[test]
fn a_branch_whose_name_looks_like_anothers_id_is_not_mistaken_for_it() {
    let sandbox = Sandbox::new();
    let [here, api] = ["app", "api"].map(|name| with_landed_branch(&sandbox, name));
    here.branch("fix@api", "other.txt", "x");
    here.squash("fix@api");
    register(&here, api.path.to_str().unwrap());
    let survey = here.survey_with(&["--all"]);
    let in_api =
        survey.items().iter().find(|item| item["repo"] == api.path.to_str().unwrap()).unwrap();
    here.wrapup(&["apply", in_api["id"].as_str().unwrap(), "--yes"]).ok();
    assert!(here.has_branch("fix@api") && !api.has_branch("fix"));
}

#[test]
fn a_worktree_in_another_repository_goes_together_with_its_server() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let sandbox = Sandbox::new();
    let [here, api] = ["app", "api"].map(|name| sandbox.repo(name));
    let agent = Agent::start(&here, "agent");
    agent.wrapup(&["track", "repo", "../api"]).ok();
    let worktree = merged_worktree(&api, "done");
    let mut python = agent.command("python3");
    python.current_dir(&worktree.path);
    let mut server = Running::server(python);

    agent.wrapup(&["apply", &worktree.id("worktree"), &server.id(), "--yes"]).ok();
    assert!(!worktree.path.exists() && !server.is_running());
}
