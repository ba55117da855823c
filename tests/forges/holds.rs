//! What keeps a landed branch.

use serde_json::{Value, json};

use crate::{
    forge::{Forge, Kind},
    servers::wait_until,
};

on!(gitea: Gitea, github: GitHub, gitlab: GitLab => [
    three_links_hold_a_branch_until_they_are_permalinks,
    a_link_to_lines_that_changed_keeps_its_lines,
    the_base_of_an_open_pull_request_is_kept,
    the_head_of_an_open_pull_request_is_kept,
    a_protected_branch_is_never_proposed,
    an_odd_name_stays_a_name,
    a_link_under_the_repository_s_former_name_holds,
    offline_no_remote_branch_is_proposed,
]);

#[track_caller]
pub fn expect_kept(forge: &Forge, branch: &str, because: &str) {
    let survey = forge.repo.survey();
    for id in [format!("branch:{branch}"), format!("remote-branch:origin/{branch}")] {
        let item = survey.item(&id);
        let is_kept =
            item["state"] != "debris" && item["action"].is_null() && item["landed_as"].is_string();
        assert!(is_kept && item["reason"].as_str().unwrap().contains(because), "{item:#}");
    }
}

fn three_links_hold_a_branch_until_they_are_permalinks(forge: &Forge) {
    let texts = |at: &str| {
        [
            format!("The [design]({}) says so.", forge.link(at, "/spike-cache.md#L2")),
            format!("Try {}, not {}.", forge.link(at, ""), forge.link("spike/cache-2", "")),
            format!("Notes: <{}>", forge.link(at, "/spike-cache.md")),
        ]
    };
    let before = texts("spike/cache");
    let issue = forge.issue("Cache", &before[0]);
    forge.comment(issue, &before[1]);
    let (pull, merged) = forge.landed("spike/cache", &before[2]);
    let now = || [forge.view(issue).2, forge.view(pull).2].concat();

    expect_kept(forge, "spike/cache", "3 links");
    forge.repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    forge.apply("remote-branch:origin/spike/cache").exits(1);
    assert!(forge.repo.has_branch("spike/cache") && now() == before);

    forge.apply("links:spike/cache").ok().says(&forge.link(&merged, "/spike-cache.md#L2"));
    assert_eq!(now(), texts(&merged));
    forge.repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(now(), before);

    forge.apply("links:spike/cache").ok();
    forge
        .repo
        .wrapup(&["apply", "branch:spike/cache", "remote-branch:origin/spike/cache", "--yes"])
        .ok();
    assert_eq!(forge.repo.git(&["ls-remote", "--heads", "origin", "spike/cache"]), "");
}

fn a_link_to_lines_that_changed_keeps_its_lines(forge: &Forge) {
    let lines = "a\nb\nc\nd\ne\nf\ng\nh\n";
    forge.repo.commit("list.md", lines, "List");
    forge.repo.git(&["push", "-q"]);
    let tip = forge.repo.branch("work", "list.md", &format!("{lines}last\n"));
    forge.repo.git(&["push", "-qu", "origin", "work"]);
    forge.repo.commit("list.md", &format!("first\n{lines}"), "Shift the lines");
    forge.repo.git(&["push", "-q"]);
    let issue = forge.issue("List", &forge.link("work", "/list.md#L9"));
    forge.merge(forge.pull("work", ""));

    forge.apply("links:work").ok();
    assert_eq!(forge.view(issue).2, [forge.link(&tip, "/list.md#L9")]);
}

fn the_base_of_an_open_pull_request_is_kept(forge: &Forge) {
    forge.landed("parent", "");
    forge.branch("child");
    let child = forge.pull_as(&forge.colleague(), "child", "parent", "Child", "");
    expect_kept(forge, "parent", &forge.reference(child));
    forge.api("PATCH", &format!("/pulls/{child}"), json!({"state": "closed"}));
    forge.repo.survey().expect("remote-branch:origin/parent", "debris", "");
}

fn the_head_of_an_open_pull_request_is_kept(forge: &Forge) {
    forge.branch("work");
    let pull = forge.pull("work", "");
    forge.repo.squash("work");
    expect_kept(forge, "work", &format!("{} is still open", forge.reference(pull)));
}

