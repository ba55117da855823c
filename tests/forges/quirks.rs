//! Where GitHub and GitLab do not behave as one would guess. The mocks name the sources.

use serde_json::json;

use crate::{
    forge::{Forge, Kind},
    holds::expect_kept,
};

on!(github: GitHub, gitlab: GitLab => [
    every_form_of_link_in_an_old_issue_is_found,
    a_search_with_too_many_hits_is_narrowed,
    a_rerun_replaces_a_failure_and_a_cancelled_run_is_none,
    a_merge_that_is_not_yet_checked_is_not_ready,
    a_fork_s_branch_may_have_a_pull_request_in_its_parent,
]);

fn every_form_of_link_in_an_old_issue_is_found(forge: &Forge) {
    let long = format!("fix/{}end", "long-name-".repeat(9));
    let views = format!("{}{}", forge.url(), if forge.kind == Kind::GitLab { "/-" } else { "" });
    let links = [
        ("fix/whole", format!("See [this]({views}/blob/fix/whole/README.md).")),
        ("fix/escaped", format!("{views}/tree/fix%2Fescaped")),
        ("compared", format!("{views}/compare/main...compared")),
        ("base", format!("{views}/compare/base...main")),
        ("blamed", format!("{views}/blame/blamed/README.md")),
        ("packed", format!("{views}/archive/packed.zip")),
        (&long, format!("{views}/tree/{long}")),
    ];
    for (branch, link) in &links {
        forge.landed(branch, "");
        forge.seed_old(link);
    }
    forge.landed("free", "");
    let survey = forge.repo.survey();
    survey.expect("remote-branch:origin/free", "debris", "");
    for (branch, _) in links {
        let id = format!("remote-branch:origin/{branch}");
        survey.expect(&id, "landed", "1 link");
        forge.apply(&id).exits(1).says("1 link");
    }
}

fn a_search_with_too_many_hits_is_narrowed(forge: &Forge) {
    forge.landed("cache", "");
    forge.landed("free", "");
    let body = format!("The cache is free: {}", forge.link("main", "/README.md"));
    forge.seed(vec![json!({"title": "Other", "body": body}); 700]);
    forge.seed_old(&forge.link("cache", "/cache.md"));
    expect_kept(forge, "cache", "1 link");
    forge.repo.survey().expect("remote-branch:origin/free", "debris", "");
}

fn a_rerun_replaces_a_failure_and_a_cancelled_run_is_none(forge: &Forge) {
    let (_, merged) = forge.landed("done", "");
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    for commit in [&merged, &tip] {
        for (name, state) in [("test", "failure"), ("test", "success"), ("docs", "cancelled")] {
            forge.status(commit, name, state);
        }
    }
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{pull}"), "in-flight", "ready to merge");
    survey.expect("ci:main", "landed", "1 check passed");
}

fn a_merge_that_is_not_yet_checked_is_not_ready(forge: &Forge) {
    forge.branch("work");
    let pull = forge.pull("work", "");
    forge.api("PATCH", &format!("/pulls/{pull}"), json!({"unchecked": true}));
    let survey = forge.repo.survey();
    let item = survey.expect(&format!("pr:{pull}"), "in-flight", "has yet to work out");
    assert_eq!(item["waiting_on"], "the forge");
}

fn a_fork_s_branch_may_have_a_pull_request_in_its_parent(forge: &Forge) {
    forge.landed("work", "");
    forge.arrange(json!({"parent": "original/project"}));
    let survey = forge.repo.survey();
    survey.expect("remote-branch:origin/work", "unverified", "not checked");
    assert!(survey.unchecked("original/project").unwrap().contains("wrapup.remote"));
    forge.repo.git(&["config", "wrapup.remote", "origin"]);
    forge.repo.survey().expect("remote-branch:origin/work", "debris", "");
}

