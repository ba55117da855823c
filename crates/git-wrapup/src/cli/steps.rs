//! Shows what is about to be done, and what was.

use std::path::PathBuf;

use bytesize::ByteSize;
use coda::text;
use git_wrapup::{
    execute::{Chosen, Done},
    journal::{Outcome, Step},
    model::{Id, Suggestion},
};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    here::suggested,
    output::{BOLD, DIM, aside, dim, one_line, say},
    report::{self, MAX_LINES},
};

/// Every choice, unfolded: nothing is confirmed unseen.
pub fn print_plan(chosen: &[Chosen]) {
    let column = report::id_column(chosen.iter().map(|one| &one.id));
    for Chosen { id, proposal, .. } in chosen {
        report::row(id, column, &report::summary_with_warning(proposal), None, None);
        for line in proposal.preview.iter().flat_map(|preview| preview.lines()) {
            say(format_args!("    {DIM}│{DIM:#} {}", text::line(line)));
        }
    }
}

/// What went well, folded, and all that did not.
pub fn print(steps: &[Step]) {
    print_as("Restored", steps);
}

/// `undone` is the heading for the steps that were undone.
pub fn print_as(undone: &str, steps: &[Step]) {
    let group = |heading: &str, most, words: &dyn Fn(&Step) -> Option<String>| {
        let rows: Vec<_> =
            steps.iter().filter_map(|step| Some((step.item.clone(), words(step)?))).collect();
        if !rows.is_empty() {
            say(format_args!("{BOLD}{heading}{BOLD:#} {DIM}({}){DIM:#}", rows.len()));
            print_rows(&rows, most);
        }
    };
    group("Done", MAX_LINES, &|step| (step.outcome == Outcome::Done).then(|| step.summary.clone()));
    group(undone, MAX_LINES, &|step| (step.outcome == Outcome::Undone).then(String::new));
    group("Skipped", usize::MAX, &|step| {
        if let Outcome::Skipped(why) = &step.outcome { Some(why.clone()) } else { None }
    });
    group("Failed", usize::MAX, &|step| {
        if let Outcome::Failed(why) = &step.outcome { Some(why.clone()) } else { None }
    });
}

/// What undo brings back and what it does not, and how much is kept for it.
pub fn print_aftermath(done: &Done) {
    let for_good = done.steps.iter().filter(|step| step.is_done_for_good());
    let for_good: Vec<_> = for_good.map(|step| one_line(&step.item)).collect();
    let lost = format!("{} cannot be brought back.", text::some_of(&for_good, 3));
    match (done.command("undo").map(suggested), for_good.is_empty()) {
        (Some(undo), true) => say(dim(format_args!("`{undo}` brings it back."))),
        (Some(undo), false) => say(dim(format_args!("{lost} `{undo}` brings back the rest."))),
        (None, false) => say(dim(lost)),
        (None, true) => {}
    }
    if let Some(free) = done.command("free").map(suggested).filter(|_| done.kept_bytes > 0) {
        let size = ByteSize(done.kept_bytes).display().si();
        say(dim(format_args!("Undo keeps {size} on disk; `{free}` deletes that.")));
    }
    for file in &done.uncommitted {
        let here = std::env::current_dir().unwrap_or_default();
        let near = file
            .strip_prefix(&here)
            .ok()
            .filter(|_| suggested(Suggestion::default()).folder.is_none());
        let folder = file
            .parent()
            .filter(|_| near.is_none())
            .map(|it| text::shell_word(&it.to_string_lossy()));
        let git = folder.map_or("git".into(), |folder| format!("git -C {folder}"));
        let file = text::shell_word(&near.unwrap_or(file).to_string_lossy());
        say(one_line(format_args!(
            "{file} is not committed. To commit it alone: {git} add -- {file} && {git} commit -- {file}"
        )));
    }
    print_locks(&done.locks);
}

/// After a failure, names every lock. git's own message names only the first.
pub fn print_locks(locks: &[PathBuf]) {
    if !locks.is_empty() {
        let files = locks.iter().map(|lock| text::shell_word(&lock.to_string_lossy())).join(" ");
        aside(
            "hint: git has left lock files. If no git is running here, remove them and try again:",
        );
        aside(format_args!("  rm {files}"));
    }
}

pub fn print_rows(rows: &[(Id, String)], most: usize) {
    let shown = if rows.len() > most { most - 1 } else { rows.len() };
    let column = report::id_column(rows[..shown].iter().map(|(id, _)| id));
    rows[..shown].iter().for_each(|(id, words)| report::row(id, column, words, None, None));
    if shown < rows.len() {
        say(format_args!("  {DIM}… and {} more{DIM:#}", rows.len() - shown));
    }
}

pub fn planned(Chosen { id, proposal, .. }: &Chosen) -> Value {
    json!({
        "id": id, "summary": proposal.summary, "undoable": proposal.undoable,
        "preview": proposal.preview, "outcome": "planned",
    })
}

pub fn json(step: &Step) -> Value {
    let mut value = json!({"id": step.item, "summary": step.summary, "undoable": step.undoable});
    if let (Value::Object(fields), Value::Object(outcome)) = (&mut value, json!(step.outcome)) {
        fields.extend(outcome);
    }
    value
}
