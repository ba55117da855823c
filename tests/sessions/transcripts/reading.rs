//! How transcripts are found, read and cached: odd or damaged ones too, and with nothing private kept.

use std::{fs, os::unix::fs::PermissionsExt, time::Duration};

use end_to_end::{
    Sandbox,
    agent_rows::{AgentRows, Maker, Use},
};
use jiff::Timestamp;
use serde_json::json;

use super::{CACHE, path, sessions};
use crate::stage::Recorded;

#[test]
fn a_truncated_unknown_or_huge_row_costs_only_itself() {
    for maker in Maker::ALL {
        let repo = Sandbox::new().repo("app");
        let mut session = Recorded::begin(maker, &repo);
        session.ran("git branch before");
        let torn =
            session.rows_of(&Use::Shell("git branch torn"), "git branch torn")[0].to_string();
        let odd = [
            "",
            "null",
            "[[[[",
            "\0\u{fffd}",
            r#"{"type": "news", "toolCalls": 1, "tool_use": {}}"#,
        ];
        session.rows.add_text(&format!("{}\n{}\n", &torn[..torn.len() - 9], odd.join("\r\n")));
        let huge =
            session.rows_of(&Use::Shell("mkdir $TMPDIR/loud"), "mkdir $TMPDIR/loud; echo LOUD");
        session.rows.add(&huge[..1]);
        session.rows.add_text(&format!(
            "{}\n",
            huge[1].to_string().replacen("LOUD", &"x".repeat(100_000_000), 1)
        ));
        session.ran("git branch after");

        let last = session.rows_of(&Use::Shell("git branch last"), "git branch last");
        let last: String = last.iter().map(|row| format!("{row}\n")).collect();
        session.rows.add_text(&last[..50]);
        let has_session = |id: &str| !repo.survey().item(id)["session"].is_null();
        let found =
            ["branch:before", "branch:torn", &path(&repo, "loud"), "branch:after", "branch:last"]
                .map(has_session);
        assert_eq!(found, [true, false, true, true, false], "{maker:?}");
        session.rows.add_text(&last[50..]);
        assert!(has_session("branch:last") && repo.survey().unchecked("transcripts").is_none());
    }
}

#[test]
fn a_transcript_with_no_known_row_is_reported() {
    let repo = Sandbox::new().repo("app");
    repo.write("../home/.codex/sessions/2027/01/01/rollout-1.jsonl", "{\"kind\": \"hunter2\"}\n");
    repo.write("../home/.claude/projects/app/empty.jsonl", "");
    repo.sh(
        "mkfifo ../home/.claude/projects/app/pipe.jsonl && ln -s .. ../home/.codex/sessions/loop",
    );
    assert!(repo.survey().unchecked("transcripts").unwrap().contains("of Codex"));
    repo.wrapup(&["sessions"])
        .ok()
        .says("the format is not recognised")
        .never_says("hunter2")
        .never_says("Claude");
}

#[test]
fn a_call_that_ends_between_two_surveys_is_read_whole() {
    for maker in Maker::ALL {
        let repo = Sandbox::new().repo("app");
        let mut session = Recorded::begin(maker, &repo);
        let rows = session.rows_of(&Use::Shell("mktemp -d"), "mktemp -d");
        session.rows.add(&rows[..1]);
        assert!(repo.survey().items().is_empty());
        session.rows.add(&rows[1..]);
        assert_eq!(repo.survey().items()[0]["state"], "debris", "{maker:?}");
        fs::write(&session.rows.path, "").unwrap();
        assert!(repo.survey().items().is_empty());
    }
}

