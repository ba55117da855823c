//! Pull requests, checks and releases.

use end_to_end::agent_rows::{AgentRows, Maker, Use};
use serde_json::json;

use crate::{
    forge::{Forge, Kind},
    servers::wait_until,
};

on!(gitea: Gitea, github: GitHub, gitlab: GitLab => [
    a_squash_from_a_scratch_worktree_has_landed,
    an_open_pull_request_says_on_whom_it_waits,
    a_merged_pull_request_proves_what_content_cannot,
    a_name_alone_proves_nothing,
    a_commit_pushed_after_the_merge_has_not_landed,
    a_commit_picked_from_a_pull_request_does_not_land_the_rest,
    a_revert_outranks_the_merge,
    a_merge_into_another_branch_has_not_landed,
    the_base_of_a_pull_request_is_its_target,
    a_protected_base_is_a_target_whatever_its_name,
    a_contributor_s_pull_request_is_found_by_commit,
    a_fork_s_pull_requests_are_upstream,
    checks_and_releases_follow_the_merge,
    what_a_session_published_is_known_from_its_transcript,
]);

fn a_squash_from_a_scratch_worktree_has_landed(forge: &Forge) {
    forge.repo.git(&["branch", "fix/retry"]);
    let scratch = forge.repo.worktree("scratch", "fix/retry");
    scratch.commit("retry.rs", "one\n", "Retry");
    scratch.commit("retry.rs", "two\n", "Retry twice");
    scratch.git(&["push", "-qu", "origin", "fix/retry"]);
    let pull = forge.pull("fix/retry", "");
    let merged = forge.merge(pull);

    let survey = forge.repo.survey();
    let item = survey.expect(&format!("pr:{pull}"), "landed", &merged[..7]);
    assert_eq!((&item["evidence"], &item["landed_as"]), (&json!("observed"), &json!(merged)));
    for id in [&scratch.id("worktree"), "branch:fix/retry", "remote-branch:origin/fix/retry"] {
        survey.expect(id, "debris", "");
    }
    assert_eq!(survey.unchecked("pull requests"), None);

    forge.repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    forge.apply("remote-branch:origin/fix/retry").ok();
    assert!(!scratch.path.exists() && !forge.repo.has_branch("fix/retry"));
    assert_eq!(forge.repo.git(&["ls-remote", "--heads", "origin", "fix/retry"]), "");
    forge.repo.survey().expect(&format!("pr:{pull}"), "landed", "");
}

fn an_open_pull_request_says_on_whom_it_waits(forge: &Forge) {
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    forge.settle(pull, &tip);
    let waits = |on: &str, because: &str| {
        let survey = forge.repo.survey();
        assert_eq!(survey.expect(&format!("pr:{pull}"), "in-flight", because)["waiting_on"], on);
        assert_eq!(
            survey.expect("branch:work", "in-flight", &forge.reference(pull))["waiting_on"],
            on
        );
    };
    waits("you", "ready to merge");
    forge.status(&tip, "lint", "success");
    forge.status(&tip, "unit", "pending");
    waits("the check unit", "running");
    let reviewer = forge.colleague();
    forge.api(
        "POST",
        &format!("/pulls/{pull}/requested_reviewers"),
        json!({"reviewers": [reviewer.name]}),
    );
    waits(&reviewer.name, "review");
    forge.status(&tip, "unit", "failure");
    waits("you", "unit failed");
    forge.status(&tip, "unit", "success");
    let review = json!({"event": "REQUEST_CHANGES", "body": "No"});
    forge.api_as(&reviewer, "POST", &format!("/pulls/{pull}/reviews"), review);
    waits("you", &format!("{} asked for changes", reviewer.name));

    forge.branch("sketch");
    let draft = forge.pull_as(&forge.me, "sketch", "main", "WIP: a sketch", "");
    forge.repo.git(&["branch", "-D", "sketch"]);
    forge.repo.git(&["switch", "-q", "work"]);
    forge.repo.commit("more.md", "more\n", "Not pushed");
    let survey = forge.repo.survey();
    assert_eq!(survey.expect(&format!("pr:{draft}"), "in-flight", "draft")["waiting_on"], "you");
    survey.expect("branch:work", "in-flight", &forge.reference(pull));
}

