//! The ritual, on a terminal. The tests named `never_…` are its promises.

use coda::anchor::QUESTION;
use end_to_end::{
    Checkout,
    terminal::{CTRL_C, DOWN, ENTER, ESC, Terminal},
};

use crate::{
    closing::{boundary_notes, summaries},
    surveying::{old_branch, parked_in_worktree},
    *,
};

pub const SURVEY: &str = "d decision";
pub const GROUPING: &str = "Enter accepts";
pub const NEXT: &str = "What is the next action?";
const STILL_LIVE: &str = "no longer live";
pub const SEND: &str = "Send any to origin";
pub const REFLECTION: &str = "write down about the session";

/// One landed branch, and one live thread on the branch that is checked out.
fn evening() -> Checkout {
    let repo = repo();
    repo.branch("docs/intro", "intro.md", "intro\n");
    repo.squash("docs/intro");
    repo.git(&["switch", "-qc", "fix/retry"]);
    repo.commit("src/retry.rs", "retry\n", "Wire up the budget");
    repo.write("tests/retry.rs", "test\n");
    repo
}

/// Runs the ritual on a repository with live work and no debris, as far as the grouping.
pub fn to_grouping(repo: &Checkout) -> Terminal {
    let mut terminal = Terminal::run(repo, &[]);
    terminal.at(SURVEY, ENTER);
    terminal
}

pub fn one_thread() -> Checkout {
    let repo = repo();
    repo.write("src/retry.rs", "retry\n");
    repo
}

pub fn line(text: &str) -> String {
    format!("{text}{ENTER}")
}

pub fn only_record(repo: &Checkout) -> String {
    let [path] = &open(repo, "path")[..] else { panic!("{:?}", open(repo, "name")) };
    repo.read(path)
}

#[test]
fn the_four_steps_come_in_order_and_end_with_the_two_lines() {
    let repo = evening();
    repo.sh("mkdir ~/.claude");
    let mut terminal = Terminal::run(&repo, &[]);
    terminal.at(SURVEY, ENTER).at(GROUPING, ENTER).at(NEXT, &line("make tests/retry.rs pass"));
    let said = terminal.at(SEND, ENTER).at(REFLECTION, &line("Smaller steps helped")).ends(0);

    let [name] = &open(&repo, "name")[..] else { panic!("{said}") };
    let places = ["1. Survey", "2. Park", "3. Summary", "4. Close"]
        .map(|step| said.find(step).expect(&said));
    assert!(places.is_sorted(), "{said}");
    let closing =
        format!("Next time:   git wrapup resume fix-retry\nIn an agent: /coda resume {name}");
    assert!(said.ends_with(&closing) && said.contains("Deleted branch docs/intro"), "{said}");
    assert!(!repo.has_branch("docs/intro"));
    assert!(
        only_record(&repo).contains("branch: fix/retry\n")
            && only_record(&repo).contains("Wire up the budget")
    );
    let landed = &repo.rev("main")[..7];
    let summary = format!(
        "- **Closed**: landed docs/intro ({landed}); parked {name}\n- **Reflection**: Smaller steps helped"
    );
    assert!(summaries(&repo)[0].ends_with(&summary), "{:?}", summaries(&repo));
}

#[test]
fn enter_alone_finishes_and_does_only_what_can_be_undone() {
    let repo = evening();
    repo.git(&["push", "-q", "origin", "docs/intro"]);
    repo.wrapup(&["park", "earlier", "--next", "fix a.rs", "--item", "issue:3"]).ok();
    let mut terminal = Terminal::run(&repo, &[]);
    for prompt in [SURVEY, GROUPING, NEXT, "Enter leaves it unparked", STILL_LIVE, REFLECTION] {
        terminal.at(prompt, ENTER);
    }
    assert!(terminal.ends(0).contains("Left unparked: fix retry"));
    assert_eq!(open(&repo, "title"), ["earlier"]);
    assert!(
        !repo.has_branch("docs/intro") && repo.git(&["ls-remote", "origin"]).contains("docs/intro")
    );
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(repo.has_branch("docs/intro"));
}

