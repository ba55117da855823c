//! What `apply` leaves uncommitted, and what `close` credits a session with.

use end_to_end::{Checkout, Sandbox, agent_rows::Maker};
use serde_json::json;

use crate::stage::{Agent, Recorded};

fn summaries(repo: &Checkout) -> usize {
    repo.sh("ls .git/wrapup/parked/reflections 2>/dev/null || true").lines().count()
}

#[test]
fn a_file_that_apply_wrote_is_named_and_is_in_no_thread() {
    let repo = Sandbox::new().repo("app");
    repo.commit("AGENTS.md", "# Agents\n", "Add");
    repo.write("docs/agents/issue-tracker.md", "# Issue tracker: Local Markdown\n");
    repo.sh("git add . && git commit -qm Tracker && git push -q && git switch -qc retry && echo x > retry.rs");
    repo.wrapup(&["note", "decision", "Always retry."]).ok();
    repo.wrapup(&["note", "decision", "Never wait."]).ok();
    repo.wrapup(&["note", "finding", "Slow login."]).ok();
    repo.wrapup(&["apply", "decision:never-wait", "--yes"]).ok();
    let applied =
        repo.wrapup(&["apply", "decision:always-retry", "finding:slow-login", "--yes"]).ok();
    let applied = applied.says("AGENTS.md is not committed").says("slow-login.md is not committed");
    assert_eq!(repo.survey().0["threads"][0]["files"], json!(["retry.rs"]));
    for item in [&["--item", &repo.id("changes")][..], &[]] {
        let parked = repo
            .wrapup(&[&["park", "Retry", "--next", "Finish retry.rs", "--json"], item].concat())
            .ok()
            .json();
        assert!(!repo.read(parked["path"].as_str().unwrap()).contains(".md`"));
    }
    for (_, command) in applied.stdout.lines().filter_map(|line| line.split_once("alone: ")) {
        repo.sh(&format!("GIT_EDITOR='echo Note >' && export GIT_EDITOR && {command}"));
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? retry.rs");
}

#[test]
fn a_file_that_also_has_the_persons_edits_stays_in_its_thread() {
    let repo = Sandbox::new().repo("app");
    repo.write("AGENTS.md", "# My own words\n");
    repo.wrapup(&["note", "decision", "Always retry."]).ok();
    repo.wrapup(&["apply", "decision:always-retry", "--yes"]).ok();
    assert_eq!(repo.survey().0["threads"][0]["files"], json!(["AGENTS.md"]));
}

#[test]
fn close_covers_the_sessions_other_repositories_and_saves_one_summary() {
    let sandbox = Sandbox::new();
    let (repo, other) = (sandbox.repo("app"), sandbox.repo("api"));
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("cd ../api && git switch -qc fix && echo x > fix.txt && git add . && git commit -qm Fix && git switch -q main");
    other.squash("fix");
    session.wrapup(&["apply", "branch:fix@api", "--yes"]).ok();
    session.wrapup(&["close", "--reflection", "Good."]).ok().says("Landed  fix (").says(") in api");
    session.wrapup(&["close", "--reflection", "Good."]).ok().says("since the last summary");
    assert_eq!((summaries(&repo), summaries(&other)), (1, 1));
}

#[test]
fn an_empty_session_is_not_credited_with_an_earlier_ones_work() {
    let repo = Sandbox::new().repo("app");
    let earlier = Agent::start(&repo, "earlier");
    earlier.bash("git switch -qc fix && echo x > fix.txt && git add . && git commit -qm Fix && git switch -q main");
    repo.squash("fix");
    earlier.end();
    repo.sh("sleep 1");
    Agent::new(&repo, "unhooked").wrapup(&["close"]).ok().says("Nothing landed");
    let tidy = Recorded::begin(Maker::Claude, &repo);
    tidy.wrapup(&["apply", "--debris", "--yes"]).ok().says("Deleted branch fix");
    tidy.wrapup(&["close"]).ok().says("Nothing landed");
    assert_eq!(summaries(&repo), 0);
}

#[test]
fn the_last_line_names_what_fits_next() {
    let repo = Sandbox::new().repo("app");
    let last_line =
        |command| repo.wrapup(&[command]).ok().stdout.lines().last().unwrap().to_owned();
    assert_eq!(last_line("close"), "/clear");
    repo.write("../home/.agents/skills/ask-matt/SKILL.md", "");
    repo.branch("work", "work.txt", "x");
    assert_eq!([last_line("survey"), last_line("close")], ["/wrap-up", "/ask-matt"]);
    repo.wrapup(&["park", "Work", "--branch", "work", "--next", "Finish work.txt"]).ok();
    assert!(last_line("close").starts_with("/coda resume "));
}
