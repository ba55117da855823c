//! Lists steps by their ids, as text and as JSON.

use coda::text;
use console::{Alignment, measure_text_width, pad_str};
use git_wrapup::{execute::Chosen, journal::Step, model::Id};
use serde_json::{Value, json};

use super::{
    layout::{cut, fit},
    output::{self, DIM, dim, say},
    rows::words::{shown_id, summary_with_warning},
};

/// A longer id does not push the other lines to the right.
const WIDEST_ID: usize = 34;
/// With less room than this, the facts about a step go on a line of their own.
const LEAST_FACTS: usize = 36;

/// Every choice, unfolded: nothing is confirmed unseen. `facts` gives what else to say of each.
pub fn print_plan(chosen: &[Chosen], facts: impl Fn(&Chosen) -> String) {
    let column = id_column(chosen.iter().map(|one| &one.id));
    for one @ Chosen { id, proposal, .. } in chosen {
        let (row, facts) = (row(id, column, &summary_with_warning(proposal)), facts(one));
        let room = output::width().map(|width| width.saturating_sub(measure_text_width(&row) + 2));
        say(match room {
            _ if facts.is_empty() => row,
            None => format!("{row}  {}", dim(facts)),
            Some(room) if room >= LEAST_FACTS.min(measure_text_width(&facts)) => {
                format!("{row}  {}", dim(cut(&facts, room)))
            }
            Some(_) => format!("{row}\n{}", dim(fit(&format!("    {facts}")))),
        });
        for line in proposal.preview.iter().flat_map(|preview| preview.lines()) {
            say(format_args!("    {DIM}│{DIM:#} {}", text::line(line)));
        }
    }
}

/// More than `most` rows are folded to that many lines, one of which counts the rest.
pub fn print_rows(rows: &[(Id, String)], most: usize) {
    let shown = if rows.len() > most { most - 1 } else { rows.len() };
    let column = id_column(rows[..shown].iter().map(|(id, _)| id));
    rows[..shown].iter().for_each(|(id, words)| say(row(id, column, words)));
    if shown < rows.len() {
        say(format_args!("  {DIM}… and {} more{DIM:#}", rows.len() - shown));
    }
}

/// The width that lines up what follows these ids.
fn id_column<'a>(ids: impl Iterator<Item = &'a Id>) -> usize {
    let widths = ids.map(|id| measure_text_width(&shown_id(id)));
    widths.filter(|width| *width <= WIDEST_ID).max().unwrap_or(0)
}

fn row(id: &Id, column: usize, words: &str) -> String {
    format!("  {}  {}", pad_str(&shown_id(id), column, Alignment::Left, None), text::line(words))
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