#[test]
fn what_is_unticked_stays_and_what_is_ticked_goes() {
    let repo = repo();
    for name in ["one", "two"] {
        repo.branch(name, name, "x\n");
        repo.squash(name);
    }
    let mut terminal = Terminal::run(&repo, &[]);
    terminal.at("> [x] one", &line(" ")).at(REFLECTION, ENTER).ends(0);
    assert_eq!((repo.has_branch("one"), repo.has_branch("two")), (true, false));
}

#[test]
fn ticking_a_landed_record_closes_it_and_removes_what_it_kept() {
    let repo = repo();
    let (worktree, _) = parked_in_worktree(&repo);
    repo.squash("fix/retry");
    let mut terminal = Terminal::run(&repo, &[]);
    let said = terminal.at("> [ ] fix/retry", &line(" ")).at(REFLECTION, ENTER).ends(0);
    assert!(
        open_records(&repo).is_empty() && !repo.has_branch("fix/retry") && !worktree.path.exists(),
        "{said}"
    );
    assert!(said.ends_with("\nNext time: git wrapup"), "{said}");
}

#[test]
fn with_nothing_to_do_it_asks_nothing_and_ends_in_two_lines() {
    let repo = repo();
    let said = Terminal::run(&repo, &[]).ends(0);
    assert_eq!(said, "Nothing to clean up or park.\nNext time: git wrapup");
    assert_eq!(on_ref(&repo), [""; 0]);
}

#[test]
fn older_live_work_folds_into_one_line_and_is_not_asked_about() {
    let repo = repo();
    (0..5).for_each(|n| old_branch(&repo, &format!("old-{n}")));
    let said = Terminal::run(&repo, &[]).ends(0);
    assert!(
        said.lines().next().unwrap().ends_with("old-0, old-1 and 3 more")
            && said.lines().count() == 2,
        "{said}"
    );
}

#[test]
fn never_decides_the_grouping_without_a_way_to_change_it() {
    let repo = repo();
    for file in ["api/a.rs", "cli/b.rs", "docs/c.md", "docs/d.md", "web/e.ts"] {
        repo.write(file, "x\n");
    }
    let mut terminal = to_grouping(&repo);
    terminal.at("2 changed files in docs/", "m").at("belong together", &line(&format!(" {DOWN} ")));
    terminal
        .at("like 3 threads", "s")
        .at("want to split", &line(&format!("{DOWN} ")))
        .at("What moves out", &line(" "));
    terminal
        .at("like 4 threads", "r")
        .at("want to rename", &line(" "))
        .at("> a, b", &line("\x15the API"));
    terminal.at("1. the API", "x").at("leave unparked", &line("k ")).at("like 3 threads", ENTER);
    for (title, next) in [("the API", "1.rs"), ("`docs/d.md`", "2.rs"), ("`docs/c.md`", "3.rs")] {
        terminal.at(title, &line(next));
    }
    assert!(terminal.at(SEND, ENTER).at(REFLECTION, ENTER).ends(0).contains("Left unparked: e"));
    assert_eq!(open(&repo, "title"), ["c", "d", "the API"]);
    assert!(
        repo.wrapup(&["show", "the-api"])
            .ok()
            .stdout
            .contains("Uncommitted: `api/a.rs`, `cli/b.rs`.")
    );
    assert_eq!(repo.survey().0["threads"][0]["files"], serde_json::json!(["web/e.ts"]));
}

