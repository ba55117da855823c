//! The survey as text: grouped by state, one line to an item, long lists folded.

use std::cmp::Reverse;

use anstyle::AnsiColor;
use coda::text;
use console::measure_text_width;
use git_wrapup::{
    agents,
    model::{Action, Evidence, Id, Item, Kind, Owner, Proposal, State, Survey},
};
use itertools::Itertools;

use super::{
    here,
    output::{self, BOLD, DIM, dim, one_line, say},
    scope::Scope,
};

/// A longer group is folded to this many lines, one of which counts the rest.
pub const MAX_LINES: usize = 10;
/// A longer id does not push the other lines' reasons to the right.
const WIDEST_ID: usize = 34;

pub const GROUPS: [(State, &str, AnsiColor); 6] = [
    (State::Debris, "Debris", AnsiColor::Yellow),
    (State::InFlight, "In flight", AnsiColor::Cyan),
    (State::Unrecorded, "Unrecorded", AnsiColor::Magenta),
    (State::OutOfScope, "Out of scope", AnsiColor::Blue),
    (State::Landed, "Landed", AnsiColor::Green),
    (State::Unverified, "Unverified", AnsiColor::Red),
];

/// The whole report. With `full`, nothing is folded or cut.
pub fn print(survey: &Survey, scope: Scope, full: bool) {
    print_items(survey, scope, full);
    if !survey.swept.is_empty() && !survey.next.sweeps {
        let sweep = here::command(format!("apply --debris{}", scope.flags()));
        say(dim(format_args!("`{sweep}` cleans up what can be undone.")));
    }
    say(one_line(&survey.next.command));
    say(one_line(&survey.next.prompt));
}

/// The report without its closing lines.
pub fn print_items(survey: &Survey, scope: Scope, full: bool) {
    let width = output::width().filter(|_| !full);
    for (state, heading, colour) in GROUPS {
        let mut items = survey.items.iter().filter(|item| item.state == state).collect_vec();
        if items.is_empty() {
            continue;
        }
        // The few items of a rare kind come before the many branches, so that folding spares them.
        let of_kind = items.iter().counts_by(|item| item.kind);
        items.sort_by_key(|it| (of_kind[&it.kind] >= MAX_LINES, it.kind, Reverse(it.touched)));

        let is_inferred = |item: &&Item| item.evidence == Evidence::Inferred;
        let all_inferred = items.iter().all(is_inferred);
        let (style, count) = (colour.on_default().bold(), items.len());
        let flag = if all_inferred { ", inferred" } else { "" };
        say(format_args!("{style}{heading}{style:#} {DIM}({count}{flag}){DIM:#}"));
        let shown = if full || count <= MAX_LINES { count } else { MAX_LINES - 1 };
        let column = id_column(items[..shown].iter().map(|item| &item.id));
        // The heading and the kind already say that a debris branch is to be deleted.
        let is_obvious = |it: &Proposal| {
            width.is_some()
                && state == State::Debris
                && matches!(it.action, Action::DeleteBranch(_))
        };
        for item in &items[..shown] {
            let flag = if is_inferred(item) && !all_inferred { " (inferred)" } else { "" };
            let action =
                item.action.as_ref().filter(|it| !is_obvious(it)).map(summary_with_warning);
            row(&item.id, column, &format!("{}{flag}", item.reason), action.as_deref(), width);
            if let Some(maker) = made_by(item).filter(|_| item.owner != Owner::ThisSession) {
                let line = format!("    by {maker}");
                say(dim(console::truncate_str(&line, width.unwrap_or(usize::MAX), "…")));
            }
        }
        if shown < count {
            let unfold = here::command(format!("survey --full{}", scope.flags()));
            say(format_args!("  {DIM}… and {} more (`{unfold}`){DIM:#}", count - shown));
        }
        say("");
    }
    let (routine, failed): (Vec<_>, Vec<_>) =
        survey.unchecked.iter().partition(|unchecked| unchecked.routine && !full);
    let clean = match (survey.items.is_empty(), survey.unchecked.iter().all(|it| it.routine)) {
        (true, true) => "Nothing is left over. ",
        (true, false) => "Nothing is left over in what could be checked. ",
        (false, _) => "",
    };
    let names = routine.iter().map(|unchecked| &unchecked.what).join(", ");
    let skipped = if routine.is_empty() { names } else { format!("Not checked: {names}.") };
    if !(clean.is_empty() && skipped.is_empty()) {
        say(format!("{clean}{}", dim(skipped)));
    }
    for unchecked in failed {
        let (what, why) = (text::line(&unchecked.what), text::line(&unchecked.why));
        say(format_args!("{BOLD}Not checked:{BOLD:#} {what}: {why}"));
    }
}

/// The session that made it, by agent, date and title.
pub fn made_by(item: &Item) -> Option<String> {
    let session = item.session.as_ref()?;
    let title = session.title.iter().map(|title| format!("\"{title}\""));
    Some(
        [agent_name(&session.agent).to_owned()]
            .into_iter()
            .chain(session.started.map(date))
            .chain(title)
            .join(", "),
    )
}

pub fn agent_name(program: &str) -> &str {
    agents::named(program).map_or(program, |agent| agent.name)
}

/// The local day of a time in seconds since 1970.
pub fn date(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string()
}

pub fn summary_with_warning(proposal: &Proposal) -> String {
    format!("{}{}", proposal.summary, if proposal.undoable { "" } else { " (cannot be undone)" })
}

/// The width that lines up what follows these ids.
pub fn id_column<'a>(ids: impl Iterator<Item = &'a Id>) -> usize {
    let widths = ids.map(|id| measure_text_width(&shown_id(id)));
    widths.filter(|width| *width <= WIDEST_ID).max().unwrap_or(0)
}

/// A stash's id is shortened as git would. Commands accept it so.
pub fn shown_id(id: &Id) -> String {
    let length = if id.kind == Kind::Stash { 7 } else { usize::MAX };
    one_line(Id { name: id.name.chars().take(length).collect(), ..id.clone() })
}

/// An id, which is never cut, then a reason and a proposal, fitted to `width`.
pub fn row(id: &Id, column: usize, reason: &str, action: Option<&str>, width: Option<usize>) {
    let (id, reason) = (shown_id(id), text::line(reason));
    let action = action.map(|action| format!("→ {}", text::line(action)));
    let padded = console::pad_str(&id, column, console::Alignment::Left, None);
    let used = measure_text_width(&padded) + 4;
    let Some(width) = width else {
        let action = action.map_or(String::new(), |action| format!("  {DIM}{action}{DIM:#}"));
        return say(format_args!("  {padded}  {reason}{action}"));
    };
    let cut = |text: &str, room: usize| console::truncate_str(text, room.max(8), "…").into_owned();
    let mut room = width.saturating_sub(used);
    let mut line = if used > WIDEST_ID + 4 && measure_text_width(&reason) > room {
        room = width.saturating_sub(4);
        format!("  {id}\n    {}", cut(&reason, room))
    } else {
        format!("  {padded}  {}", cut(&reason, room))
    };
    if let Some(action) = action {
        let fits = measure_text_width(&reason) + measure_text_width(&action) + 2 <= room;
        line += &format!("{}{DIM}{action}{DIM:#}", if fits { "  " } else { "\n    " });
    }
    say(line);
}
