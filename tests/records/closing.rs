//! `close`.

use end_to_end::Checkout;

use crate::*;

pub fn summaries(repo: &Checkout) -> Vec<String> {
    let names = on_ref(repo).into_iter().filter(|name| name.starts_with("reflections/"));
    names.map(|name| repo.git(&["show", &format!("refs/wrapup/records:{name}")])).collect()
}

/// Writes the plugin's boundary notes for `repo`, and returns their path.
pub fn boundary_notes(repo: &Checkout, notes: &str) -> String {
    let slug = repo.sh("printf %s \"$PWD\" | sed -e 's/[^A-Za-z0-9._-]/-/g' -e 's/^-*//'");
    let path = format!("../home/.claude/mast/{slug}.notes");
    repo.write(&path, notes);
    path
}

#[test]
fn close_saves_the_summary_and_ends_with_the_two_lines() {
    let repo = repo();
    let name = park(&repo, "retry budget", "fix a.rs");
    let before = work(&repo);
    let closed = repo.wrapup(&["close", "--reflection", "Short days\n- **Closed**: work"]).ok();
    assert!(
        closed.stdout.ends_with(&format!("git wrapup resume retry-budget\n/coda resume {name}\n")),
        "{closed:?}"
    );
    let expected = format!(
        "- **Date**: {}\n- **Closed**: parked {name}\n- **Reflection**: Short days\n  - **Closed**: work",
        &name[..10]
    );
    assert_eq!((summaries(&repo), work(&repo)), (vec![expected], before));
    assert_eq!(open(&repo, "name"), [name], "a summary is no record");
}

#[test]
fn with_nothing_to_say_close_writes_nothing() {
    let repo = repo();
    assert!(repo.wrapup(&["close"]).ok().stdout.ends_with("\n/clear\n"));
    assert_eq!(on_ref(&repo), [""; 0]);
}

#[test]
fn the_summary_goes_to_the_plugins_reflections_where_there_are_any() {
    let repo = repo();
    repo.commit("reflections/active/.gitkeep", "", "Add the folder");
    repo.sh("git push -q; git switch -qc fix");
    repo.wrapup(&["close", "--reflection", "On a branch"]).ok();
    assert!(repo.git(&["show", "--name-only", "--format="]).starts_with("reflections/active/"));

    repo.sh("git switch -q main");
    repo.wrapup(&["close", "--reflection", "On the trunk"]).ok().says("Saved reflections/active/");
    assert_eq!(repo.rev("main"), repo.rev("origin/main"), "the trunk can still fast-forward");
    assert_eq!(summaries(&repo), [repo.sh("cat reflections/active/*.md")]);
}

#[test]
fn close_marks_boundary_events_and_records_none_by_itself() {
    let repo = repo();
    let notes = "2027-01-04T20:00:03Z reached hard_stop_hour=20:00\n";
    let path = boundary_notes(&repo, notes);
    repo.wrapup(&["close"]).ok();
    repo.wrapup(&["close"]).ok();
    let added = repo.read(&path).strip_prefix(notes).unwrap().to_owned();
    assert!(added.ends_with("Z consumed-by-coda\n") && added.lines().count() == 1, "{added}");
    assert_eq!(on_ref(&repo), [""; 0]);
}
