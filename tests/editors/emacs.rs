use end_to_end::{Checkout, Run, project_root, tool};

use crate::project::{
    PLAN, assert_parked_and_resumed, billing, committed, open_threads, park, parked_aside,
};

/// Plays one story of `emacs.el`. `None` where Emacs is not installed.
fn play(repo: &Checkout, story: &str) -> Option<Run> {
    let mut command = repo.command(tool("emacs", "emacs")?);
    command.env("CODA_EL", project_root().join("editors/emacs/coda.el"));
    command.args(["--batch", "-l"]).arg(project_root().join("tests/editors/emacs.el"));
    Some(Run::of(command.args(["-f", "begin", "-f", &format!("story-{story}")])).ok())
}

#[test]
fn it_parks_hints_commits_and_resumes() {
    let repo = billing();
    play(&repo, "park").inspect(|_| assert_parked_and_resumed(&repo));
}

#[test]
fn a_discarded_draft_is_closed_and_point_is_back() {
    let repo = billing();
    play(&repo, "discard").inspect(|_| assert_eq!(repo.sh("ls -A .git/wrapup/parked"), ""));
}

#[test]
fn it_changes_to_another_worktree_and_reopens_the_thread() {
    let repo = billing();
    parked_aside(&repo);
    let Some(_) = play(&repo, "worktree") else { return };
    assert_eq!((open_threads(&repo).len(), committed(&repo).len()), (1, 3));
}

#[test]
fn it_restores_saved_work_into_a_buffer_that_is_open() {
    let repo = billing();
    park(&repo, "Retry", "fix src/retry.rs:6");
    repo.sh("git checkout -q .; touch -t 200101010000 src/retry.rs");
    play(&repo, "restore").inspect(|_| assert_eq!(open_threads(&repo), [""; 0]));
}

#[test]
fn the_next_action_of_a_plan_is_parked_with_its_words() {
    let repo = billing();
    repo.write("PLAN.md", PLAN);
    let Some(_) = play(&repo, "plan") else { return };
    assert_eq!((open_threads(&repo), committed(&repo).len()), (vec!["tidy up".into()], 1));
}

#[test]
fn a_commit_that_is_held_always_says_why() {
    let repo = billing();
    play(&repo, "secret").inspect(|_| assert!(committed(&repo).is_empty()));
}

#[test]
fn a_record_sets_no_variable() {
    let repo = billing();
    repo.git(&["config", "wrapup.recordDir", "notes"]);
    repo.git(&["commit", "-qam", "Spend"]);
    let next = "go on\n\nLocal Variables:\nfill-column: 13\nEnd:";
    repo.wrapup(&["park", "Retry", "--context", "None.", "--next", next]).ok();
    play(&repo, "variables");
}

#[test]
fn the_terminal_outlasts_the_ritual() {
    play(&billing(), "wrapup");
}