#[test]
fn conflicts_queues_and_rules_are_named() {
    for forge in [Kind::GitHub, Kind::GitLab].into_iter().filter_map(Forge::new) {
        forge.branch("work");
        let pull = forge.pull("work", "");
        for (field, on, because) in [
            ("needsApproval", "a reviewer", "approval"),
            ("behind", "you", "behind"),
            ("conflict", "you", "conflicts"),
            ("queued", "the merge queue", "queue"),
        ] {
            forge.api("PATCH", &format!("/pulls/{pull}"), json!({field: true}));
            assert_eq!(
                forge.repo.survey().expect(&format!("pr:{pull}"), "in-flight", because)["waiting_on"],
                on
            );
        }
    }
}

#[test]
fn gitea_s_conflicts_and_rules_are_named() {
    let Some(forge) = Forge::new(Kind::Gitea) else { return };
    let rule = json!({"rule_name": "main", "required_approvals": 1, "enable_push": true});
    forge.api("POST", "/branch_protections", rule);
    let tip = forge.branch("work");
    let pull = forge.pull("work", "");
    forge.settle(pull, &tip);
    let id = format!("pr:{pull}");
    assert_eq!(
        forge.repo.survey().expect(&id, "in-flight", "approval")["waiting_on"],
        "a reviewer"
    );

    forge.repo.commit("work.md", "something else\n", "Clash");
    forge.repo.git(&["push", "-q"]);
    wait_until("Gitea has seen the push", || {
        forge.api("GET", &format!("/pulls/{pull}"), json!(null))["mergeable"] == false
    });
    assert_eq!(forge.repo.survey().expect(&id, "in-flight", "conflicts")["waiting_on"], "you");
}

#[test]
fn gitea_s_pull_requests_are_found_past_the_pages_that_are_listed() {
    let Some(forge) = Forge::new(Kind::Gitea) else { return };
    let (old, _) = forge.landed("fix/old", "");
    let tip = forge.branch("work");
    for _ in 0..21 {
        let refused = forge.pull("work", "");
        forge.api("PATCH", &format!("/pulls/{refused}"), json!({"state": "closed"}));
    }
    let open = forge.pull("work", "");
    forge.settle(open, &tip);
    // Whichever way they are sorted, one of the two is on a later page.
    for n in 0..12 {
        forge.status(&tip, &format!("job-{n:02}"), if n % 11 == 0 { "failure" } else { "success" });
    }
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{old}"), "landed", "");
    let item = survey.expect(&format!("pr:{open}"), "in-flight", "job-00");
    assert!(item["reason"].to_string().contains("job-11"), "{item}");
}

/// A pull request that grew past the local tip, by a commit that rewrote the branch's only file.
fn grown(forge: &Forge, name: &str) -> (u64, String) {
    forge.branch(name);
    let pull = forge.pull(name, "");
    let elsewhere = forge.repo.sandbox.at(format!("clone-of-{name}"));
    forge.repo.git(&[
        "clone",
        "-qb",
        name,
        &format!("{}.git", forge.url()),
        elsewhere.path.to_str().unwrap(),
    ]);
    let head =
        elsewhere.commit(&format!("{name}.md"), "rewritten in review\n", "Apply suggestions");
    elsewhere.git(&["push", "-q"]);
    forge.settle(pull, &head);
    let merged = forge.merge(pull);
    elsewhere.git(&["push", "-qd", "origin", name]);
    (pull, merged)
}

fn a_merged_pull_request_proves_what_content_cannot(forge: &Forge) {
    let (pull, merged) = grown(forge, "work");
    let survey = forge.repo.survey();
    assert_eq!(survey.expect("branch:work", "debris", &forge.reference(pull))["landed_as"], merged);
    forge.repo.survey_with(&["--offline"]).expect("branch:work", "in-flight", "");
    forge.repo.wrapup(&["explain", "branch:work"]).ok().says(&merged[..7]);
    forge.apply("branch:work").ok();
    assert!(!forge.repo.has_branch("work"));
}

fn a_name_alone_proves_nothing(forge: &Forge) {
    let (reused, _) = forge.landed("reused", "");
    forge.repo.git(&["branch", "-D", "reused"]);
    forge.repo.branch("reused", "other.md", "other work\n");
    forge.landed("continued", "");
    forge.repo.git(&["switch", "-q", "continued"]);
    forge.repo.commit("later.md", "later\n", "After the merge");
    forge.repo.git(&["switch", "-q", "main"]);
    forge.branch("refused");
    let refused = forge.pull("refused", "");
    forge.api("PATCH", &format!("/pulls/{refused}"), json!({"state": "closed"}));
    forge.repo.git(&["push", "-qd", "origin", "refused"]);

    let survey = forge.repo.survey();
    let reason = survey.expect("branch:reused", "in-flight", "")["reason"].as_str().unwrap();
    assert!(!reason.contains(&forge.reference(reused)), "{reason}");
    survey.expect("branch:continued", "in-flight", "");
    survey.expect("branch:refused", "in-flight", "closed unmerged");
}

