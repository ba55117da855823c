//! Lines rows up in columns, and fits them to the terminal. What is at risk is never cut.

use anstyle::{AnsiColor, Style};
use console::{Alignment, measure_text_width as columns, pad_str};
use itertools::Itertools;

use super::words::Row;
use crate::cli::{
    layout::{cut, wrap},
    output::DIM,
};

/// A longer name does not push the other rows to the right.
const WIDEST_NAME: usize = 34;
/// A description goes on a line of its own, unless there is room for this much of its two parts.
const LEAST_ABOUT: usize = 48;
const LEAST_SUBJECT: usize = 20;
const RISK: Style = AnsiColor::Yellow.on_default().bold();

/// The widths of the columns.
pub struct Table {
    /// Of the whole row, if there is a limit.
    width: Option<usize>,
    name: usize,
    session: usize,
    size: usize,
    age: usize,
}

impl Table {
    pub fn new<'a>(rows: impl Iterator<Item = &'a Row> + Clone, width: Option<usize>) -> Self {
        let widths = |cell: fn(&Row) -> &String| rows.clone().map(move |row| columns(cell(row)));
        let widest = |cell| widths(cell).max().unwrap_or(0);
        let longest_name = width.map_or(WIDEST_NAME, |width| WIDEST_NAME.min(width / 3));
        let longest_session = width.map_or(0, |width| if width < 60 { 0 } else { width / 5 });
        Self {
            width,
            name: widths(|row| &row.name).filter(|it| *it <= longest_name).max().unwrap_or(0),
            session: widest(|row| &row.session).min(longest_session),
            size: widest(|row| &row.size),
            age: widest(|row| &row.age),
        }
    }

    /// One line, or more if the row does not fit on one. `style` is for its name.
    pub fn lines(&self, row: &Row, style: Style) -> Vec<String> {
        let risk = styled(RISK, &row.risk);
        let action =
            if row.action.is_empty() { String::new() } else { format!("→ {}", row.action) };
        let head = |name: &str| {
            joined([&pad_str(&styled(style, name), self.name, Alignment::Left, None), &risk])
        };
        let Some(width) = self.width else {
            let facts = [&row.size, &row.age, &row.session].into_iter().filter(|it| !it.is_empty());
            let facts = Some(facts.format(", ").to_string()).filter(|it| !it.is_empty());
            let facts = facts.map(|it| styled(DIM, &format!("({it})"))).unwrap_or_default();
            return vec![joined([
                &head(&row.name),
                &row.description(),
                &facts,
                &styled(DIM, &action),
            ])];
        };

        let facts = self.facts(row);
        let beside_facts =
            width.saturating_sub(if facts.is_empty() { 0 } else { columns(&facts) + 2 });
        let mut lines = vec![head(&row.name)];
        let mut room = beside_facts;
        if columns(&lines[0]) > beside_facts {
            // An id is copied from here, so it stays whole if the terminal is wide enough at all.
            lines = vec![styled(style, &cut(&row.name, width))];
            let risks = wrap(&row.risk, beside_facts.saturating_sub(2).max(8));
            lines.extend(risks.iter().map(|risk| format!("  {}", styled(RISK, risk))));
        }
        let with_facts = lines.len() - 1;
        let left = |lines: &[String], room: usize| {
            lines.last().map_or(0, |line| room.saturating_sub(columns(line) + 2))
        };
        let description = row.description();
        let least =
            columns(&row.about).min(LEAST_ABOUT) + columns(&row.subject).min(LEAST_SUBJECT) + 3;
        if left(&lines, room) < least.min(columns(&description)) {
            lines.push(String::new());
            room = width;
        }
        let about = cut(&description, left(&lines, room));
        append(&mut lines, &about);
        if columns(&action) <= left(&lines, room) {
            append(&mut lines, &action);
        } else {
            lines.extend(
                wrap(&action, width.saturating_sub(2).max(8)).iter().map(|it| format!("  {it}")),
            );
        }
        if !facts.trim().is_empty() && columns(&lines[with_facts]) <= beside_facts {
            let line = pad_str(&lines[with_facts], beside_facts + 2, Alignment::Left, None);
            lines[with_facts] = format!("{line}{}", styled(DIM, facts.trim_end()));
        }
        lines.retain(|line| !line.trim().is_empty());
        lines
    }

    /// The columns at the right.
    fn facts(&self, row: &Row) -> String {
        let session =
            if self.session > 0 { cut(&row.session, self.session) } else { String::new() };
        let cells = [(&session, self.session), (&row.size, self.size), (&row.age, self.age)];
        let cells = cells.into_iter().filter(|(_, width)| *width > 0);
        cells.map(|(text, width)| pad_str(text, width, Alignment::Right, None)).join("  ")
    }
}

/// Adds a cell to the last line, which it indents if it is the first.
fn append(lines: &mut [String], cell: &str) {
    if let Some(line) = lines.last_mut().filter(|_| !cell.is_empty()) {
        line.truncate(if line.trim().is_empty() { 0 } else { line.len() });
        line.extend(["  ", cell]);
    }
}

fn joined<const N: usize>(cells: [&str; N]) -> String {
    cells.into_iter().filter(|cell| !cell.is_empty()).join("  ")
}

fn styled(style: Style, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
}
