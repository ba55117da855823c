//! Asks with a list to tick, or for one key.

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

/// Returns whether each row ended up ticked. `enter` says what Enter would do with that many ticks.
pub fn tick(question: &str, rows: &[Row], enter: impl Fn(usize) -> String) -> Asked<Vec<bool>> {
    let mut keys = Keys::take(|input| match input {
        Input::Key(Key::Char(letter)) => " xanjk".contains(*letter),
        other => matches!(other, Input::Key(_)),
    })?;
    let mut frame = Frame::default();
    let mut ticked: Vec<bool> = rows.iter().map(|row| row.ticked).collect();
    let (mut at, mut top, last) = (0usize, 0usize, rows.len() - 1);
    loop {
        let height = layout::height().saturating_sub(DETAIL_ROWS + 9).clamp(3, 20);
        top = top.clamp((at + 1).saturating_sub(height), at);
        let mut shown = vec![String::new(), style(fit(question)).bold().to_string()];
        for (index, row) in rows.iter().enumerate().skip(top).take(height) {
            let (cursor, mark) =
                (if index == at { '>' } else { ' ' }, if ticked[index] { 'x' } else { ' ' });
            let line = fit(&format!("{cursor} [{mark}] {}", row.label));
            shown.push(if index == at { style(line).cyan().to_string() } else { line });
        }
        if rows.len() > height {
            let below = rows.len().saturating_sub(top + height);
            shown.push(aside(&format!("{top} above, {below} below")));
        }
        shown.extend(rows[at].details());
        let enter = enter(ticked.iter().filter(|ticked| **ticked).count());
        shown.push(fit(&format!("Enter {enter} · Space ticks · a all · n none · Esc stops")));
        frame.draw(&shown, None);

        let Input::Key(key) = keys.next()? else { continue };
        match key {
            Key::Enter => return Ok(ticked),
            Key::Char(' ' | 'x') => ticked[at] ^= true,
            Key::Char('a') => ticked.fill(true),
            Key::Char('n') => ticked.fill(false),
            Key::ArrowUp | Key::Char('k') => at = at.checked_sub(1).unwrap_or(last),
            Key::ArrowDown | Key::Tab | Key::Char('j') => at = if at == last { 0 } else { at + 1 },
            Key::PageUp => at = at.saturating_sub(height),
            Key::PageDown => at = (at + height).min(last),
            Key::Home => at = 0,
            Key::End => at = last,
            _ => {}
        }
    }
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
