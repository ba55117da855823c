//! Whose an item is, and for how long a session is live.

use std::time::{Duration, SystemTime};

use end_to_end::{Checkout, Run, Sandbox, Survey, binary};

use crate::stage::{Agent, merged_worktree};

fn named(repo: &Checkout, name: &str, args: &[&str]) -> Run {
    Run::of(repo.wrapup_command(args).env("WRAPUP_SESSION", name)).ok()
}

fn survey_as(repo: &Checkout, name: &str) -> Survey {
    Survey(named(repo, name, &["survey", "--json"]).json())
}

/// Moves every ledger's last sign of life into the past.
fn age_ledgers(repo: &Checkout, days: u64) {
    for shelf in [
        repo.path.join(".git/wrapup/sessions"),
        repo.sandbox.path("home/.local/state/git-wrapup/sessions"),
    ] {
        for file in shelf.read_dir().unwrap() {
            let file = std::fs::File::open(file.unwrap().path()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400 + 60)).unwrap();
        }
    }
}

#[test]
fn with_no_start_the_owner_is_unknown_and_all_else_works() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "done");
    let survey = repo.survey();
    for id in ["branch:done", &worktree.id("worktree")] {
        assert_eq!(survey.expect(id, "debris", "")["owner"], "unknown");
    }
    assert!(repo.survey_with(&["--mine"]).items().is_empty());
    assert!(!repo.sandbox.path("home/.local").exists(), "a survey writes no ledger");
}

#[test]
fn start_tells_what_was_there_from_what_the_session_made() {
    end_to_end::snapshot_output();
    let repo = Sandbox::new().repo("app");
    repo.branch("old", "old.txt", "old");
    repo.branch("continued", "continued.txt", "one");
    let old_worktree = merged_worktree(&repo, "old-done");
    repo.sh("echo old >> README.md && git stash -q");
    repo.wrapup(&["start"]).ok().says("Began");

    let worktree = merged_worktree(&repo, "done");
    repo.sh("git switch -q continued && git commit -q --allow-empty -m More && git switch -q main");
    repo.sh("echo new >> README.md && git stash -q && echo draft > draft.txt");
    repo.wrapup(&["start"]).ok().says("already running");

    let survey = repo.survey();
    let stash = |n: u8| {
        let id = repo.rev(&format!("stash@{{{n}}}"));
        let found = survey.items().iter().find(|item| {
            item["kind"] == "stash" && id.starts_with(&item["id"].as_str().unwrap()[6..])
        });
        found.unwrap()["id"].as_str().unwrap().to_owned()
    };
    let changes = survey.items().iter().find(|item| item["kind"] == "changes").unwrap()["id"]
        .as_str()
        .unwrap();
    let mine = ["branch:done", "branch:continued", &worktree.id("worktree"), &stash(0), changes];
    let earlier = ["branch:old", "branch:old-done", &old_worktree.id("worktree"), &stash(1)];
    let filtered = repo.survey_with(&["--mine"]);
    for id in mine {
        assert_eq!(filtered.item(id)["owner"], "this-session", "{id}");
    }
    for id in earlier {
        assert_eq!(survey.item(id)["owner"], "earlier", "{id}");
        assert_eq!(filtered.find(id), None);
    }
}

