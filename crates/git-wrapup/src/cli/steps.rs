//! Shows what is about to be done, and what was.

use coda::text;
use git_wrapup::{
    executor::Chosen,
    journal::{Outcome, Step},
};
use serde_json::{Value, json};

use super::{
    output::{BOLD, DIM, say},
    report::{self, MOST_LINES},
};

/// Every choice, unfolded: nothing is confirmed unseen.
pub fn print_plan(chosen: &[Chosen]) {
    let column = report::id_column(chosen.iter().map(|one| one.id.as_str()));
    for Chosen { id, proposal, .. } in chosen {
        let finality = if proposal.undoable || proposal.summary.contains("cannot be undone") {
            ""
        } else {
            " (cannot be undone)"
        };
        report::row(id, column, &format!("{}{finality}", proposal.summary), None, None);
        for line in proposal.preview.iter().flat_map(|preview| preview.lines()) {
            say(format_args!("    {DIM}│{DIM:#} {}", text::line(line)));
        }
    }
}

/// What went well, folded, and all that did not.
pub fn print(steps: &[Step]) {
    for heading in ["Done", "Restored", "Skipped", "Failed"] {
        let row = |step: &Step| match (heading, &step.outcome) {
            ("Done", Outcome::Done) => Some((step.item.clone(), step.summary.clone())),
            ("Restored", Outcome::Undone) => Some((step.item.clone(), String::new())),
            ("Skipped", Outcome::Skipped(why)) | ("Failed", Outcome::Failed(why)) => {
                Some((step.item.clone(), why.clone()))
            }
            _ => None,
        };
        let rows: Vec<_> = steps.iter().filter_map(row).collect();
        if !rows.is_empty() {
            say(format_args!("{BOLD}{heading}{BOLD:#} {DIM}({}){DIM:#}", rows.len()));
            print_rows(
                &rows,
                if matches!(heading, "Done" | "Restored") { MOST_LINES } else { usize::MAX },
            );
        }
    }
}

pub fn print_undo(command: &str) {
    say(format_args!("{DIM}`{command}` brings it back.{DIM:#}"));
}

pub fn print_rows(rows: &[(String, String)], most: usize) {
    let shown = if rows.len() > most { most - 1 } else { rows.len() };
    let column = report::id_column(rows[..shown].iter().map(|(id, _)| id.as_str()));
    rows[..shown].iter().for_each(|(id, words)| report::row(id, column, words, None, None));
    if shown < rows.len() {
        say(format_args!("  {DIM}… and {} more{DIM:#}", rows.len() - shown));
    }
}

pub fn json(step: &Step) -> Value {
    let mut value = json!({"id": step.item, "summary": step.summary, "undoable": step.undoable});
    if let (Value::Object(fields), Value::Object(outcome)) = (&mut value, json!(step.outcome)) {
        fields.extend(outcome);
    }
    value
}
