//! Dropping unlanded work by age or by name, and bringing one item back.

use end_to_end::{
    Checkout,
    terminal::{ENTER, ESC, Terminal},
};

use crate::{SWEEP, UNDO, finished, landed, project};

/// Unlanded branches of 400, 100 and 2 days, and a stash of 200.
fn with_old_work() -> Checkout {
    let repo = project();
    for (name, days) in [("spike/a", 400), ("idea", 100), ("spike/b", 2)] {
        let script = format!(
            "git switch -qc {name} main; echo {days} > new; git add new; git commit -qm 'Try {name}'; git switch -q main"
        );
        repo.sh_hours_ago(days * 24, &script);
    }
    repo.sh_hours_ago(200 * 24, "echo edit >> file.txt; git stash -q -m 'half an idea'");
    repo
}

fn branches(repo: &Checkout) -> String {
    repo.git(&["branch", "--format=%(refname:short)"]).replace('\n', " ")
}

#[test]
fn an_age_takes_what_is_older_shows_it_oldest_first_and_can_be_undone() {
    let repo = with_old_work();
    landed(&repo, "done");
    let plan = repo.wrapup(&["discard", "--older-than", "90d"]).exits(1).says("add --yes").stdout;
    let places = ["not pushed · 13mo · Try spike/a", "half an idea", "Try idea"]
        .map(|it| plan.find(it).expect(&plan));
    assert!(places.is_sorted() && !plan.contains("spike/b"), "{plan}");

    repo.wrapup(&["discard", "--older-than", "90d", "--yes"]).ok().says("(On main: half an idea)");
    assert_eq!(
        (branches(&repo), repo.git(&["stash", "list"])),
        ("done main spike/b".into(), "".into())
    );
    repo.sh(crate::PURGE);
    repo.wrapup(UNDO).ok();
    assert_eq!(branches(&repo), "done idea main spike/a spike/b");
    assert!(repo.git(&["stash", "list"]).contains("half an idea"));
}

#[test]
fn a_glob_takes_what_it_names_and_with_an_age_what_fits_both() {
    let repo = with_old_work();
    repo.wrapup(&["discard", "spike/*", "--older-than", "6mo", "--yes"]).ok();
    assert_eq!(branches(&repo), "idea main spike/b");
    repo.wrapup(&["discard", "*", "--yes"]).ok();
    assert_eq!((branches(&repo), repo.git(&["stash", "list"]).lines().count()), ("main".into(), 1));
    repo.wrapup(&["discard", "none/*", "--yes"]).ok().says("Nothing to clean up.");
    repo.wrapup(&["discard", "--older-than", "3m"]).exits(2).says("`mo` for months");
    repo.wrapup(&["discard", "[a"]).exits(1).says("`*` stands for");
    repo.wrapup(&["discard", "idea", "--older-than", "1y"]).exits(1).says("idea is not one");
    repo.wrapup(&["discard", "--yes"]).exits(1).says("nothing is named");
}

#[test]
fn what_is_held_is_left_and_named() {
    let repo = with_old_work();
    for name in ["dirty", "locked", "parked", "clean", "here"] {
        repo.branch(&format!("wip/{name}"), name, name);
    }
    repo.worktree("dirty", "wip/dirty").write("notes.txt", "only here");
    repo.worktree("locked", "wip/locked").sh("git worktree lock .");
    let clean = repo.worktree("clean", "wip/clean");
    repo.wrapup(&["park", "Later", "--next", "fix a.rs", "--item", "branch:wip/parked"]).ok();
    repo.git(&["switch", "-q", "wip/here"]);
    repo.wrapup(&["discard", "wip/*", "--yes"])
        .ok()
        .says("Kept, because something still needs it")
        .says("notes.txt");
    assert_eq!(
        branches(&repo),
        "idea main spike/a spike/b wip/dirty wip/here wip/locked wip/parked"
    );
    assert!(!clean.path.exists());
}

#[test]
fn the_review_lists_the_oldest_first_and_nothing_starts_ticked() {
    let repo = with_old_work();
    let before = branches(&repo);
    let review = || Terminal::run(&repo, &["discard"]);
    assert!(!review().drawn(|screen| screen.contains("> [ ] spike/a")).contains("[x]"));
    review().at("Enter leaves all", ENTER).ends(0);
    review().at("Enter leaves all", "a").at("Enter drops 4", ESC).ends(1);
    assert_eq!(branches(&repo), before);
    assert!(review().at("Enter leaves all", " \r").ends(0).contains("Deleted branch spike/a"));
    assert_eq!(branches(&repo), "idea main spike/b");
}

#[test]
fn one_item_comes_back_with_what_it_needs_and_the_rest_stays_kept() {
    let (repo, tree) = finished();
    tree.write(".env", "kept");
    landed(&repo, "one");
    landed(&repo, "two");
    repo.wrapup(SWEEP).ok();
    landed(&repo, "later");
    repo.wrapup(SWEEP).ok();

    repo.wrapup(&["undo", "--item", "one", "--yes"]).ok().says("Restored branch one");
    assert_eq!(branches(&repo), "main one");
    repo.wrapup(&["undo", "--item", "../tree", "--yes"]).ok();
    assert_eq!((branches(&repo), tree.read(".env")), ("main one work".into(), "kept".into()));
    repo.wrapup(&["undo", "--item", "one", "--yes"]).exits(1).says("is called one");
    repo.wrapup(&["undo", "2", "--item", "two", "--yes"]).exits(1).says("is called two");
    repo.sh(crate::PURGE);
    repo.wrapup(&["undo", "1", "--yes"]).ok();
    assert_eq!(branches(&repo), "main one two work");
    repo.wrapup(&["undo", "1", "--yes"]).exits(1).says("holds nothing");
}

#[test]
fn undo_does_not_make_an_old_branch_look_new() {
    let repo = end_to_end::Sandbox::new().repo("project");
    repo.sh_hours_ago(
        9_000,
        "git branch unused; git switch -qc old; echo old > old; git add .; git commit -qm Old; git switch -q main",
    );
    for _ in 0..2 {
        repo.wrapup(&["discard", "--older-than", "6mo", "--yes"]).ok();
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert!(!repo.has_branch("old") && !repo.has_branch("unused"));
        repo.wrapup(&["undo", "--item", "old", "--item", "unused", "--yes"]).ok();
        repo.survey().expect("branch:unused", "debris", "no commits of its own");
    }
}
