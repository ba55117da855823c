//! The survey as text: grouped by state, one line to an item, long lists folded.

use anstyle::AnsiColor;
use coda::text;
use git_wrapup::{
    model::{Action, Evidence, Id, Item, Kind, Proposal, State, Suggestion, Survey},
    resolve,
};

use super::{
    here::suggested,
    output,
    output::{BOLD, DIM, say},
    scope::Scope,
};

/// A longer group is folded to this many lines, one of which counts the rest.
pub const MOST_LINES: usize = 10;
/// A longer id does not push the other lines' reasons to the right.
const WIDEST_ID: usize = 34;

const GROUPS: [(State, &str, AnsiColor); 6] = [
    (State::Debris, "Debris", AnsiColor::Yellow),
    (State::InFlight, "In flight", AnsiColor::Cyan),
    (State::Unrecorded, "Unrecorded", AnsiColor::Magenta),
    (State::OutOfScope, "Out of scope", AnsiColor::Blue),
    (State::Landed, "Landed", AnsiColor::Green),
    (State::Unverified, "Unverified", AnsiColor::Red),
];

/// The whole report. With `full`, nothing is folded or cut.
pub fn print(survey: &Survey, scope: Scope, full: bool) {
    groups(survey, scope, full);
    if !resolve::swept(&survey.items).is_empty() && !survey.next.sweeps {
        let sweep = suggested(Suggestion::new(format!("apply --debris{}", scope.flags())));
        say(format_args!("{DIM}`{sweep}` cleans up what can be undone.{DIM:#}"));
    }
    say(text::line(&survey.next.command.to_string()));
    say(text::line(&survey.next.prompt));
}

/// The report without its closing lines.
pub fn items(survey: &Survey, scope: Scope) {
    groups(survey, scope, false);
}

fn groups(survey: &Survey, scope: Scope, full: bool) {
    let width = output::width().filter(|_| !full);
    for (state, heading, colour) in GROUPS {
        let mut items: Vec<&Item> =
            survey.items.iter().filter(|item| item.state == state).collect();
        if items.is_empty() {
            continue;
        }
        // The few items of a rare kind come before the many branches, so that folding spares them.
        let mut of_kind = std::collections::BTreeMap::new();
        items.iter().for_each(|item| *of_kind.entry(item.kind).or_insert(0) += 1);
        items.sort_by_key(|item| {
            (of_kind[&item.kind] >= MOST_LINES, item.kind, std::cmp::Reverse(item.touched))
        });

        let all_inferred = items.iter().all(|item| item.evidence == Evidence::Inferred);
        let style = colour.on_default().bold();
        say(format_args!(
            "{style}{heading}{style:#} {DIM}({}{}){DIM:#}",
            items.len(),
            if all_inferred { ", inferred" } else { "" }
        ));
        let shown = if full || items.len() <= MOST_LINES { items.len() } else { MOST_LINES - 1 };
        let column = id_column(items[..shown].iter().map(|item| &item.id));
        for item in &items[..shown] {
            let flag = if item.evidence == Evidence::Inferred && !all_inferred {
                " (inferred)"
            } else {
                ""
            };
            let reason = format!("{}{flag}", item.reason);
            // The heading and the kind already say that a debris branch is to be deleted.
            let action = item.action.as_ref().filter(|it| {
                width.is_none()
                    || state != State::Debris
                    || !matches!(it.action, Action::DeleteBranch(_))
            });
            row(&item.id, column, &reason, action.map(summary_with_warning).as_deref(), width);
        }
        if shown < items.len() {
            say(format_args!(
                "  {DIM}… and {} more (`{}`){DIM:#}",
                items.len() - shown,
                suggested(Suggestion::new(format!("survey --full{}", scope.flags())))
            ));
        }
        say("");
    }
    let (routine, failed): (Vec<_>, Vec<_>) =
        survey.unchecked.iter().partition(|unchecked| unchecked.routine && !full);
    let names: Vec<&str> = routine.iter().map(|unchecked| unchecked.what.as_str()).collect();
    let clean =
        match (survey.items.is_empty(), survey.unchecked.iter().all(|unchecked| unchecked.routine))
        {
            (true, true) => "Nothing is left over. ",
            (true, false) => "Nothing is left over in what could be checked. ",
            (false, _) => "",
        };
    let skipped = if names.is_empty() {
        String::new()
    } else {
        format!("Not checked: {}.", text::line(&names.join(", ")))
    };
    if !(clean.is_empty() && skipped.is_empty()) {
        say(format!("{clean}{DIM}{skipped}{DIM:#}"));
    }
    for unchecked in failed {
        say(format_args!(
            "{BOLD}Not checked:{BOLD:#} {}: {}",
            text::line(&unchecked.what),
            text::line(&unchecked.why)
        ));
    }
}

pub fn summary_with_warning(proposal: &Proposal) -> String {
    format!("{}{}", proposal.summary, if proposal.undoable { "" } else { " (cannot be undone)" })
}

/// The width that lines up what follows these ids.
pub fn id_column<'a>(ids: impl Iterator<Item = &'a Id>) -> usize {
    ids.map(|id| console::measure_text_width(&shown_id(id)))
        .filter(|width| *width <= WIDEST_ID)
        .max()
        .unwrap_or(0)
}

/// A stash's id is shortened as git would. Commands accept it so.
fn shown_id(id: &Id) -> String {
    let length = if id.kind == Kind::Stash { 7 } else { usize::MAX };
    text::line(&Id { name: id.name.chars().take(length).collect(), ..id.clone() }.to_string())
        .into_owned()
}

/// An id, which is never cut, then a reason and a proposal, fitted to `width`.
pub fn row(id: &Id, column: usize, reason: &str, action: Option<&str>, width: Option<usize>) {
    let (id, reason) = (shown_id(id), text::line(reason));
    let action = action.map(|action| format!("→ {}", text::line(action)));
    let padded = console::pad_str(&id, column, console::Alignment::Left, None);
    let used = console::measure_text_width(&padded) + 4;
    let Some(width) = width else {
        let action = action.map_or(String::new(), |action| format!("  {DIM}{action}{DIM:#}"));
        return say(format_args!("  {padded}  {reason}{action}"));
    };
    let cut = |text: &str, room: usize| console::truncate_str(text, room.max(8), "…").into_owned();
    let mut room = width.saturating_sub(used);
    let mut line = if used > WIDEST_ID + 4 && console::measure_text_width(&reason) > room {
        room = width.saturating_sub(4);
        format!("  {id}\n    {}", cut(&reason, room))
    } else {
        format!("  {padded}  {}", cut(&reason, room))
    };
    if let Some(action) = action {
        let fits =
            console::measure_text_width(&reason) + console::measure_text_width(&action) + 2 <= room;
        line += &format!("{}{DIM}{action}{DIM:#}", if fits { "  " } else { "\n    " });
    }
    say(line);
}
