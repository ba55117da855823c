//! Stale tickets and comments, from report to repair and back.

use serde_json::{Value, json};

use crate::forge::{Forge, Kind};

on!(gitea: Gitea, github: GitHub, gitlab: GitLab => [
    a_stale_ticket_is_closed_and_reopened,
    a_dismissed_ticket_is_left_alone_until_more_work_lands_for_it,
    a_closed_ticket_loses_its_waiting_label,
    a_trunk_that_is_not_the_default_branch_closes_nothing_by_itself,
    an_overtaken_comment_is_corrected,
    a_ticket_that_live_work_refers_to_stays_open,
    the_repository_decides_how_its_tracker_is_written,
]);

fn a_stale_ticket_is_closed_and_reopened(forge: &Forge) {
    let [mentioned, fixed, other] =
        ["Retry", "Log", "Other"].map(|title| forge.issue(title, "Wanted"));
    forge.label(mentioned, "ready-for-agent");
    forge.label(mentioned, "bug");
    let (pull, merged) = forge.landed("work", "");
    // Said after the merge, so that the forge does not close it by itself.
    let body = format!("See #{mentioned} and #9999. Closes #{fixed}.\n\n<!-- Fixes #{other} -->");
    let body = format!("{body}\n\nAs in {}/issues/99999999999", forge.url());
    forge.api("PATCH", &format!("/pulls/{pull}"), json!({"body": body}));
    let (id, before) = (format!("issue:{mentioned}"), forge.view(mentioned));

    let survey = forge.repo.survey();
    let item = survey.expect(&id, "in-flight", "only mentions it: “Retry”");
    assert_eq!((&item["evidence"], &item["waiting_on"]), (&json!("inferred"), &json!("you")));
    assert_eq!(
        survey.expect(&format!("issue:{fixed}"), "debris", "closes")["evidence"],
        "observed"
    );
    assert_eq!((survey.find(&format!("issue:{other}")), survey.unchecked("issues")), (None, None));

    forge.repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    forge.repo.wrapup(&["apply", &id]).exits(1);
    let comment = format!("Landed in {merged} with {}.", forge.reference(pull));
    forge
        .repo
        .wrapup(&["apply", &id, "--dry-run"])
        .ok()
        .says(&comment)
        .says("ready-for-agent")
        .says(&format!("{}/project", forge.me.name));
    assert_eq!(forge.view(mentioned), before);

    forge.apply(&id).ok().says(&comment);
    assert_eq!(
        forge.view(mentioned),
        ("closed".into(), vec!["bug".into()], vec!["Wanted".into(), comment])
    );
    assert_eq!(forge.repo.survey().find(&id), None);

    forge.repo.wrapup(&["undo", "--yes"]).ok();
    let (state, mut labels, texts) = forge.view(mentioned);
    labels.sort();
    assert_eq!(
        (state, labels, texts),
        (before.0, vec!["bug".into(), "ready-for-agent".into()], before.2)
    );
}

fn a_dismissed_ticket_is_left_alone_until_more_work_lands_for_it(forge: &Forge) {
    let issue = forge.issue("A large job", "");
    let (id, before) = (format!("issue:{issue}"), forge.view(issue));
    forge.landed("first", &format!("Part of #{issue}"));
    forge.landed("second", &format!("Part of #{issue}"));
    forge.repo.wrapup(&["explain", &id]).ok().says("git wrapup discard");

    forge.repo.wrapup(&["discard", &id, "--yes"]).ok();
    assert_eq!(forge.repo.survey().find(&id), None);
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    forge.repo.wrapup(&["discard", &id, "--yes"]).ok();
    forge.repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert_eq!((forge.repo.survey().find(&id), forge.view(issue)), (None, before));

    let (third, _) = forge.landed("third", &format!("The rest of #{issue}"));
    forge.repo.survey().expect(&id, "in-flight", &forge.reference(third));
}

fn a_closed_ticket_loses_its_waiting_label(forge: &Forge) {
    let table = "| Role | Ours |\n|---|---|\n| `ready-for-agent` | `bot: go` |\n";
    forge.repo.write("docs/agents/triage-labels.md", table);
    let issue = forge.issue("Retry", "");
    forge.label(issue, "bot: go");
    forge.api("PATCH", &format!("/issues/{issue}"), json!({"state": "closed"}));
    // Pushed straight to the trunk: no branch, and no pull request.
    forge.repo.commit("retry.rs", "retry\n", &format!("Retry\n\nFixes #{issue}"));
    forge.repo.git(&["push", "-q"]);

    let id = format!("issue:{issue}");
    forge.repo.survey().expect(&id, "debris", "bot: go");
    forge.apply(&id).ok();
    assert_eq!(forge.view(issue), ("closed".into(), vec![], vec![String::new()]));
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(forge.view(issue), ("closed".into(), vec!["bot: go".into()], vec![String::new()]));
}

fn a_trunk_that_is_not_the_default_branch_closes_nothing_by_itself(forge: &Forge) {
    let issue = forge.issue("Retry", "");
    forge.branch("develop");
    forge.repo.git(&["config", "wrapup.trunk", "develop"]);
    forge.branch("work");
    let pull = forge.pull_as(&forge.me, "work", "develop", "Work", "");
    forge.merge(pull);
    forge.api("PATCH", &format!("/pulls/{pull}"), json!({"body": format!("Closes #{issue}")}));
    forge.repo.survey().expect(
        &format!("issue:{issue}"),
        "debris",
        "a merge into develop does not",
    );
}