fn a_protected_branch_is_never_proposed(forge: &Forge) {
    forge.landed("staging-2", "");
    forge.api("POST", "/branch_protections", json!({"rule_name": "staging-2"}));
    expect_kept(forge, "staging-2", "protected");
}

fn an_odd_name_stays_a_name(forge: &Forge) {
    let name = "größe#1\"}$(x)";
    let (pull, merged) = forge.landed(name, "");
    let issue = forge.issue("Size", &forge.link("gr%C3%B6%C3%9Fe%231%22%7D%24%28x%29", ""));
    forge.repo.survey().expect(&format!("pr:{pull}"), "landed", "");
    forge.apply(&format!("links:{name}")).ok();
    assert_eq!(forge.view(issue).2, [forge.link(&merged, "")]);
}

fn a_link_under_the_repository_s_former_name_holds(forge: &Forge) {
    forge.landed("linked", "");
    forge.landed("free", "");
    let elsewhere = forge.link("free", "").replace("/project/", "/another/");
    forge.issue("Notes", &format!("{} and {elsewhere}", forge.link("linked", "/linked.md")));
    forge.repo.git(&["remote", "set-url", "origin", &format!("{}.git", forge.rename())]);
    expect_kept(forge, "linked", "1 link");
    forge.repo.survey().expect("remote-branch:origin/free", "debris", "");
}

fn offline_no_remote_branch_is_proposed(forge: &Forge) {
    forge.landed("work", "");
    forge.repo.git(&["fetch", "-q"]);
    let survey = forge.repo.survey_with(&["--offline"]);
    survey.expect("branch:work", "debris", "");
    assert_eq!(
        survey.expect("remote-branch:origin/work", "unverified", "not checked")["action"],
        Value::Null
    );
    assert!(survey.unchecked("pull requests").unwrap().contains("--offline"));
    assert!(forge.kind == Kind::Gitea || forge.requests().is_empty());
}

#[test]
fn a_link_that_search_has_yet_to_find_holds() {
    end_to_end::snapshot_output();
    for forge in [Kind::GitHub, Kind::GitLab].into_iter().filter_map(Forge::new) {
        forge.arrange(json!({"searchLags": true}));
        forge.landed("work", "");
        let issue = forge.issue("Work", "");
        let link = json!({"body": forge.link("work", "/work.md")});
        forge.api_as(&forge.colleague(), "POST", &format!("/issues/{issue}/comments"), link);
        expect_kept(&forge, "work", "1 link");
    }
}

#[test]
fn gitea_s_search_finds_a_link_that_newer_text_has_buried() {
    let Some(forge) = Forge::new(Kind::Gitea) else { return };
    forge.landed("fix/old-notes", "");
    let colleague = forge.colleague();
    let issue = forge.issue("Notes", "");
    let comment = |body: &str| {
        forge.api_as(
            &colleague,
            "POST",
            &format!("/issues/{issue}/comments"),
            json!({"body": body}),
        )
    };
    // Of the latest comments, the first two pages are read without a search.
    for _ in 0..20 {
        comment("More");
    }
    comment(&forge.link("fix/old-notes", "/fix-old-notes.md"));
    let compare = json!({"body": format!("{}/compare/main...fix/old-notes", forge.url())});
    forge.api_as(
        &colleague,
        "POST",
        &format!("/issues/{}/comments", forge.issue("Changes", "")),
        compare,
    );
    wait_until("the index has both links", || {
        let survey = forge.repo.survey();
        survey
            .find("links:fix/old-notes")
            .is_some_and(|item| item["reason"].to_string().contains("2 links"))
    });
}

#[test]
fn a_github_ruleset_protects_too() {
    end_to_end::snapshot_output();
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.landed("kept", "");
    forge.landed("signed", "");
    forge.arrange(json!({"rules": {"kept": ["DELETION"], "signed": ["REQUIRED_SIGNATURES"]}}));
    expect_kept(&forge, "kept", "protected");
    forge.repo.survey().expect("remote-branch:origin/signed", "debris", "");
}
