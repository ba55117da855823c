//! What a survey asks of a forge, counted at the mock.

use serde_json::{Value, json};

use crate::{
    forge::{Forge, Kind},
    servers::wait_until,
};

on!(github: GitHub, gitlab: GitLab => [the_number_of_issues_costs_nothing]);

#[test]
fn two_hundred_branches_cost_six_requests_in_three_round_trips() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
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
            "title": "Work", "body": format!("For #{}", n + 1), "base": "main", "sha": tip, "commits": [tip],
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
    assert!(requests <= 6 && round_trips <= 3, "{requests} requests in {round_trips} round trips");

    let count = |kind: &str, fits: fn(&Value) -> bool| {
        survey.items().iter().filter(|item| item["kind"] == kind && fits(item)).count()
    };
    assert_eq!(count("pr", |item| item["state"] == "landed"), 100);
    assert_eq!(count("pr", |item| item["waiting_on"].is_string()), 100);
    assert_eq!(count("issue", |item| item["state"] == "debris"), 100);
    assert_eq!(count("branch", |item| item["state"] == "debris"), 100);
    // The search for links has a rate limit, and the rest wait for the next survey.
    assert_eq!(count("remote-branch", |item| item["state"] == "debris"), 60);
    assert_eq!(count("remote-branch", |item| item["state"] == "unverified"), 40);
}

#[test]
fn each_clean_up_lets_the_next_survey_search_for_more_links() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    // Names of one word take the most room in a search. The newest, which come first, have to stay.
    let kept: Vec<_> = (10..30).map(|n| format!("kept{n}")).collect();
    let done: Vec<_> = (10..35).map(|n| format!("old{n}")).collect();
    for name in done.iter().chain(&kept) {
        forge.repo.commit("work.md", name, "Work");
        forge.repo.git(&["branch", name]);
    }
    forge.repo.sh("rm -r .git/logs/refs/heads; git push -qu origin --all");
    forge.arrange(json!({"protections": kept}));

    for (proposed, waiting) in [(20, 5), (5, 0)] {
        let survey = forge.repo.survey();
        let ids = |state: &str| -> Vec<&str> {
            let fits = |item: &&Value| item["kind"] == "remote-branch" && item["state"] == state;
            survey.items().iter().filter(fits).map(|item| item["id"].as_str().unwrap()).collect()
        };
        assert_eq!((ids("debris").len(), ids("unverified").len()), (proposed, waiting));
        assert_eq!(survey.unchecked("links to 5 remote branches").is_some(), waiting > 0);
        forge.repo.wrapup(&[&["apply", "--yes"], &ids("debris")[..]].concat()).ok();
    }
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
    forge.landed("work", &format!("For #{issue}"));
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
