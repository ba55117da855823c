//! Only an answer confirms, and no guess is swept.

use std::process::Stdio;

use end_to_end::{
    Checkout, Run, Sandbox,
    terminal::{ENTER, ESC, Terminal},
};

use crate::{SWEEP, landed, project};

const PASTE: &str = "look at the parser\nthen rerun it\ny\n\n";

/// A landed branch that the remote still has.
fn with_debris() -> Checkout {
    let repo = project();
    landed(&repo, "work");
    repo.git(&["push", "-q", "origin", "work"]);
    repo
}

#[track_caller]
fn assert_untouched(repo: &Checkout) {
    assert!(repo.has_branch("work") && repo.sandbox.at("project.git").has_branch("work"));
}

/// Starts the command, and presses `keys` while it fetches.
fn typed_ahead(repo: &Checkout, command: &[&str], keys: &str) -> Terminal {
    repo.script(
        "../slow",
        "touch ../fetching; until test -e ../go; do sleep 0.02; done; exec git upload-pack \"$@\"",
    );
    repo.sh("git config remote.origin.uploadpack \"$PWD/../slow\"");
    let mut terminal = Terminal::run(repo, command);
    repo.wait_for("../fetching");
    terminal.press(keys);
    repo.write("../go", "");
    terminal
}

#[test]
fn what_was_typed_or_pasted_before_a_question_does_not_answer_it() {
    for early in [PASTE, ENTER, "y\r", "half a line, then d"] {
        let repo = with_debris();
        let mut ritual = typed_ahead(&repo, &[], early);
        ritual.at("Enter cleans up 1", ESC).ends(130);
        assert_untouched(&repo);

        let repo = with_debris();
        typed_ahead(&repo, &["apply", "--debris"], early).at("Go ahead?", "n\r").ends(1);
        assert_untouched(&repo);
    }
}

#[test]
fn after_an_early_no_enter_alone_is_no_yes() {
    let repo = with_debris();
    typed_ahead(&repo, &["apply", "--debris"], "n").at("Go ahead? [y/N]", ENTER).ends(1);
    assert_untouched(&repo);
}

#[test]
fn an_early_esc_still_stops() {
    let repo = with_debris();
    assert!(typed_ahead(&repo, &[], ESC).ends(130).contains("Stopped."));
}

#[test]
fn a_paste_answers_no_open_question_whether_or_not_the_terminal_marks_it() {
    for paste in
        [PASTE.to_owned(), "a typo\n".into(), "\n\n".into(), "\x1b[200~y\n\x1b[201~".into()]
    {
        let repo = with_debris();
        let mut ritual = Terminal::run(&repo, &[]);
        // The list is drawn anew once the paste has been read.
        ritual.at("Enter cleans up 1", "").forget_screen().press(&paste);
        ritual.at("Enter cleans up 1", ESC).ends(130);

        let mut asking = Terminal::run(&repo, &["apply", "--debris"]);
        asking.at("Go ahead?", &paste).at("Pasted text is ignored", ENTER).ends(1);
        assert_untouched(&repo);
    }
}

#[test]
fn after_a_failed_fetch_nothing_is_swept_or_ticked_unless_offline_was_asked_for() {
    let repo = with_debris();
    repo.sh("mv ../project.git ../away.git");
    repo.wrapup(&["survey"]).ok().says("nothing is selected").never_says("apply --debris");
    repo.wrapup(SWEEP)
        .exits(1)
        .says("the fetch failed")
        .says("--offline")
        .never_says("Nothing to clean");
    assert_eq!(
        repo.wrapup(&[SWEEP, &["--all", "--json"]].concat()).exits(1).json()["steps"],
        serde_json::json!([])
    );
    let mut ritual = Terminal::run(&repo, &[]);
    let said = ritual.at("Enter leaves all", ENTER).at("about the session", ENTER).ends(0);
    assert!(repo.has_branch("work") && said.contains("the fetch failed"), "{said}");

    repo.wrapup(&["apply", "branch:work", "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    repo.wrapup(&[SWEEP, &["--offline"]].concat()).ok();
    assert!(!repo.has_branch("work"));
}

#[test]
fn the_only_branch_is_not_taken_for_the_trunk() {
    for feature in ["topic", "master"] {
        let repo = project();
        repo.branch(feature, "new.txt", "new");
        repo.sh(&format!("git push -q origin {feature}; git clone -q --single-branch -b {feature} ../project.git ../narrow"));
        let narrow = repo.sandbox.at("narrow");
        narrow.sh("git switch -qc piece; git commit -q --allow-empty -m Piece; git switch -q -; git merge -q piece; git push -q");
        let survey = narrow.survey();
        survey.expect("branch:piece", "unverified", "the trunk is not known");
        assert!(
            survey
                .unchecked("trunk")
                .unwrap()
                .contains("git remote set-branches --add origin main")
        );
        if feature == "topic" {
            narrow.survey_with(&["--offline"]).expect("branch:piece", "unverified", "");
        }
    }
    let alone = Sandbox::new().init("alone");
    alone.sh("git branch -m idea");
    assert!(alone.survey().unchecked("trunk").unwrap().contains("wrapup.trunk"));
}

#[test]
fn a_suggested_sweep_covers_what_the_report_did() {
    let repo = project();
    landed(&repo, "old");
    repo.sandbox.set_env("WRAPUP_SESSION", "now");
    repo.wrapup(&["start"]).ok();
    landed(&repo, "new");
    for flags in [&["--mine"][..], &["--all", "--mine"], &["--offline"]] {
        let sweep = format!("git wrapup apply --debris {}", flags.join(" "));
        let said = repo.wrapup(&[&["survey"], flags].concat()).ok().says(&sweep).stdout;
        assert_eq!(said.matches("--debris").count(), 1, "{said}");
    }
    let outside = repo.sandbox.at("home");
    let survey = outside.wrapup(&["-C", "../project", "survey", "--mine", "--json"]).ok().json();
    outside.sh(&format!("{} --yes", survey["next"]["command"].as_str().unwrap()));
    assert!(repo.has_branch("old") && !repo.has_branch("new"));
    repo.wrapup(&["close"]).ok().never_says("--debris");
}

#[test]
fn output_that_is_lost_is_an_error_and_a_closed_pipe_is_not() {
    let repo = with_debris();
    repo.wrapup(&["park", "Idea", "--next", "open a.rs"]).ok();
    let Ok(full) = std::fs::File::options().write(true).open("/dev/full") else {
        return end_to_end::skip("there is no /dev/full");
    };
    for command in [&["survey", "--json"][..], &["survey"], &["--help"], &["resume", "idea"]] {
        Run::of(repo.wrapup_command(command).stdout(full.try_clone().unwrap()))
            .exits(1)
            .says("cannot write");
    }
    repo.wrapup(&["parked"]).ok().says("open a.rs");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Run::of(repo.wrapup_command(&["survey"]).stdout(Stdio::from(writer))).ok().stderr,
        ""
    );
}
