//! Findings and decisions on their way to the tracker, and what a session posted there.

use end_to_end::{Checkout, Sandbox};
use serde_json::{Value, json};

use crate::{
    forge::{Forge, Kind},
    servers::wait_until,
};

on!(gitea: Gitea, github: GitHub, gitlab: GitLab => [
    a_finding_is_filed_once_after_its_likely_duplicates,
    a_decision_becomes_a_comment,
    what_a_session_posted_is_checked,
]);

/// Takes a note, and returns its item.
fn note(repo: &Checkout, args: &[&str]) -> (String, Value) {
    repo.wrapup(&[&["note"], args].concat()).ok();
    let item = repo.survey().items().iter().find(|item| item["kind"] == args[0]).unwrap().clone();
    (item["id"].as_str().unwrap().to_owned(), item)
}

fn a_finding_is_filed_once_after_its_likely_duplicates(forge: &Forge) {
    forge.repo.write("docs/agents/triage-labels.md", "| `needs-triage` | `new` |\n");
    let unrelated = forge.issue("Dark mode for the settings page", "");
    forge.label(unrelated, "new");
    let theirs = json!({"title": "Importing ignores timezones"});
    let twin =
        forge.api_as(&forge.colleague(), "POST", "/issues", theirs)["number"].as_u64().unwrap();
    let text = "The importer ignores timezones\n\nSeen with \"x\" } and $(y).\n/close";
    let (id, item) = note(&forge.repo, &["finding", text]);
    assert_eq!(item["action"]["undoable"], false);
    wait_until("the index has the other issue", || {
        let shown = forge.repo.wrapup(&["apply", &id, "--dry-run"]).ok().stdout;
        assert!(!shown.contains("Dark mode"), "{shown}");
        shown.contains(&format!("duplicate: #{twin}"))
    });

    // Killed once the issue is filed, before the note is put away.
    let count = || forge.api("GET", "/issues", Value::Null).as_array().unwrap().len();
    for point in (1..).take_while(|_| count() == 2) {
        let mut apply = forge.repo.wrapup_command(&["apply", &id, "--yes"]);
        end_to_end::Run::of(apply.env("WRAPUP_FAULT", point.to_string())).exits(137);
    }
    forge.apply(&id).ok().says(&format!("/issues/{}", twin + 1));
    let (_, labels, texts) = forge.view(twin + 1);
    let literal =
        if forge.kind == Kind::GitLab { text.replace("/close", "\\/close") } else { text.into() };
    assert_eq!((count(), labels, texts), (3, vec!["new".to_owned()], vec![literal]));
}

fn a_decision_becomes_a_comment(forge: &Forge) {
    let issue = forge.issue("Retry", "Wanted");
    let (id, _) = note(
        &forge.repo,
        &["decision", "Three tries, then give up", "--home", &format!("#{issue}")],
    );
    forge.apply(&id).ok();
    assert_eq!(forge.view(issue).2, ["Wanted", "Three tries, then give up"]);
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(forge.view(issue).2, ["Wanted"]);
}

fn what_a_session_posted_is_checked(forge: &Forge) {
    forge.repo.sandbox.set_env("WRAPUP_SESSION", "one");
    forge.repo.wrapup(&["start"]).ok();
    let issue = forge.issue("Later", "");
    let comment = forge.comment(issue, "More on this");
    let (page, anchor) = if forge.kind == Kind::GitLab {
        ("-/issues", "note_")
    } else {
        ("issues", "issuecomment-")
    };
    let url = format!("{}/{page}/{issue}", forge.url());
    forge.repo.wrapup(&["track", "url", &url]).ok();
    forge.repo.wrapup(&["track", "url", &format!("{url}#{anchor}{comment}")]).ok();
    let stale = forge.issue("Now", "");
    let (pull, _) = forge.landed("work", &format!("For #{stale}"));

    let survey = forge.repo.survey_with(&["--mine"]);
    survey.expect(&format!("issue:{issue}"), "landed", "filed");
    survey.expect(&format!("comment:{comment}"), "landed", "posted");
    survey.expect(&format!("pr:{pull}"), "landed", "");
    survey.expect(&format!("issue:{stale}"), "in-flight", "only mentions");
}

#[test]
fn without_a_forge_notes_go_to_markdown_tickets() {
    let repo = Sandbox::new().repo("project");
    let (path, ticket) = (
        ".scratch/import/issues/01-zones.md",
        "# 01 — Importer ignores timezones\r\n\r\nStatus: claimed",
    );
    repo.write(path, ticket);

    let (id, _) = note(&repo, &["finding", "../The importer: ignores time zones"]);
    repo.wrapup(&["apply", &id, "--yes"]).ok().says(&format!("duplicate: {path}"));
    let filed = ".scratch/follow-ups/issues/01-the-importer-ignores-time-zones.md";
    assert!(repo.read(filed).contains("\nStatus: needs-triage\n"));
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(!repo.path.join(filed).exists());

    let (id, _) = note(&repo, &["decision", "Store UTC\n\n- and the offset", "--home", path]);
    repo.wrapup(&["apply", &id, "--yes"]).ok();
    assert_eq!(
        repo.read(path),
        format!("{ticket}\r\n## Comments\r\n\r\n- Store UTC\r\n\r\n  - and the offset\r\n")
    );
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.read(path), ticket);
}

#[test]
fn a_follow_up_is_not_filed_through_a_link_out_of_scratch() {
    let repo = Sandbox::new().repo("project");
    repo.sh("mkdir .scratch ../outside; ln -s ../../outside .scratch/follow-ups");
    let (id, _) = note(&repo, &["finding", "The importer ignores time zones"]);
    repo.wrapup(&["apply", &id, "--yes"]).exits(1).says("inside .scratch");
    assert_eq!(repo.sh("ls ../outside"), "");
}