#[test]
fn github_s_search_is_given_a_renamed_repository_s_new_name() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("done", "");
    forge.branch("work");
    let pull = forge.pull("work", "");
    forge.repo.sh("git branch -qD work; git branch -qrD origin/work");
    let twin = json!({"title": "Importing ignores timezones", "author": "other"});
    let link = forge.link("done", "/done.md").replace("/project/", "/renamed/");
    forge.seed(vec![twin]);
    forge.seed_old(&link);
    forge.rename();
    expect_kept(&forge, "done", "1 link");
    forge.repo.survey().expect(&format!("pr:{pull}"), "in-flight", "");
    forge.repo.wrapup(&["note", "finding", "The importer ignores timezones"]).ok();
    forge
        .repo
        .wrapup(&["apply", "finding:the-importer-ignores-timezones", "-n"])
        .says("duplicate: #3");
}

#[test]
fn github_s_protection_is_seen_with_every_token() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("kept", "");
    forge.landed("free", "");
    forge.arrange(json!({"protections": ["kept"]}));
    let admin = &forge.me.token;
    for token in [admin, &format!("github_pat_{admin}"), &forge.colleague().token] {
        forge.repo.sandbox.set_env(forge.token_variable(), token);
        expect_kept(&forge, "kept", "protected");
        forge.repo.survey().expect("remote-branch:origin/free", "debris", "");
    }
}

#[test]
fn a_fine_grained_token_loses_only_the_checks() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("done", "");
    forge.seed_old(&forge.link("done", ""));
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    forge.status(&tip, "unit", "failure");
    forge.repo.sandbox.set_env(forge.token_variable(), format!("github_pat_{}", forge.me.token));
    forge.repo.survey().expect(&format!("pr:{pull}"), "in-flight", "not checked");
    forge.api("POST", &format!("/pulls/{pull}/requested_reviewers"), json!({"reviewers": ["ana"]}));
    let survey = forge.repo.survey();
    assert_eq!(survey.item(&format!("pr:{pull}"))["waiting_on"], "ana");
    let why = survey.unchecked("checks").unwrap();
    assert!(why.contains("fine-grained") && !why.contains("scope"), "{why}");
    expect_kept(&forge, "done", "1 link");
}

#[test]
fn a_job_of_the_same_name_in_another_workflow_is_no_rerun() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    for run in [
        json!({"context": "test", "state": "failure", "workflow": "Linux"}),
        json!({"context": "test", "state": "success", "workflow": "macOS"}),
        json!({"context": "test", "state": "success", "isStatus": true}),
    ] {
        forge.api("POST", &format!("/statuses/{tip}"), run);
    }
    forge.repo.survey().expect(&format!("pr:{pull}"), "in-flight", "test failed");
}

#[test]
fn a_query_that_is_too_much_for_github_is_halved() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let pulls = ["a-1", "b-1", "c-1", "d-1"].map(|name| forge.landed(name, "").0);
    for overload in ["502", "504", "timeout", "resources"] {
        forge.arrange(json!({"mostLookUps": 4, "overload": overload}));
        let survey = forge.repo.survey();
        assert_eq!(survey.unchecked("pull requests"), None);
        survey.expect(&format!("pr:{}", pulls[3]), "landed", "");
        survey.expect("remote-branch:origin/d-1", "debris", "");
    }
}

#[test]
fn a_gitlab_project_with_no_issues_is_checked_all_the_same() {
    let Some(forge) = Forge::new(Kind::GitLab) else { return };
    forge.landed("work", "");
    forge.arrange(json!({"issuesAreOff": true}));
    forge.repo.survey().expect("remote-branch:origin/work", "debris", "");
}

#[test]
fn gitlab_is_sent_no_edit_that_would_run_a_command() {
    let Some(forge) = Forge::new(Kind::GitLab) else { return };
    forge.landed("work", "");
    let body = format!("{}\n/close", forge.link("work", ""));
    let issue = forge.issue("Imported", &body);
    forge.apply("links:work").exits(1).says("/close");
    assert_eq!(forge.view(issue).2, [body]);
}