#[test]
fn what_another_live_session_made_is_never_debris_until_it_is_over() {
    type Ending = fn(&mut Agent);
    let endings: [Ending; 4] = [
        |agent| agent.end(),
        |agent| drop(agent.wrapup(&["close"]).ok()),
        |agent| agent.process.end(),
        |agent| age_ledgers(&agent.cwd, 1),
    ];
    for end in endings {
        let repo = Sandbox::new().repo("app");
        let mut other = Agent::start(&repo, "other");
        let worktree = merged_worktree(&repo, "theirs");
        // Another start does not end it.
        named(&repo, "mine", &["start"]);

        let survey = survey_as(&repo, "mine");
        for id in ["branch:theirs", &worktree.id("worktree")] {
            let item = survey.expect(id, "in-flight", "another live session");
            assert_eq!(
                (item["owner"].as_str(), item["action"].is_null()),
                (Some("other-session"), true)
            );
            repo.wrapup(&["apply", id, "--yes"]).exits(1);
            repo.wrapup(&["discard", id, "--yes"]).exits(1);
        }
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert!(worktree.path.exists() && repo.has_branch("theirs"));

        end(&mut other);
        let survey = survey_as(&repo, "mine");
        assert_eq!(survey.expect(&worktree.id("worktree"), "debris", "")["owner"], "earlier");
    }
}

#[test]
fn hooks_tell_two_sessions_apart_that_work_side_by_side() {
    let repo = Sandbox::new().repo("app");
    let (one, two) = (Agent::start(&repo, "one"), Agent::start(&repo, "two"));
    for (agent, name) in [(&one, "first"), (&two, "second")] {
        agent.bash(&format!("git worktree add -q -b {name} ../{name}"));
        agent.bash(&format!("cd ../{name} && echo x > {name} && git add . && git commit -qm Work"));
        repo.squash(name);
    }
    repo.branch("by-hand", "hand.txt", "x");

    for (agent, own, theirs) in [(&one, "first", "second"), (&two, "second", "first")] {
        let survey = agent.survey(&[]);
        for (name, state, owner) in
            [(own, "debris", "this-session"), (theirs, "in-flight", "other-session")]
        {
            assert_eq!(survey.expect(&format!("branch:{name}"), state, "")["owner"], owner);
            assert_eq!(
                survey.expect(&repo.sandbox.at(name).id("worktree"), state, "")["owner"],
                owner
            );
        }
        assert_eq!(survey.item("branch:by-hand")["owner"], "unknown");
    }
}

#[test]
fn a_worktree_that_another_session_works_in_is_kept_whoever_made_it() {
    let repo = Sandbox::new().repo("app");
    let worktree = merged_worktree(&repo, "old");
    let mut other = Agent::start(&worktree, "other");
    repo.survey().expect(&worktree.id("worktree"), "in-flight", "in use by another live session");

    other.cwd = repo.clone();
    other.bash("true");
    repo.survey().expect(&worktree.id("worktree"), "debris", "");
}

#[test]
fn a_session_that_goes_on_working_after_its_close_is_live_again() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "late");
    let scratch = repo.sandbox.at("tmp/first");
    agent.write(&scratch.path, "x");
    agent.bash("git wrapup close");
    repo.survey().expect(&scratch.id("path"), "debris", "an earlier session");

    agent.write(&repo.sandbox.path("tmp/second"), "x");
    repo.survey().expect(&scratch.id("path"), "in-flight", "another live session");
}

#[test]
fn reflogs_stand_in_where_the_session_never_noted_what_was_there() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.repo("first"), sandbox.repo("second"));
    second.sh("GIT_COMMITTER_DATE='2020-01-01 00:00 +0000' git branch old");
    let mut agent = Agent::start(&first, "roaming");
    second.branch("new", "new.txt", "x");
    agent.cwd = second;
    let survey = agent.survey(&[]);
    assert_eq!(survey.item("branch:old")["owner"], "earlier");
    assert_eq!(survey.item("branch:new")["owner"], "this-session");
}

#[test]
fn wrapup_session_outranks_the_agents_own_variable() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::new(&repo, "agent");
    Run::of(agent.command(binary("git-wrapup")).arg("start").env("WRAPUP_SESSION", "../mine"))
        .ok()
        .says("../mine");
    repo.branch("work", "work.txt", "x");
    assert_eq!(survey_as(&repo, "../mine").item("branch:work")["owner"], "this-session");
    assert_eq!(agent.survey(&[]).item("branch:work")["owner"], "other-session");

    Run::of(repo.wrapup_command(&["start"]).env("CODEX_THREAD_ID", "thread-1"))
        .ok()
        .says("thread-1");
    Run::of(repo.wrapup_command(&["start"]).env("WRAPUP_SESSION", "x".repeat(500)))
        .exits(1)
        .says("shorter");
}

