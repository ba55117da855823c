//! `survey --brief`.

use end_to_end::{Checkout, Sandbox, Survey, agent_rows::Maker};

use crate::stage::Recorded;

/// With 300 branches from years ago, half of which have landed.
pub fn old_clone() -> Checkout {
    let repo = Sandbox::new().repo("app");
    repo.sh("export GIT_AUTHOR_DATE='2020-01-01 00:00' GIT_COMMITTER_DATE='2020-01-01 00:00'
        git switch -qc done && echo x > done.txt && git add . && git commit -qm Done && git switch -q main
        git merge -q --squash done && git commit -qm Landed && git push -q
        git switch -qc stale && echo x > stale.txt && git add . && git commit -qm Stale && git switch -q main
        for n in $(seq 149); do echo \"create refs/heads/done-$n done\"; echo \"create refs/heads/stale-$n stale\"; done | git update-ref --stdin");
    repo
}

#[test]
fn it_has_the_last_day_in_full_and_counts_the_rest() {
    let repo = old_clone();
    repo.branch("today", "today.txt", "x");
    repo.wrapup(&["note", "decision", "Keep sessions in SQLite. It needs no server."]).ok();
    let text = repo
        .wrapup(&["survey", "--brief"])
        .ok()
        .says("| Keep sessions in SQLite. It needs no server.");
    let text = text
        .says("park --item branch:today")
        .says("debris: 150 branches")
        .says("Not checked: findings")
        .never_says("stale-");
    assert!(text.stdout.len() < 2_000, "{}", text.stdout);
    let brief = Survey(repo.wrapup(&["survey", "--brief", "--json"]).ok().json());
    assert_eq!(brief.item("branch:today"), repo.survey().item("branch:today"));
    assert_eq!(
        (brief.items().len(), &brief.0["omitted"]["items"]["in-flight"]["branch"]),
        (2, &150.into())
    );
}

#[test]
fn it_stays_within_its_size_and_keeps_this_sessions_items_first() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("git branch own");
    repo.sh(&format!("for n in $(seq 200); do git branch {}-$n; done", "größe".repeat(20)));
    session.wrapup(&["note", "decision", &"Keep it all. ".repeat(4_000)]).ok();
    for flags in [&[][..], &["--json"], &["--all", "--close-if-done"]] {
        let run = session.wrapup(&[&["survey", "--brief"], flags].concat()).ok();
        let run = run.says("branch:own").says("decision:keep-it-all").says("findings");
        assert!((5_000..=8_000).contains(&run.stdout.len()), "{}", run.stdout.len());
    }
    session
        .wrapup(&["survey", "--brief"])
        .ok()
        .says("--dry-run")
        .says("did not fit")
        .never_says("| Keep");
}

#[test]
fn a_session_that_left_nothing_is_closed_by_its_survey() {
    let repo = old_clone();
    repo.branch("the-persons", "own.txt", "x");
    repo.sh("sleep 1");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    let survey = ["survey", "--all", "--brief", "--close-if-done"];
    session.wrapup(&["note", "finding", "--none"]).ok();
    session.wrapup(&survey).ok().says("Not checked: decisions").says("The session is still open.");
    session.wrapup(&["note", "decision", "--none"]).ok();
    session.ran("mkdir $TMPDIR/scratch");
    session.wrapup(&survey).ok().says("The session is still open.");
    session.ran("rmdir $TMPDIR/scratch");
    let closed = session.wrapup(&survey).ok().says("is closed").never_says("the-persons");
    assert!(closed.stdout.ends_with("\n/clear\n") && repo.has_branch("done"), "{}", closed.stdout);
}

#[test]
fn each_thread_of_one_checkout_is_parked_with_its_own_files() {
    let repo = Sandbox::new().repo("app");
    repo.write("docs/it's.md", "x");
    (0..12).for_each(|n| repo.write(format!("src/{n}.rs"), "x"));
    for (thread, files) in repo.survey().0["threads"]
        .as_array()
        .unwrap()
        .iter()
        .zip(["1 changed file", "12 changed files"])
    {
        let said =
            repo.sh(&format!("{} Work --next 'Read README.md'", thread["park"].as_str().unwrap()));
        assert!(
            said.contains(files.split(' ').next().unwrap()) && said.contains("Saved with it"),
            "{said}"
        );
    }
    assert_eq!(repo.survey().0["threads"], serde_json::json!([]));
    let records = repo.sh("grep -h '^files:' .git/wrapup/parked/*.md");
    assert!(
        records.lines().count() == 2
            && records.lines().all(|line| line.contains("docs/") != line.contains("src/"))
    );
    repo.wrapup(&["park", "Work", "--next", "x", "--item", &repo.id("changes"), "--file", "none"])
        .exits(1)
        .says("no uncommitted change in none");
}

#[test]
fn new_work_on_a_parked_branch_keeps_the_session_open() {
    let repo = Sandbox::new().repo("app");
    repo.branch("retry", "retry.rs", "x");
    repo.wrapup(&["park", "Retry", "--branch", "retry", "--next", "Finish retry.rs"]).ok();
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("git switch -q retry && git commit -q --allow-empty -m More && echo x > new.rs");
    for kind in ["decision", "finding"] {
        session.wrapup(&["note", kind, "--none"]).ok();
    }
    let survey = ["survey", "--brief", "--close-if-done"];
    session
        .wrapup(&survey)
        .ok()
        .says("parked in record:")
        .says("next: Finish retry.rs")
        .says("still open");
    session
        .wrapup(&["park", "Ask", "--no-work", "--next", "Email legal"])
        .ok()
        .never_says("Saved with it");
    session
        .wrapup(&["park", "--supersedes", "retry", "--next", "Test new.rs"])
        .ok()
        .says("1 changed file");
    session.wrapup(&survey).ok().says("is closed");
}

#[test]
fn a_file_that_the_session_only_moved_keeps_it_open() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("git mv README.md NOTES.md");
    for kind in ["decision", "finding"] {
        session.wrapup(&["note", kind, "--none"]).ok();
    }
    session.wrapup(&["survey", "--brief", "--close-if-done"]).ok().says("still open");
}