#[test]
fn never_goes_on_after_being_told_to_stop_nor_asks_why() {
    let answer = line("fix a.rs");
    let script = [
        (SURVEY, ENTER),
        (GROUPING, ENTER),
        (NEXT, &*line("go on")),
        (QUESTION, &answer),
        (STILL_LIVE, &line(" ")),
        (SEND, ENTER),
        (REFLECTION, ENTER),
    ]
    .map(|(prompt, keys)| (prompt, keys.to_owned()));
    for (step, (prompt, _)) in script.iter().enumerate() {
        let repo = evening();
        repo.wrapup(&["park", "earlier", "--next", "fix b.rs", "--item", "issue:3"]).ok();
        let before = on_ref(&repo);
        let mut terminal = Terminal::run(&repo, &[]);
        script[..step].iter().for_each(|(prompt, keys)| _ = terminal.at(prompt, keys));
        let said = terminal.at(prompt, [ESC, CTRL_C][step % 2]).ends(130);

        let last_words = &said[said.find("Stopped.").expect(&said)..];
        let new: Vec<String> =
            on_ref(&repo).into_iter().filter(|name| !before.contains(name)).collect();
        assert_eq!(new.len(), step.saturating_sub(3).min(2), "{said}");
        assert!(new.iter().all(|name| last_words.contains(name)), "{said}");
        assert_eq!(
            (repo.has_branch("docs/intro"), last_words.contains("docs/intro")),
            (step < 1, step >= 1),
            "{said}"
        );
        assert_eq!(last_words == "Stopped. Nothing was written.", step < 1);
        assert!(!last_words.contains('?') && !said.contains("/coda"), "{said}");
    }
}

#[test]
fn ctrl_c_stops_it_while_a_hook_runs() {
    let repo = plugin_repo();
    hook(&repo, "pre-commit", "echo > ../in-hook; exec sleep 60");
    let mut terminal = to_grouping(&repo);
    terminal.at(GROUPING, ENTER).at(NEXT, &line("fix a.rs"));
    repo.wait_for("../in-hook");
    let said = terminal.interrupt().ends(130).replace("\n  ", "");
    assert!(said.contains("Already written:the draft") && said.ends_with("fix-retry.md"), "{said}");
    assert_eq!(repo.git(&["diff", "--cached", "--name-only"]), "");
}

#[test]
fn never_touches_the_persons_work() {
    let repo = evening();
    repo.sh("git branch -qD docs/intro; echo a >> README.md; git stash -q; echo b > b.txt; git add b.txt; echo c >> b.txt");
    let state = || work(&repo) + &repo.git(&["ls-remote", "origin"]) + &repo.git(&["reflog"]);
    let before = state();
    to_grouping(&repo)
        .at(GROUPING, ENTER)
        .at(NEXT, &line("fix a.rs"))
        .at(SEND, ENTER)
        .at(REFLECTION, &line("Fine"))
        .ends(0);
    assert_eq!((state(), open_records(&repo).len()), (before, 1));
}

#[test]
fn never_shows_an_open_record_twice_and_closes_each_no_at_once() {
    let repo = repo();
    park(&repo, "alpha", "fix alpha.rs");
    park(&repo, "beta", "fix beta.rs");
    let mut terminal = Terminal::run(&repo, &[]);
    terminal.at(SURVEY, ENTER).at("Enter keeps all", "");
    assert_eq!(terminal.screen().matches("alpha.md").count(), 1);
    terminal.at("fix beta.rs", &line(" ")).at(REFLECTION, "");
    assert_eq!(open(&repo, "title"), ["alpha"]);
    assert!(!terminal.at(REFLECTION, ENTER).ends(0).contains(".rs"));
}