#[test]
fn the_ledger_expires_by_itself() {
    let repo = Sandbox::new().repo("app");
    named(&repo, "forgotten", &["start"]);
    age_ledgers(&repo, 30);
    named(&repo, "today", &["start"]);
    let files = repo.sh("ls .git/wrapup/sessions ~/.local/state/git-wrapup/sessions");
    assert!(files.contains("today") && !files.contains("forgotten"), "{files}");
}

#[test]
fn a_sandbox_that_hides_an_agent_does_not_end_its_session() {
    let repo = Sandbox::new().repo("app");
    let (mine, other) = (Agent::start(&repo, "mine"), Agent::start(&repo, "other"));
    other.bash("mkdir $TMPDIR/theirs");
    let script = format!(
        "CODEX_THREAD_ID={} unshare --pid --fork --mount-proc git wrapup survey --json",
        mine.id
    );
    let Some(run) = repo.with_own_mounts(&script) else { return };
    let survey = Survey(run.ok().json());
    survey.expect(&repo.sandbox.at("tmp/theirs").id("path"), "in-flight", "another live session");
    assert!(survey.unchecked("processes").unwrap().contains("sandbox"));
}

#[test]
fn a_ticket_is_as_much_the_sessions_as_the_work_that_closes_it() {
    let repo = Sandbox::new().repo("app");
    let ticket = ".scratch/retry/issues/01-budget.md";
    repo.commit(ticket, "# Budget\n\nStatus: ready-for-agent\n", "File a ticket");
    let agent = Agent::start(&repo, "agent");
    agent.bash(&format!("git switch -qc retry && echo x > retry.rs && git add . && git commit -qm 'Closes {ticket}' && git switch -q main"));
    repo.sh("git merge -q --no-ff retry && git push -q");
    agent.survey(&["--mine"]).item(&format!("issue:{ticket}"));
}

#[test]
fn an_agent_that_names_its_session_only_to_its_hooks_is_known_by_ancestry() {
    let repo = Sandbox::new().repo("app");
    repo.sh("ln -s $(command -v sh) ../gemini");
    let script = r#"echo '{"session_id": "g"}' | git wrapup hook session-start
        git branch work; git wrapup survey --json; true"#;
    let run = Run::of(repo.command(repo.sandbox.path("gemini")).args(["-c", script])).ok();
    assert_eq!(Survey(run.json()).item("branch:work")["owner"], "this-session");
}

#[test]
fn a_resumed_session_keeps_what_it_made_and_gains_nothing_from_the_gap() {
    let repo = Sandbox::new().repo("app");
    let agent = Agent::start(&repo, "agent");
    repo.branch("own", "own.txt", "x");
    agent.end();
    repo.sh("sleep 1.1");
    repo.branch("between", "between.txt", "x");
    agent.start_up("resume");
    let survey = agent.survey(&[]);
    assert_eq!(survey.item("branch:own")["owner"], "this-session");
    assert_eq!(survey.item("branch:between")["owner"], "earlier");
}

#[test]
fn looking_at_a_new_branch_does_not_claim_it() {
    let repo = Sandbox::new().repo("app");
    let (maker, looker) = (Agent::start(&repo, "maker"), Agent::start(&repo, "looker"));
    maker.bash("git switch -qc fe && git commit -q --allow-empty -m Work");
    looker.timed_bash("git branch --list fe; git status; git branch copy fe");
    let survey = maker.survey(&[]);
    assert_eq!(survey.item("branch:fe")["owner"], "this-session");
    assert_eq!(survey.item("branch:copy")["owner"], "other-session");
}
