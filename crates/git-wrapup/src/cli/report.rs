//! The survey as text: one row to a piece of work, with long lists folded.

use std::time::{Duration, Instant};

use anstyle::Style;
use coda::text;
use git_wrapup::{
    model::{State, Survey, Unchecked},
    pieces::{self, Piece},
    sizes::Sizes,
    stale,
};
use itertools::Itertools;

use super::{
    disk, here,
    layout::wrapped,
    output::{self, BOLD, dim, say},
    rows::{
        outline::{self, Entry},
        table::Table,
        words::{Reader, Row},
    },
    scope::Scope,
    summary::print_next,
};

/// How long a report on a terminal waits for the sizes of worktrees.
const SIZES_WITHIN: Duration = Duration::from_millis(100);
/// A survey of more repositories than this has one row for each.
const MAX_LISTED_REPOSITORIES: usize = 5;

/// The whole report. With `full`, each item has a row, and nothing is folded or cut.
pub fn print(survey: &Survey, scope: &Scope, full: bool) {
    print_items(survey, scope, full);
    if !survey.swept.is_empty() && !survey.next.sweeps {
        let sweep = here::command(format!("apply --debris{}", scope.flags()));
        say(dim(format_args!("`{sweep}` cleans up what can be undone.")));
    }
    print_next("Next:", &survey.next, None);
}

/// The report without its closing lines.
pub fn print_items(survey: &Survey, scope: &Scope, full: bool) {
    let reader = match output::width() {
        _ if full => Reader::Full,
        Some(_) => Reader::Terminal,
        None => Reader::Pipe,
    };
    let mut sizes = Sizes::start(&survey.items, |item| item.action.is_some());
    let pieces = if full { pieces::apart(survey) } else { pieces::of(survey) };
    let is_table = !full && is_by_repository(survey, scope);
    sizes.wait((reader == Reader::Terminal && !is_table).then(|| Instant::now() + SIZES_WITHIN));
    let entries = match is_table {
        true => outline::by_repository(survey, &pieces, &sizes),
        false => outline::by_state(&pieces, &(0..pieces.len()).collect_vec(), !full),
    };
    print_entries(&entries, &pieces, &sizes, reader);
    if !entries.is_empty() {
        say("");
    }

    let folds = entries.iter().filter_map(|entry| match entry {
        Entry::Fold(_, members) => members.first().map(|at| &pieces[*at]),
        _ => None,
    });
    let command = |words: &str| here::command(format!("{words}{}", scope.flags()));
    if folds.clone().next().is_some() {
        say(dim(format_args!("`{}` lists every item.", command("survey --full"))));
    }
    if !is_table && folds.clone().any(|it| it.state() == State::InFlight && stale::is_unlanded(it))
    {
        say(dim(format_args!("`{}` reviews old work, to drop some.", command("discard"))));
    }
    match (survey.items.is_empty() && !is_table, survey.unchecked.iter().all(|it| it.routine)) {
        (true, true) => say("Nothing is left over."),
        (true, false) => say("Nothing is left over in what could be checked."),
        (false, _) => {}
    }
    print_kept(survey, scope);
    print_unchecked(survey.unchecked.iter().filter(|it| full || !it.routine));
}

pub fn is_by_repository(survey: &Survey, scope: &Scope) -> bool {
    let count = survey.repositories.len();
    count > MAX_LISTED_REPOSITORIES || count > 1 && scope.repositories.is_folder()
}

pub fn print_entries(entries: &[Entry], pieces: &[Piece], sizes: &Sizes, reader: Reader) {
    let row = |entry: &Entry| match entry {
        Entry::Heading(_) => Row::default(),
        Entry::Piece(at, is_flagged) => Row {
            size: disk::of_items(pieces[*at].items(), sizes),
            ..Row::of(&pieces[*at], reader).flagged(*is_flagged)
        },
        Entry::Fold(row, members) => Row {
            size: disk::of_debris(members.iter().map(|at| &pieces[*at]), sizes),
            ..row.clone()
        },
    };
    let mut rows = entries.iter().map(row).collect_vec();
    // The list has been answered, so that nothing in it is still proposed.
    rows.iter_mut().filter(|_| reader == Reader::List).for_each(|row| row.action.clear());
    let width = output::width().filter(|_| reader != Reader::Full);
    let table = Table::new(rows.iter(), width.map(|width| width.max(20) - 3));
    let mut lines = Vec::new();
    for (entry, row) in entries.iter().zip(&rows) {
        match entry {
            Entry::Heading(heading) => lines.push(heading.clone()),
            _ => lines.extend(
                table.lines(row, Style::new()).iter().map(|it| format!("  {}", it.trim_end())),
            ),
        }
    }
    if !lines.is_empty() {
        say(lines.join("\n"));
    }
}

pub fn print_kept(survey: &Survey, scope: &Scope) {
    if survey.kept_bytes >= disk::NOTICEABLE {
        let free = here::command(format!("free{}", scope.repositories.flags()));
        say(dim(disk::kept_for_undo(survey.kept_bytes, format_args!("`{free}`"))));
    }
}

pub fn print_unchecked<'a>(unchecked: impl Iterator<Item = &'a Unchecked>) {
    for Unchecked { what, why, .. } in unchecked {
        let label = format!("{BOLD}Not checked:{BOLD:#} ");
        say(wrapped(&label, &format!("{}: {}", text::line(what), text::line(why))));
    }
}