fn a_commit_pushed_after_the_merge_has_not_landed(forge: &Forge) {
    let contributor = forge.contributor();
    let push = || forge.push_to_fork(&contributor, "review:gift");
    forge.repo.branch("review", "gift.md", "gift\n");
    push();
    let pull =
        forge.pull_as(&contributor, &format!("{}:gift", contributor.name), "main", "A gift", "");
    // This has the pull request asked for by number, for which Gitea gives the branch's present tip.
    let comment =
        forge.comment(forge.issue("Wanted", ""), &format!("Pending in {}", forge.reference(pull)));
    forge.merge(pull);
    forge.repo.worktree("review", "review").commit("later.md", "later\n", "After the merge");
    push();
    let survey = forge.repo.survey();
    survey.expect(&format!("comment:{comment}"), "debris", "merged");
    assert!(survey.expect("branch:review", "in-flight", "")["landed_as"].is_null());
}

fn a_commit_picked_from_a_pull_request_does_not_land_the_rest(forge: &Forge) {
    forge.branch("parent");
    let first = forge.branch("child");
    forge.repo.git(&["switch", "-q", "child"]);
    forge.repo.commit("second.md", "second\n", "Second");
    forge.repo.sh("git push -q; git reset -q --hard HEAD~; git switch -q main");
    forge.merge(forge.pull_as(&forge.me, "child", "parent", "Child", ""));
    forge.repo.sh(&format!("git cherry-pick -x {first}; git push -q"));
    forge.repo.survey().expect("remote-branch:origin/child", "in-flight", "");
}

fn a_revert_outranks_the_merge(forge: &Forge) {
    let issue = forge.issue("Wanted", "");
    let merges = [forge.landed("plain", &format!("For #{issue}")).1, grown(forge, "work").1];
    forge.repo.git(&["pull", "-q"]);
    forge.repo.git(&["revert", "--no-edit", &merges[0], &merges[1]]);
    forge.repo.git(&["push", "-q"]);

    let survey = forge.repo.survey();
    survey.expect("branch:plain", "in-flight", "reverted");
    survey.expect("branch:work", "in-flight", "reverted");
    assert_eq!(survey.find(&format!("issue:{issue}")), None);
}

fn a_merge_into_another_branch_has_not_landed(forge: &Forge) {
    let issue = forge.issue("Wanted", "");
    forge.branch("parent");
    forge.branch("child");
    let pull = forge.pull_as(&forge.me, "child", "parent", "Child", &format!("For #{issue}"));
    forge.merge(pull);
    let survey = forge.repo.survey();
    survey.expect("branch:child", "in-flight", "");
    survey.expect(&format!("pr:{pull}"), "in-flight", "merged into parent");
    assert_eq!(survey.find(&format!("issue:{issue}")), None);

    forge.merge(forge.pull("parent", ""));
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{pull}"), "landed", "");
    survey.expect(&format!("issue:{issue}"), "in-flight", "only mentions");
}

fn the_base_of_a_pull_request_is_its_target(forge: &Forge) {
    let issue = forge.issue("Wanted", "");
    forge.branch("develop");
    forge.branch("work");
    let pull = forge.pull_as(&forge.me, "work", "develop", "Work", &format!("Closes #{issue}"));
    forge.merge(pull);
    let survey = forge.repo.survey();
    survey.expect("branch:work", "debris", "as it is the base of");
    survey.expect(&format!("pr:{pull}"), "landed", "merged into develop");
    for id in ["branch:work", &format!("pr:{pull}")] {
        assert_eq!(survey.item(id)["landed_in"], "origin/develop");
        assert!(survey.item(id)["reason"].as_str().unwrap().contains("not yet in origin/main"));
    }
    // Gitea closes the issue itself, on a merge into any branch.
    if forge.view(issue).0 == "open" {
        survey.expect(&format!("issue:{issue}"), "debris", "not yet in origin/main");
    }
}

fn a_protected_base_is_a_target_whatever_its_name(forge: &Forge) {
    forge.branch("customer");
    forge.branch("work");
    forge.merge(forge.pull_as(&forge.me, "work", "customer", "Work", ""));
    forge.api("POST", "/branch_protections", json!({"rule_name": "customer"}));
    let survey = forge.repo.survey();
    assert_eq!(survey.expect("branch:work", "debris", "")["landed_in"], "origin/customer");
    survey.held("branch:customer", "mark:long-lived");
}

