//! Draws the list: as many rows as fit, the evidence if it was asked for, and the keys.

use anstyle::{AnsiColor, Style};
use git_wrapup::execute::Intent;
use itertools::Itertools;

use super::list::{Layout, List, ListEntry};
use crate::cli::{
    disk, evidence,
    layout::{cut, height, width, wrap},
    output::{BOLD, dim, one_line},
    rows::{
        outline::Entry,
        table::Table,
        words::{self, Row},
    },
};

/// The width of the cursor and the box.
const MARGIN: usize = 6;
/// So many sources that failed are named below the list.
const MAX_UNCHECKED: usize = 2;
const CURSOR: Style = AnsiColor::Cyan.on_default().bold();

#[derive(Default)]
pub struct View {
    /// The first place that is on the screen, and how many are.
    top: usize,
    pub page: usize,
    pub shows_evidence: bool,
}

impl View {
    /// The whole frame, of which `footer` is the end. One row is left for the heading above it.
    pub fn lines(&mut self, list: &List, footer: Vec<String>) -> Vec<String> {
        let room = height().saturating_sub(1).max(2);
        let mut below =
            if self.shows_evidence { evidence_at_cursor(list, room / 2) } else { remarks(list) };
        below.truncate(room.saturating_sub(footer.len() + 4));
        let mut lines = self.window(list, room.saturating_sub(below.len() + footer.len()).max(2));
        lines.extend(below.into_iter().chain(footer));
        lines.drain(lines.len().saturating_sub(room)..).map(|line| cut(&line, width())).collect()
    }

    /// The rows around the cursor, and a line that counts the others.
    fn window(&mut self, list: &List, room: usize) -> Vec<String> {
        let rows = list.places.iter().map(|place| row(list, *place)).collect_vec();
        let table = Table::new(rows.iter(), Some(width() - MARGIN));
        let (room, cursor) = (room - 1, list.cursor);
        let lines = |at: usize| lines(list, &table, at, &rows[at]);
        // How many places fit, going through them in this order.
        let fitting = |places: &mut dyn Iterator<Item = usize>| {
            let mut used = 0;
            let count = places.take_while(|at| {
                used += lines(*at).len();
                used <= room
            });
            count.count().max(1)
        };
        if rows.is_empty() {
            return vec![
                dim(if list.filter.is_on() {
                    "Nothing fits the filter."
                } else {
                    "Nothing is left over."
                }),
                String::new(),
            ];
        }
        let lowest = (cursor + 1).saturating_sub(fitting(&mut (0..=cursor).rev()));
        let last_page = rows.len() - fitting(&mut (0..rows.len()).rev());
        self.top = self.top.min(cursor.saturating_sub(1)).min(last_page).max(lowest);
        self.page = fitting(&mut (self.top..rows.len()));
        let mut shown = (self.top..self.top + self.page).flat_map(lines).take(room).collect_vec();
        let stops = list.stops();
        let above = stops.partition_point(|at| *at < self.top);
        let below = stops.len() - stops.partition_point(|at| *at < self.top + self.page);
        let counts =
            [(above, "above"), (below, "below")].into_iter().filter(|(count, _)| *count > 0);
        let counts = counts.map(|(count, place)| format!("{count} more {place}")).join(", ");
        shown.push(if counts.is_empty() {
            counts
        } else {
            dim(format_args!("{:MARGIN$}{counts}", ""))
        });
        shown
    }
}

fn row(list: &List, place: ListEntry) -> Row {
    let List { pieces, sizes, ticks, .. } = list;
    let piece = |at: usize| {
        let mut row =
            Row { size: disk::of_items(pieces[at].items(), sizes), ..list.rows[at].clone() };
        if let Some(offer) = ticks.offers[at].as_ref().filter(|it| it.intent == Intent::Discard) {
            let says_so = ticks.has(at) && list.layout != Layout::Review;
            row.action = if says_so { words::action(offer.proposals()) } else { String::new() };
        }
        row
    };
    match (&list.outline[place.entry], place.inside) {
        (_, Some(at)) => {
            let row = piece(at);
            Row { name: format!("  {}", row.name), ..row }
        }
        (Entry::Piece(at, is_flagged), _) => piece(*at).flagged(*is_flagged),
        (Entry::Fold(row, members), _) => {
            let sign = if members.is_empty() {
                ' '
            } else if list.is_open(place) {
                '▾'
            } else {
                '▸'
            };
            let size = disk::of_debris(members.iter().map(|at| &pieces[*at]), sizes);
            Row { name: format!("{sign} {}", row.name), size, ..row.clone() }
        }
        (Entry::Heading(_), _) => Row::default(),
    }
}

fn lines(list: &List, table: &Table, at: usize, row: &Row) -> Vec<String> {
    let place = list.places[at];
    if let Entry::Heading(heading) = &list.outline[place.entry] {
        return vec![heading.clone()];
    }
    let mark = match list.boxed_at(place).iter().map(|at| list.ticks.has(*at)).all_equal_value() {
        Ok(true) => "[x]",
        Ok(false) => "[ ]",
        Err(_) if list.boxed_at(place).is_empty() => "   ",
        Err(_) => "[-]",
    };
    let (cursor, style) = if at == list.cursor { ('>', CURSOR) } else { (' ', Style::new()) };
    let margins = std::iter::once(format!("{style}{cursor} {mark}{style:#} "));
    let margins = margins.chain(std::iter::repeat(" ".repeat(MARGIN)));
    margins.zip(table.lines(row, style)).map(|(margin, line)| margin + &line).collect()
}

/// What could not be checked, and what the ticks do to the disk.
fn remarks(list: &List) -> Vec<String> {
    let failed = list.survey.unchecked.iter().filter(|it| !it.routine).collect_vec();
    let mut lines = Vec::new();
    for it in failed.iter().take(MAX_UNCHECKED) {
        let words = one_line(format_args!("{}: {}", it.what, it.why));
        lines.push(format!("{BOLD}Not checked:{BOLD:#} {words}"));
    }
    if failed.len() > MAX_UNCHECKED {
        lines.push(dim(format_args!(
            "and {} more, listed once you go on",
            failed.len() - MAX_UNCHECKED
        )));
    }
    let ticked = list.ticks.all().flat_map(|offer| offer.items.iter().copied());
    lines.extend(disk::forecast(list.sizes.of_removing(ticked)).map(dim));
    lines
}

fn evidence_at_cursor(list: &List, room: usize) -> Vec<String> {
    let Some(at) = list.places.get(list.cursor).and_then(|place| list.piece_at(*place)) else {
        return vec![dim("Press Right to open this group, and see the evidence for each row.")];
    };
    let piece = &list.pieces[at];
    // The commands that check it are too long for here.
    let words = |item| evidence::lines(item, false).into_iter().filter(|line| !line.is_empty());
    let mut lines =
        piece.items().flat_map(words).flat_map(|line| wrap(&line, width())).collect_vec();
    let more = if lines.len() >= room { "the rest" } else { "commands that check it" };
    lines.truncate(room.max(1) - 1);
    let id = coda::text::shell_word(&words::shown_id(&piece.lead.id));
    lines.push(dim(format_args!("`git wrapup explain {id}` has {more}.")));
    lines
}
