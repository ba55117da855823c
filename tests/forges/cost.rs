//! What a survey asks of a forge, counted at the mock.

use serde_json::{Value, json};

use crate::{
    forge::{Forge, Kind},
    servers::wait_until,
};

on!(github: GitHub, gitlab: GitLab => [
    two_hundred_branches_get_every_fact_in_time,
    the_number_of_issues_costs_nothing,
]);

fn two_hundred_branches_get_every_fact_in_time(forge: &Forge) {
    // Of each four branches, two were squashed, one is under review, and one is someone else's
    // pull request, checked out under another name.
    let is_merged = |n: usize| n % 4 < 2;
    let start = forge.repo.rev("main");
    let commit = |branch: &str, n: usize, from: &str| {
        let message = format!("Work {n} on {branch}");
        format!(
            "commit refs/heads/{branch}\ncommitter Test <test@example.com> now\ndata {}\n{message}\n{from}\
             M 644 inline {n}.md\ndata 4\n{n:03}\n\n",
            message.len()
        )
    };
    let from = format!("from {start}\n");
    let mut stream = format!("reset refs/heads/main\n{from}\n");
    for n in 0..200 {
        stream += &commit(&format!("topic/{n:03}"), n, &from);
        if is_merged(n) {
            stream += &commit("main", n, "");
        }
    }
    forge.repo.write("../stream", stream);
    forge.repo.sh("git fast-import --quiet --date-format=now <../stream; git reset -q --hard; git push -qu origin --all");
    let tips = forge.repo.git(&["for-each-ref", "--format=%(objectname)", "refs/heads/topic"]);
    let squashes = forge.repo.git(&["rev-list", "--reverse", &format!("{start}..main")]);
    let mut squashes = squashes.lines();
    forge.seed(vec![json!({"title": "Wanted"}); 200]);
    let pull = |(n, tip): (usize, &str)| {
        json!({
            "title": "Work", "body": format!("Closes #{}", n + 1), "base": "main", "sha": tip, "commits": [tip],
            "branch": if n % 4 == 3 { format!("patch-{n}") } else { format!("topic/{n:03}") },
            "author": if n % 4 == 3 { "other" } else { &forge.me.name },
            "state": if is_merged(n) { "merged" } else { "open" },
            "mergedAs": is_merged(n).then(|| squashes.next()),
        })
    };
    forge.seed(tips.lines().enumerate().map(pull).collect());

    forge.arrange(json!({"countsRoundTrips": true}));
    let survey = forge.repo.survey();
    let (requests, round_trips) =
        (forge.requests().len(), forge.seen()["roundTrips"].as_u64().unwrap());
    println!("{requests} requests in {round_trips} round trips");
    // At 300 ms each, 33 round trips fit into the default time limit.
    let most = if forge.kind == Kind::GitHub { 60 } else { 30 };
    assert!(requests <= most && round_trips <= 16, "{requests} in {round_trips} round trips");

    let count = |kind: &str, fits: fn(&Value) -> bool| {
        survey.items().iter().filter(|item| item["kind"] == kind && fits(item)).count()
    };
    assert_eq!(count("pr", |item| item["state"] == "landed"), 100);
    assert_eq!(count("pr", |item| item["waiting_on"].is_string()), 100);
    assert_eq!(count("issue", |item| item["state"] == "debris"), 100);
    assert_eq!(count("branch", |item| item["state"] == "debris"), 100);
    assert_eq!(count("remote-branch", |item| item["state"] == "debris"), 100);

    forge.arrange(json!({"countsRoundTrips": false, "log": []}));
    forge.apply("remote-branch:origin/topic/004").ok();
    let asked = Value::from(forge.requests()).to_string();
    println!("{} requests to delete one", forge.requests().len());
    assert!(forge.requests().len() <= 16, "{asked}");
    assert_eq!(asked.matches("topic").count(), asked.matches("004").count(), "{asked}");
}

#[test]
fn what_one_survey_could_not_search_for_the_next_one_does() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    forge.repo.commit("work.md", "work", "Work");
    forge.repo.sh("for n in $(seq 10 51); do git branch old-$n; done");
    forge.repo.commit("work.md", "more", "More");
    forge.repo.sh("rm -r .git/logs/refs/heads; git push -qu origin --all");
    let proposed = || {
        let survey = forge.repo.survey();
        let is_proposed = |it: &&Value| it["kind"] == "remote-branch" && it["state"] == "debris";
        (survey.items().iter().filter(is_proposed).count(), survey.unchecked("links").is_some())
    };
    // One search finds the open pull requests, and each two more cover six names.
    for expected in [(18, true), (36, true), (42, false)] {
        forge.arrange(json!({"searchesLeft": 7}));
        assert_eq!(proposed(), expected);
    }

    // A deletion does not rest on an old search.
    forge.arrange(json!({"searchesLeft": 100}));
    forge.seed_old(&forge.link("old-12", "/work.md"));
    forge.apply("remote-branch:origin/old-12").exits(1).says("1 link");
    assert_eq!(proposed(), (41, false));
}

#[test]
fn the_forge_is_asked_while_git_fetches() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let (pull, _) = forge.landed("work", "");
    let (hooks, gate) = (forge.repo.sandbox.at("hooks"), forge.repo.sandbox.path("gate"));
    // The fetch cannot end until the mock has been asked.
    hooks.write(
        "wait",
        format!("until test -e {}; do sleep 0.1; done; exec \"$@\"", gate.display()),
    );
    let hook = format!("sh {}", hooks.path.join("wait").display());
    forge.repo.git(&["config", "--global", "uploadpack.packObjectsHook", &hook]);
    std::thread::scope(|scope| {
        let survey = scope.spawn(|| forge.repo.survey());
        wait_until("the mock is asked", || !forge.requests().is_empty());
        assert!(!survey.is_finished());
        std::fs::write(&gate, "").unwrap();
        let survey = survey.join().unwrap();
        survey.expect(&format!("pr:{pull}"), "landed", "");
        survey.expect("remote-branch:origin/work", "debris", "");
    });
}

fn the_number_of_issues_costs_nothing(forge: &Forge) {
    let issue = forge.issue("Retry", "");
    forge.landed("work", &format!("Closes #{issue}"));
    let cost_after_adding = |issues| {
        forge.seed(vec![json!({"title": "Other", "body": "Something else"}); issues]);
        forge.arrange(json!({"log": []}));
        forge.repo.survey().expect(&format!("issue:{issue}"), "debris", "");
        let requests = forge.requests();
        (
            requests.len(),
            requests.iter().map(|request| request["bytes"].as_u64().unwrap()).sum::<u64>(),
        )
    };
    let (small, large) = (cost_after_adding(499), cost_after_adding(49_500));
    println!("requests and bytes: {small:?} with 500 issues, {large:?} with 50,000");
    // The numbers have two more digits.
    assert!(large.0 == small.0 && large.1 <= small.1 * 102 / 100, "{small:?} and {large:?}");
}