fn a_contributor_s_pull_request_is_found_by_commit(forge: &Forge) {
    let contributor = forge.contributor();
    let tip = forge.repo.branch("review-this", "gift.md", "gift\n");
    forge.push_to_fork(&contributor, "review-this:patch-1");
    let pull =
        forge.pull_as(&contributor, &format!("{}:patch-1", contributor.name), "main", "A gift", "");
    forge.status(&tip, "unit", "failure");

    let id = format!("pr:{pull}");
    assert_eq!(forge.repo.survey().item(&id)["waiting_on"], contributor.name);
    forge.merge(pull);
    let survey = forge.repo.survey();
    survey.expect(&id, "landed", "");
    survey.expect("branch:review-this", "debris", "");
}

fn a_fork_s_pull_requests_are_upstream(forge: &Forge) {
    let me = forge.contributor();
    forge.sign_in(&me);
    forge.repo.git(&["remote", "set-url", "origin", &format!("{}.git", forge.url_of(&me))]);
    let tip = forge.branch("gift");
    assert!(forge.repo.survey().unchecked("pull requests").unwrap().contains("upstream"));

    forge.repo.git(&["remote", "add", "upstream", &format!("{}.git", forge.url())]);
    let pull = forge.pull_as(&me, &format!("{}:gift", me.name), "main", "A gift", "");
    forge.settle(pull, &tip);
    assert_eq!(forge.repo.survey().item(&format!("pr:{pull}"))["waiting_on"], "a maintainer");
    forge.merge(pull);
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{pull}"), "landed", "");
    survey.expect("remote-branch:origin/gift", "debris", "");
}

fn checks_and_releases_follow_the_merge(forge: &Forge) {
    let (pull, merged) = forge.landed("work", "");
    forge.status(&merged, "deploy", "pending");
    assert_eq!(
        forge.repo.survey().expect("ci:main", "in-flight", "running")["waiting_on"],
        "the check deploy"
    );
    forge.status(&merged, "deploy", "failure");
    assert_eq!(
        forge.repo.survey().expect("ci:main", "in-flight", "deploy failed")["waiting_on"],
        "you"
    );
    forge.status(&merged, "deploy", "success");

    forge.repo.git(&["tag", "private", &merged]);
    forge.tag("v1", &merged);
    let survey = forge.repo.survey();
    survey.expect("ci:main", "landed", "passed");
    survey.expect("release:v1", "in-flight", "no release");
    assert_eq!(survey.find("release:private"), None);

    forge.api("POST", "/releases", json!({"tag_name": "v1", "name": "One"}));
    forge.tag("v2", &merged);
    forge.api("POST", "/releases", json!({"tag_name": "v2", "name": "Two", "draft": true}));
    let survey = forge.repo.survey();
    survey.expect(&format!("pr:{pull}"), "landed", "released in v1");
    survey.expect("release:v2", "in-flight", "draft");
    survey.expect("release:v1", "landed", "published");
}

fn what_a_session_published_is_known_from_its_transcript(forge: &Forge) {
    let [own, theirs] = ["own", "theirs"].map(|name| {
        forge.branch(name);
        forge.pull(name, "")
    });
    let issue = forge.issue("Retry", "");
    let comment = forge.comment(issue, "Looked into it.");
    let (path, anchor) = if forge.kind == Kind::GitLab {
        ("-/merge_requests", "note_")
    } else {
        ("pull", "issuecomment-")
    };
    let printed = format!("{0}/{path}/{own}\n{0}/issues/{issue}#{anchor}{comment}", forge.url());
    let now = jiff::Timestamp::now();
    let mut rows =
        AgentRows::begin(Maker::Codex, &forge.repo.sandbox.path("home"), &forge.repo.path, now);
    let call = rows.call(&Use::Shell("gh pr create && gh issue comment"), &printed, now, now);
    rows.add(&call);
    let survey = forge.repo.survey();
    assert_eq!(survey.expect(&format!("pr:{own}"), "in-flight", "")["session"]["id"], rows.id);
    assert_eq!(
        survey.expect(&format!("comment:{comment}"), "landed", "Looked into")["session"]["id"],
        rows.id
    );
    assert!(survey.item(&format!("pr:{theirs}"))["session"].is_null());
}
