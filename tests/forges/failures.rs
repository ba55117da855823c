//! A forge that fails costs only its own items, and a write that fails is never made twice.

use serde_json::{Value, json};

use crate::forge::{Forge, Kind};

on!(github: GitHub, gitlab: GitLab => [
    the_local_survey_outlives_any_failure,
    a_partial_answer_is_used_and_named,
    a_failed_search_leaves_the_remote_branch_alone,
    answers_are_read_past_their_first_page,
    a_write_whose_reply_is_lost_is_made_once,
    a_write_that_fails_halfway_is_finished_by_the_next,
    a_write_that_is_killed_is_undone,
]);

fn the_local_survey_outlives_any_failure(forge: &Forge) {
    forge.landed("work", "");
    let limited =
        json!({"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]});
    for (fault, why) in [
        (json!({"status": 401, "body": {"message": "Bad credentials"}}), "rejected the token"),
        (json!({"status": 403, "body": {"message": "Forbidden"}}), "needs the scope"),
        (json!({"status": 403, "headers": {"x-ratelimit-remaining": "0"}}), "rate limit"),
        (json!({"status": 429, "headers": {"retry-after": "42"}}), "in 42 s"),
        (json!({"status": 500}), "500"),
        (json!({"status": 502, "raw": "<html>Bad gateway</html>"}), "502"),
        (json!({"raw": "<html>Sign in</html>"}), "JSON"),
        (json!({"body": {}}), "lacks"),
        (json!({"body": limited}), "rate limit"),
        (json!({"hang": true}), "within 1 s"),
    ] {
        if fault["hang"] == true {
            forge.repo.git(&["config", "wrapup.forgeTimeout", "1"]);
        }
        forge.arrange(json!({"faults": [fault]}));
        let survey = forge.repo.survey();
        assert!(
            survey.unchecked("pull requests").is_some_and(|it| it.contains(why)),
            "{fault}: {:#}",
            survey.0
        );
        survey.expect("branch:work", "debris", "");
        survey.held("branch:work", "unchecked:forge");
        assert_eq!(
            survey.expect("remote-branch:origin/work", "unverified", "not checked")["action"],
            Value::Null
        );
    }
}

fn a_partial_answer_is_used_and_named(forge: &Forge) {
    let (merged, _) = forge.landed("done", "");
    let tip = forge.branch("work");
    let open = forge.pull("work", "");
    forge.status(&tip, "unit", "failure");
    forge.arrange(json!({"brokenFields": ["statusCheckRollup", "headPipeline"]}));

    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{merged}"), "landed", "");
    survey.expect("remote-branch:origin/done", "debris", "");
    assert_eq!(
        survey.expect(&format!("pr:{open}"), "in-flight", "not checked")["waiting_on"],
        Value::Null
    );
    assert!(survey.unchecked("checks").unwrap().contains("not accessible"));
}

fn a_failed_search_leaves_the_remote_branch_alone(forge: &Forge) {
    let (pull, _) = forge.landed("work", "");
    forge.arrange(
        json!({"brokenFields": ["search"], "faults": [{"on": "/search?", "status": 503}]}),
    );
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{pull}"), "landed", "");
    survey.expect("remote-branch:origin/work", "unverified", "not checked");
    assert!(survey.unchecked("links").is_some());
    forge.apply("remote-branch:origin/work").exits(1);
}

fn answers_are_read_past_their_first_page(forge: &Forge) {
    forge.landed("done", "");
    let old = "2020-01-01T00:00:00Z";
    let link = forge.link("done", "/done.md");
    let comment = |n: u64| {
        let body = if n == 150 { &link } else { "More" };
        json!({"id": n, "on": 2, "author": "other", "body": body, "created": old, "updated": old})
    };
    forge.seed(vec![json!({"title": "Long", "updated": old, "comments": (1..=300).map(comment).collect::<Vec<_>>()})]);
    forge.seed(vec![json!({"title": "Linking", "updated": old, "body": link}); 120]);
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    for n in 0..=120 {
        forge.status(&tip, &format!("job-{n}"), if n == 120 { "failure" } else { "success" });
    }

    let survey = forge.repo.survey();
    survey.expect("links:done", "debris", "121 links");
    survey.expect(&format!("pr:{pull}"), "in-flight", "failed");
    forge.apply("links:done").ok();
    assert!(!forge.view(2).2[150].contains("/done/"));
}

/// A stale issue's number, and what a request to comment on it and one to close it hold.
fn stale(forge: &Forge) -> (u64, [&'static str; 2]) {
    let issue = forge.issue("Retry", "");
    forge.label(issue, "ready-for-agent");
    forge.landed("work", &format!("Closes #{issue}"));
    (
        issue,
        if forge.kind == Kind::GitHub {
            ["addComment", "closeIssue"]
        } else {
            ["\"body\":\"Landed", "state_event"]
        },
    )
}

fn a_write_whose_reply_is_lost_is_made_once(forge: &Forge) {
    let (issue, [comment, close]) = stale(forge);
    forge.repo.git(&["config", "wrapup.forgeTimeout", "10"]);
    let faults = json!([
        {"on": comment, "afterwards": true, "hang": true},
        {"on": close, "afterwards": true, "status": 502},
    ]);
    forge.arrange(json!({"faults": faults}));
    forge.apply(&format!("issue:{issue}")).ok();
    let (state, _, texts) = forge.view(issue);
    assert_eq!((&*state, texts.len()), ("closed", 2));
}

fn a_write_that_fails_halfway_is_finished_by_the_next(forge: &Forge) {
    let (issue, [_, close]) = stale(forge);
    forge.arrange(json!({"faults": [{"on": close, "times": 1, "status": 500}]}));
    forge.apply(&format!("issue:{issue}")).exits(1).says("500");
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(
        forge.view(issue),
        ("open".into(), vec!["ready-for-agent".into()], vec![String::new()])
    );

    forge.arrange(json!({"faults": [{"on": close, "times": 1, "status": 500}]}));
    forge.apply(&format!("issue:{issue}")).exits(1);
    forge.apply(&format!("issue:{issue}")).ok();
    let (state, labels, texts) = forge.view(issue);
    assert_eq!((&*state, labels.len(), texts.len()), ("closed", 0, 2));
}

fn a_write_that_is_killed_is_undone(forge: &Forge) {
    let (issue, _) = stale(forge);
    let before = forge.view(issue);
    let mut halfway = 0;
    for point in 1.. {
        let mut apply = forge.repo.wrapup_command(&["apply", &format!("issue:{issue}"), "--yes"]);
        let run = end_to_end::Run::of(apply.env("WRAPUP_FAULT", point.to_string()));
        let (state, _, texts) = forge.view(issue);
        halfway += usize::from(state == "open" && texts.len() == 2);
        forge.repo.wrapup(&["undo", "--yes"]);
        assert_eq!(forge.view(issue), before, "after {}", run.stderr);
        if run.code == Some(0) {
            break;
        }
        run.exits(137);
    }
    assert!(halfway > 0);
}

#[test]
fn a_forge_that_is_down_is_named() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("work", "");
    // Connected to, so that it stays this test's own, but with nothing listening.
    let held = std::net::TcpStream::connect(("127.0.0.1", forge.port)).unwrap();
    forge.repo.git(&[
        "config",
        "wrapup.forgeUrl",
        &format!("http://{}/o/r", held.local_addr().unwrap()),
    ]);
    let survey = forge.repo.survey();
    assert!(survey.unchecked("pull requests").unwrap().contains("cannot reach"));
    survey.expect("branch:work", "debris", "");
}

#[test]
fn a_wrong_setting_is_named() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("work", "");
    for (key, value) in [("forgeTimeout", "soon"), ("forgeUrl", "o/r"), ("forge", "hub")] {
        forge.repo.git(&["config", &format!("wrapup.{key}"), value]);
        let survey = forge.repo.survey();
        assert!(
            survey.unchecked("pull requests").unwrap().contains(&format!("wrapup.{key} ")),
            "{:#}",
            survey.0
        );
        survey.expect("remote-branch:origin/work", "unverified", "");
    }
    forge.repo.git(&["config", "wrapup.forge", "none"]);
    let survey = forge.repo.survey();
    survey.expect("remote-branch:origin/work", "debris", "");
    assert!(survey.unchecked("pull requests").is_none() && forge.requests().is_empty());
}