#[test]
fn a_boundary_event_is_stated_and_only_the_persons_words_are_kept() {
    let repo = repo();
    let notes = "2027-01-03T20:00:00Z reached hard_stop_hour=19:00\n2027-01-03T21:00:00Z consumed-by-coda\n\
        2027-01-04T19:40:00Z approaching hard_stop_hour=20:00 lead=30m\n2027-01-04T20:00:03Z reached hard_stop_hour=20:00\n";
    let path = boundary_notes(&repo, notes);
    Terminal::run(&repo, &[]).at(SURVEY, ENTER).at("was near", ESC).ends(130);
    assert_eq!(repo.read(&path), notes);

    let mut terminal = Terminal::run(&repo, &[]);
    terminal
        .at(SURVEY, ENTER)
        .at("was near", ENTER)
        .at("20:00, was reached", &line("Worth it tonight"));
    assert!(!terminal.at(REFLECTION, ENTER).ends(0).contains("19:00"));
    assert!(
        summaries(&repo)[0].ends_with("- **Reflection**: Worth it tonight")
            && !summaries(&repo)[0].contains("stop hour")
    );
    assert!(Terminal::run(&repo, &[]).ends(0).starts_with("Nothing to clean up or park.\nNext"));
}

#[test]
fn it_takes_a_decision_and_writes_it_only_once_the_text_was_shown() {
    let repo = one_thread();
    let mut terminal = Terminal::run(&repo, &[]);
    terminal
        .at(SURVEY, "d")
        .at("What was decided?", &line("Retries stop after three"))
        .at("> [ ] decision", &line(" "))
        .at("y goes ahead", "y")
        .at(GROUPING, "x")
        .at(REFLECTION, ENTER)
        .ends(0);
    assert_ne!(repo.sh("grep -rl --exclude-dir=.git 'Retries stop after three' ."), "");
}

#[test]
fn all_covers_every_registered_repository_and_a_broken_one_costs_only_itself() {
    let here = evening();
    here.sh("git switch -q main; git branch -qD fix/retry; rm -r tests");
    let there = here.sandbox.repo("ledger");
    there.branch("done", "done.rs", "x\n");
    there.squash("done");
    there.write("src/sum.rs", "x\n");
    here.sh("mkdir ../broken; for r in ledger broken; do git config --global --add wrapup.repo \"$(cd ../$r; pwd)\"; done");
    let mut terminal = Terminal::run(&here, &["--all"]);
    terminal.at(SURVEY, ENTER).at(GROUPING, ENTER).at(NEXT, &line("fix src/sum.rs"));
    let said = terminal.at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    assert!(
        !here.has_branch("docs/intro") && !there.has_branch("done") && said.contains("broken"),
        "{said}"
    );
    assert_eq!(open(&there, "next_action"), ["fix src/sum.rs"]);
    assert!(
        here.sh(said.rsplit_once("Next time:").unwrap().1).contains("fix src/sum.rs"),
        "{said}"
    );
}

#[test]
fn it_goes_on_after_removing_the_worktree_that_it_runs_in() {
    let repo = repo();
    repo.branch("fix", "a.rs", "x\n");
    let worktree = repo.worktree("done", "fix");
    repo.squash("fix");
    let mut terminal = Terminal::run(&worktree, &[]);
    let said = terminal.at("[ ] fix", &line("a")).at(REFLECTION, ENTER).ends(0);
    assert!(!worktree.path.exists() && summaries(&repo)[0].contains("landed fix"), "{said}");
    assert!(said.ends_with(&format!("cd {} && git wrapup", repo.path.display())), "{said}");
}

#[test]
fn in_a_session_only_its_own_work_is_asked_about_and_the_ritual_ends_it() {
    let repo = repo();
    repo.branch("before", "a.rs", "x\n");
    repo.sandbox.set_env("WRAPUP_SESSION", "evening");
    repo.wrapup(&["start"]).ok();
    repo.branch("during", "b.rs", "x\n");
    let said = to_grouping(&repo)
        .at("like 1 thread", ENTER)
        .at(NEXT, &line("fix b.rs"))
        .at(SEND, ENTER)
        .at(REFLECTION, ENTER)
        .ends(0);
    assert!(
        said.contains("  before  ") && only_record(&repo).contains("session: evening\n"),
        "{said}"
    );
    repo.sandbox.set_env("WRAPUP_SESSION", "morning");
    assert_ne!(repo.survey().item("branch:during")["owner"], "other-session");
}