fn an_overtaken_comment_is_corrected(forge: &Forge) {
    let issue = forge.issue("Retry", "");
    forge.branch("work");
    let pull = forge.pull("work", "");
    let said = format!("The fix is pending in {}.", forge.reference(pull));
    let stale = format!("comment:{}", forge.comment(issue, &said));
    let fine = forge.issue("Other", "");
    forge.comment(fine, &format!("The idea came up in {}.", forge.reference(pull)));
    forge.api_as(
        &forge.colleague(),
        "POST",
        &format!("/issues/{fine}/comments"),
        json!({"body": said}),
    );
    let comments = || -> Vec<Value> {
        forge
            .repo
            .survey()
            .items()
            .iter()
            .filter(|item| item["kind"] == "comment")
            .cloned()
            .collect()
    };
    assert_eq!(comments(), Vec::<Value>::new());

    let merged = forge.merge(pull);
    let [item] = &comments()[..] else { panic!("{:#?}", comments()) };
    assert_eq!((&item["id"], &item["evidence"]), (&json!(stale), &json!("inferred")));
    forge.apply(&stale).ok().says("Update:");
    let corrected = &forge.view(issue).2[1];
    assert!(
        corrected.starts_with(&said) && corrected.contains(&format!("merged as {merged}")),
        "{corrected}"
    );
    assert_eq!(comments(), Vec::<Value>::new());
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(forge.view(issue).2[1], said);

    forge.repo.wrapup(&["discard", &stale, "--yes"]).ok();
    assert_eq!(comments(), Vec::<Value>::new());
}

#[test]
fn undo_finds_its_update_in_a_comment_that_a_browser_has_saved() {
    let Some(forge) = Forge::new(Kind::Gitea) else { return };
    let issue = forge.issue("Retry", "");
    forge.branch("work");
    let pull = forge.pull("work", "");
    let said = format!("Pending in #{pull}.");
    let comment = forge.comment(issue, &said);
    forge.merge(pull);
    forge.apply(&format!("comment:{comment}")).ok();

    let edited = format!("{}\n\nThanks!", forge.view(issue).2[1]).replace('\n', "\r\n");
    forge.api("PATCH", &format!("/issues/comments/{comment}"), json!({"body": edited}));
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(forge.view(issue).2[1], format!("{said}\r\n\r\nThanks!"));
}

fn a_ticket_that_live_work_refers_to_stays_open(forge: &Forge) {
    let issue = forge.issue("A large job", "");
    forge.landed("first", &format!("Part of #{issue}"));
    forge.branch("second");
    let second = forge.pull("second", &format!("Part of #{issue}"));
    let survey = forge.repo.survey();
    assert_eq!(
        survey.expect(&format!("issue:{issue}"), "in-flight", &forge.reference(second))["action"],
        Value::Null
    );
}

fn the_repository_decides_how_its_tracker_is_written(forge: &Forge) {
    let issue = forge.issue("Retry", "");
    let (_, merged) = forge.landed("work", &format!("For #{issue} and PAY-17"));
    let id = format!("issue:{issue}");

    forge.repo.git(&["config", "wrapup.ticketsCloseOnMerge", "true"]);
    let survey = forge.repo.survey();
    assert_eq!(survey.expect(&id, "in-flight", "ticketsCloseOnMerge")["action"], Value::Null);
    forge.apply(&id).exits(1);
    assert_eq!(forge.view(issue).0, "open");

    forge.repo.git(&["config", "--unset", "wrapup.ticketsCloseOnMerge"]);
    forge.repo.write("docs/agents/issue-tracker.md", "# Issue tracker: Jira\n");
    let survey = forge.repo.survey();
    assert_eq!(survey.find(&id), None);
    let item = survey.expect("issue:PAY-17", "unverified", "docs/agents/issue-tracker.md");
    assert!(item["reason"].as_str().unwrap().contains(&format!("Landed in {merged}")), "{item}");
    assert_eq!(item["action"], Value::Null);
    assert!(survey.unchecked("issues").unwrap().contains("Jira"));
    forge.repo.wrapup(&["discard", "issue:PAY-17", "--yes"]).ok();
    assert_eq!(forge.repo.survey().find("issue:PAY-17"), None);
}

#[test]
fn tracker_text_cannot_drive_the_terminal() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let issue = forge.issue("\x1b]0;owned\x07\x1b[2J\u{202e}Retry", "");
    forge.landed("work", &format!("For #{issue}"));
    let id = format!("issue:{issue}");
    for args in [&["survey"][..], &["explain", &id], &["apply", &id, "--yes"], &["log"]] {
        let run = forge.repo.wrapup(args).ok();
        assert!(
            !format!("{}{}", run.stdout, run.stderr).contains(['\x1b', '\x07', '\u{202e}']),
            "{run:?}"
        );
    }
}

#[test]
fn github_s_own_link_to_an_issue_counts() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let issue = forge.issue("Retry", "");
    let (pull, _) = forge.landed("work", "");
    forge.api("PATCH", &format!("/pulls/{pull}"), json!({"linked": [issue]}));
    let id = format!("issue:{issue}");
    assert_eq!(forge.repo.survey().expect(&id, "debris", "closes")["evidence"], "observed");

    forge.api("PATCH", &format!("/issues/{issue}"), json!({"state": "open"}));
    assert_eq!(forge.repo.survey().expect(&id, "in-flight", "reopened")["evidence"], "inferred");
}
