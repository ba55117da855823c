//! The question for a next action, on a terminal.

use coda::{anchor::QUESTION, record::CONFIRMATION};
use end_to_end::terminal::{ENTER, Terminal};

use crate::{ritual::*, *};

#[test]
fn never_refuses_or_grades_a_next_action() {
    // The first answer, the second, what is parked, and whether the fixed line follows it.
    for (first, second, parked, confirmed) in [
        ("continue", "continue", "continue", true),
        ("continue", "", "continue", true),
        ("continue", "keep going", "keep going", false),
        ("continue", "fix a.rs", "fix a.rs", false),
        ("", "continue", "continue", false),
    ] {
        let repo = one_thread();
        let mut terminal = to_grouping(&repo);
        terminal.at(GROUPING, ENTER).at(NEXT, &line(first)).at(QUESTION, &line(second));
        let said = terminal.at(SEND, ENTER).at(REFLECTION, ENTER).ends(0).to_lowercase();
        let ending = if confirmed { format!("\n{CONFIRMATION}\n") } else { String::new() };
        assert!(
            only_record(&repo).ends_with(&format!("## Next action\n\n{parked}\n{ending}")),
            "{}",
            only_record(&repo)
        );
        assert!(only_record(&repo).contains("next_action_flag: asked\n"));
        assert!(
            !["vague", "invalid", "error", "warning"].iter().any(|verdict| said.contains(verdict)),
            "{said}"
        );
    }
}

#[test]
fn never_writes_a_next_action_for_the_person_but_lets_them_edit_the_context() {
    let repo = one_thread();
    repo.sandbox.set_env("GIT_EDITOR", "echo 'In my words.' >>");
    let mut terminal = to_grouping(&repo);
    terminal.at(GROUPING, ENTER).at("Tab edits the context", "");
    assert!(terminal.screen().lines().any(|row| row.trim_end() == ">"), "{}", terminal.screen());
    // A paste with a line break in it, a word deleted, and a letter put in earlier on.
    terminal.at(NEXT, &line("fx \t\x1b[200~größe.rs\rand 続き\x1b[201~ oops\x17\x01\x1b[Ci"));
    terminal.at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    assert!(
        only_record(&repo).ends_with(
            "`src/retry.rs`.\nIn my words.\n\n## Next action\n\nfix größe.rs and 続き\n"
        ),
        "{}",
        only_record(&repo)
    );
}

#[test]
fn enter_alone_commits_no_secret() {
    let repo = one_thread();
    let mut terminal = to_grouping(&repo);
    terminal
        .at(GROUPING, ENTER)
        .at(NEXT, &line("set DB_PASSWORD=c0rrecthorse"))
        .at("Keep it?", ENTER);
    terminal
        .at(REFLECTION, &line("token=c0rrecthorse"))
        .at("Keep it?", ENTER)
        .at(REFLECTION, ENTER)
        .ends(0);
    assert_eq!((on_ref(&repo).len(), &open_records(&repo)[0]["committed"]), (0, &false.into()));
}

#[test]
fn park_asks_once_more_on_a_terminal() {
    let repo = repo();
    Terminal::run(&repo, &["park", "retry", "--next", "continue"])
        .at(QUESTION, &line("continue"))
        .ends(0);
    assert!(only_record(&repo).ends_with(&format!("continue\n\n{CONFIRMATION}\n")));
}

#[test]
fn a_first_answer_is_not_lost_to_the_second_and_wraps_between_words() {
    let repo = one_thread();
    let first =
        "get the rounding right for refunds with several currencies in one basket, then ship";
    let mut terminal = Terminal::run(&repo, &[]);
    terminal.at(SURVEY, ENTER).at(GROUPING, ENTER).at(NEXT, &line(first));
    let said =
        terminal.at(QUESTION, &line("tax.py:20")).at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    assert!(said.contains("one basket,\n  then ship\n"), "{said}");
    assert!(only_record(&repo).ends_with(&format!("{first}\n\n## Next action\n\ntax.py:20\n")));
}

#[test]
fn lines_that_are_pasted_unmarked_become_one_answer_that_waits_for_enter() {
    let repo = one_thread();
    let mut terminal = to_grouping(&repo);
    terminal.at(GROUPING, ENTER).at(NEXT, "fix a.rs\nthen b.rs\n").at("> fix a.rs then b.rs", "");
    assert_eq!(on_ref(&repo), [""; 0]);
    terminal.at(NEXT, ENTER).at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    assert_eq!(open(&repo, "next_action"), ["fix a.rs then b.rs"]);
}
