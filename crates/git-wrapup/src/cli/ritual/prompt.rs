//! Asks with a list to tick or to pick from, or for one key.

use coda::{secret, text};
use console::{Key, style};

use super::stop::Asked;
use crate::cli::{
    keys::{Input, Keys},
    layout::{self, Frame, fit, width, wrap},
};

const DETAIL_ROWS: usize = 3;

pub struct Row {
    label: String,
    /// Shown under the list while the row has the cursor.
    detail: String,
    ticked: bool,
}

impl Row {
    /// `label` and `detail` may be anybody's text.
    pub fn new(label: &str, detail: &str, ticked: bool) -> Self {
        Self { label: text::line(label).into(), detail: secret::hide(text::line(detail)), ticked }
    }

    fn details(&self) -> impl Iterator<Item = String> {
        let mut rows = wrap(&self.detail, width() - 6);
        let rest = rows.split_off(rows.len().min(DETAIL_ROWS - 1)).join(" ");
        rows.into_iter().chain([rest]).filter(|row| !row.is_empty()).map(|row| aside(&row))
    }
}

fn aside(row: &str) -> String {
    style(fit(&format!("      {row}"))).dim().to_string()
}

/// Rows, and a cursor in them.
struct List<'a> {
    question: &'a str,
    rows: &'a [Row],
    /// It is wiped before the terminal is given back.
    frame: Frame,
    keys: Keys,
    at: usize,
    top: usize,
}

impl<'a> List<'a> {
    fn open(question: &'a str, rows: &'a [Row]) -> Asked<Self> {
        let keys = Keys::take(|input| match input {
            Input::Key(Key::Char(letter)) => " xanjk".contains(*letter),
            other => matches!(other, Input::Key(_)),
        })?;
        Ok(Self { question, rows, frame: Frame::default(), keys, at: 0, top: 0 })
    }

    /// Draws the list, with `mark` before each label, and returns the next key that does not move the cursor.
    fn key(&mut self, mark: impl Fn(usize) -> &'static str, help: &str) -> Asked<Key> {
        let (rows, last) = (self.rows, self.rows.len() - 1);
        loop {
            let (at, height) =
                (self.at, layout::height().saturating_sub(DETAIL_ROWS + 9).clamp(3, 20));
            self.top = self.top.clamp((at + 1).saturating_sub(height), at);
            let mut shown = vec![String::new(), style(fit(self.question)).bold().to_string()];
            for (index, row) in rows.iter().enumerate().skip(self.top).take(height) {
                let cursor = if index == at { '>' } else { ' ' };
                let line = fit(&format!("{cursor} {}{}", mark(index), row.label));
                shown.push(if index == at { style(line).cyan().to_string() } else { line });
            }
            if rows.len() > height {
                let below = rows.len().saturating_sub(self.top + height);
                shown.push(aside(&format!("{} above, {below} below", self.top)));
            }
            shown.extend(rows[at].details());
            shown.push(fit(help));
            self.frame.draw(&shown, None);

            let Input::Key(key) = self.keys.next()? else { continue };
            self.at = match key {
                Key::ArrowUp | Key::Char('k') => at.checked_sub(1).unwrap_or(last),
                Key::ArrowDown | Key::Tab | Key::Char('j') => (at + 1) % rows.len(),
                Key::PageUp => at.saturating_sub(height),
                Key::PageDown => (at + height).min(last),
                Key::Home => 0,
                Key::End => last,
                other => return Ok(other),
            };
        }
    }
}

/// Returns whether each row ended up ticked. `enter` says what Enter would do with that many ticks.
pub fn tick(question: &str, rows: &[Row], enter: impl Fn(usize) -> String) -> Asked<Vec<bool>> {
    let mut list = List::open(question, rows)?;
    let mut ticked: Vec<bool> = rows.iter().map(|row| row.ticked).collect();
    loop {
        let enter = enter(ticked.iter().filter(|ticked| **ticked).count());
        let help = format!("Enter {enter} · Space ticks · a all · n none · Esc stops");
        match list.key(|index| if ticked[index] { "[x] " } else { "[ ] " }, &help)? {
            Key::Enter => return Ok(ticked),
            Key::Char(' ' | 'x') => ticked[list.at] ^= true,
            Key::Char('a') => ticked.fill(true),
            Key::Char('n') => ticked.fill(false),
            _ => {}
        }
    }
}

/// Returns the place of the row that was picked. `enter` says what Enter does with it.
pub fn pick(question: &str, rows: &[Row], enter: &str) -> Asked<usize> {
    let mut list = List::open(question, rows)?;
    let help = format!("Enter {enter} · Up and Down move · Esc stops");
    while list.key(|_| "", &help)? != Key::Enter {}
    Ok(list.at)
}

/// Shows `rows` until Enter (`None`) or one of `letters` is pressed.
pub fn key(rows: &[String], letters: &str) -> Asked<Option<char>> {
    // One key answers, so that several at once are a paste.
    let mut keys = Keys::take(|_| false)?;
    let mut frame = Frame::default();
    let room = layout::height().max(2) - 1;
    let rows: Vec<String> = rows.iter().flat_map(|row| wrap(row, width())).collect();
    frame.draw(&rows[rows.len().saturating_sub(room)..], None);
    loop {
        match keys.next()? {
            Input::Key(Key::Enter) => return Ok(None),
            Input::Key(Key::Char(letter)) if letters.contains(letter.to_ascii_lowercase()) => {
                return Ok(Some(letter.to_ascii_lowercase()));
            }
            _ => {}
        }
    }
}