#[test]
fn nothing_private_is_printed_or_stored_and_one_setting_turns_it_off() {
    let repo = Sandbox::new().repo("app");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    for maker in Maker::ALL {
        let mut session = Recorded::begin(maker, &repo);
        session.rows.add(&session.rows.said("hunter2", Timestamp::now()));
        session.ran(&format!("git branch {maker:?}; echo hunter2; mkdir /nowhere/hunter2 || docker run -e A=hunter2 hunter2 & wait"));
        session.rows.set_title(&format!("Use \x1b[2J {token}"));
    }
    let mut untitled = Recorded::begin(Maker::Copilot, &repo);
    untitled.rows.add(&[json!({"type": "user.message", "data": {"content": "Log in\nwith hunter2, please"}, "timestamp": Timestamp::now().to_string()})]);
    untitled.ran("git branch untitled");
    fs::write(
        untitled.rows.path.with_file_name("workspace.yaml"),
        "name: Log in with hunter2...\nuser_named: false\n",
    )
    .unwrap();

    let home = repo.sandbox.at("home");
    let transcripts = home.snapshot();
    for args in [
        &["survey"][..],
        &["survey", "--json"],
        &["survey", "--brief"],
        &["sessions"],
        &["sessions", "--json"],
    ] {
        repo.wrapup(args)
            .ok()
            .says("Use ")
            .never_says("hunter2")
            .never_says(&token)
            .never_says("\x1b");
    }
    let cache = repo.sandbox.path(CACHE);
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!repo.read(&cache).contains("hunter2") && !repo.read(&cache).contains(&token));
    fs::write(&cache, "{\"version\": \"damaged").unwrap();
    assert_eq!(sessions(&repo, &[]).len(), 5);
    home.sh("rm -r .cache");
    assert_eq!(home.snapshot(), transcripts);

    repo.survey();
    repo.git(&["config", "--global", "wrapup.transcripts", "false"]);
    assert!(repo.survey().items().iter().all(|item| item["session"].is_null()));
    repo.wrapup(&["sessions"]).ok().says("wrapup.transcripts is off");
    home.wrapup(&["sessions", "--all"]).ok().never_says("branch:");
    repo.wrapup(&["park", "Work", "--branch", "Claude", "--next", "Read src/a.rs"]).ok();
    assert!(!cache.exists());
}

#[test]
fn each_agents_own_variable_moves_its_home() {
    let variables = [
        ("CLAUDE_CONFIG_DIR", "/.claude"),
        ("CODEX_HOME", "/.codex"),
        ("GEMINI_CLI_HOME", ""),
        ("COPILOT_HOME", "/.copilot"),
    ];
    for (maker, (variable, inside)) in Maker::ALL.into_iter().zip(variables) {
        let repo = Sandbox::new().repo("app");
        Recorded::begin(maker, &repo).ran("git branch moved");
        repo.sh(&format!("mkdir ../tmp/moved && mv ~/.{} ../tmp/moved/", maker.program()));
        Recorded::begin(maker, &repo).ran("git branch unmoved");
        repo.sandbox
            .set_env(variable, format!("{}{inside}", repo.sandbox.path("tmp/moved").display()));
        let listed = sessions(&repo, &[]);
        assert_eq!((listed.len(), &listed[0]["items"]), (1, &json!(["branch:moved"])));
        repo.wrapup(&["track", "path", "../tmp/moved"]).exits(1);
    }
}

#[test]
fn a_codex_fork_leaves_its_parent_what_it_copied() {
    let repo = Sandbox::new().repo("app");
    let mut parent = Recorded::begin(Maker::Codex, &repo);
    parent.ran("git branch first");
    let now = Timestamp::now();
    let fork = AgentRows::begin(Maker::Codex, &repo.sandbox.path("home"), &repo.path, now);
    let meta = repo
        .read(&fork.path)
        .replace("\"source\"", &format!("\"forked_from_id\":\"{}\",\"source\"", parent.rows.id));
    fs::write(&fork.path, meta + &repo.read(&parent.rows.path)).unwrap();
    fork.add(&fork.said("Forked.", now + Duration::from_millis(1)));
    assert_eq!(repo.survey().item("branch:first")["session"]["id"], parent.rows.id);
}

#[test]
fn a_session_of_long_ago_is_found_from_the_cache_as_it_was_without() {
    let sandbox = Sandbox::new();
    let (repo, other) = (sandbox.repo("app"), sandbox.repo("api"));
    let then: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
    let mut rows = AgentRows::begin(Maker::Claude, &sandbox.path("home"), &other.path, then);
    rows.set_title("Long ago");
    rows.add(&rows.said("Done.", then));
    // Only its subagent worked in this repository.
    let command = "GIT_COMMITTER_DATE=2026-01-01T00:00:01Z git -C ../app branch old";
    other.sh(command);
    let call = rows.call(&Use::Shell(command), "", then, then + Duration::from_secs(2));
    let subagent = rows.path.with_extension("").join("subagents/agent-1.jsonl");
    repo.write(subagent, format!("{}\n{}\n", call[0], call[1]));
    let ls = rows.call(&Use::Shell("ls"), "", then, then);
    rows.add(&ls);
    for _ in ["without the cache", "with it"] {
        assert_eq!(repo.survey().item("branch:old")["session"]["title"], "Long ago");
    }
}
