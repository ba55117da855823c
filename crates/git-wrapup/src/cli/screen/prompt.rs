//! Asks with a list to tick or to pick from, for one key, or for a yes or a no.

use coda::{Error, secret, text};
use console::style;
use crossterm::event::KeyCode;

use super::{Cancelled, Input, Screen, Wanted, line::Field};
use crate::cli::{
    layout::{self, fit, width, wrap},
    output,
};

type Asked<T> = Result<T, Cancelled>;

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

/// Where `key` takes a cursor that is at `at` in a list of `count` rows, if it moves it at all.
pub fn moved(key: KeyCode, at: usize, count: usize, page: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    Some(match key {
        KeyCode::Up | KeyCode::Char('k') => at.checked_sub(1).unwrap_or(last),
        KeyCode::Down | KeyCode::Tab | KeyCode::Char('j') => (at + 1) % count,
        KeyCode::PageUp => at.saturating_sub(page),
        KeyCode::PageDown => (at + page).min(last),
        KeyCode::Home => 0,
        KeyCode::End => last,
        _ => return None,
    })
}

/// Rows, and a cursor in them.
struct List<'a> {
    question: &'a str,
    rows: &'a [Row],
    screen: Screen,
    at: usize,
    top: usize,
}

impl<'a> List<'a> {
    fn open(question: &'a str, rows: &'a [Row]) -> Asked<Self> {
        Ok(Self { question, rows, screen: Screen::open()?, at: 0, top: 0 })
    }

    /// Draws the list, with `mark` before each label, and returns the next key that does not move the cursor.
    fn key(&mut self, mark: impl Fn(usize) -> &'static str, help: &str) -> Asked<KeyCode> {
        let rows = self.rows;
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
            self.screen.draw(&shown[shown.len().saturating_sub(layout::height())..], None);

            let Some(key) = self.screen.next(Wanted::Keys(" xanjk"))?.plain() else { continue };
            let Some(to) = moved(key, at, rows.len(), height) else { return Ok(key) };
            self.at = to;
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
            KeyCode::Enter => return Ok(ticked),
            KeyCode::Char(' ' | 'x') => ticked[list.at] ^= true,
            KeyCode::Char('a') => ticked.fill(true),
            KeyCode::Char('n') => ticked.fill(false),
            _ => {}
        }
    }
}

/// Returns the place of the row that was picked. `enter` says what Enter does with it.
pub fn pick(question: &str, rows: &[Row], enter: &str) -> Asked<usize> {
    let mut list = List::open(question, rows)?;
    let help = format!("Enter {enter} · Up and Down move · Esc stops");
    while list.key(|_| "", &help)? != KeyCode::Enter {}
    Ok(list.at)
}

/// Shows `rows` until Enter (`None`) or one of `letters` is pressed.
pub fn key(rows: &[String], letters: &str) -> Asked<Option<char>> {
    let mut screen = Screen::open()?;
    loop {
        let rows: Vec<String> = rows.iter().flat_map(|row| wrap(row, width())).collect();
        let room = layout::height().max(2) - 1;
        screen.draw(&rows[rows.len().saturating_sub(room)..], None);
        match screen.next(Wanted::OneKey)?.plain() {
            Some(KeyCode::Enter) => return Ok(None),
            Some(KeyCode::Char(letter)) if letters.contains(letter.to_ascii_lowercase()) => {
                return Ok(Some(letter.to_ascii_lowercase()));
            }
            _ => {}
        }
    }
}

/// Whether to go on. With `--yes`, always; on a terminal, if the person says so; elsewhere, never.
/// Enter alone says yes only to what can be undone.
pub fn confirm(yes: bool, question: &str, undoable: bool) -> coda::Result<bool> {
    output::written()?;
    if yes {
        return Ok(true);
    }
    if !output::is_interactive() {
        return Err(Error::new("nothing was done, as there is no terminal to ask on")
            .hint("add --yes to confirm"));
    }
    let agreed = agrees(question, undoable).unwrap_or(false);
    if !agreed {
        output::say("Nothing was done.");
    }
    Ok(agreed)
}

/// Asks for a yes or a no. Enter alone says `by_default`, unless input was ignored: that may have been a no.
pub fn agrees(question: &str, mut by_default: bool) -> Asked<bool> {
    let mut screen = Screen::open()?;
    by_default &= !matches!(screen.early.trim_ascii_start().first(), Some(b'n' | b'N'));
    let (mut answer, mut remark) = (Field::default(), "");
    loop {
        let choice = if by_default { "[Y/n]" } else { "[y/N]" };
        let line = format!("{remark}{question} {choice} {}_", answer.text());
        // The last character only keeps the cursor's place.
        let mut rows = wrap(&line, width());
        let column = rows.last_mut().map_or(0, |row| {
            row.pop();
            console::measure_text_width(row)
        });
        screen.draw(&rows, Some((rows.len() - 1, column)));
        let input = screen.next(Wanted::Keys("yesnoYESNO"));
        let input = input.inspect_err(|_| screen.print(&rows.join("\n")))?;
        match input {
            Input::Pasted(_) => {
                (by_default, answer, remark) =
                    (false, Field::default(), "Pasted text is ignored. ");
            }
            _ if input.plain() == Some(KeyCode::Enter) => {
                screen.print(&rows.join("\n"));
                let answer = answer.text().trim().to_lowercase();
                return Ok(answer == "y" || answer == "yes" || (answer.is_empty() && by_default));
            }
            _ => answer.edit(input, &mut screen),
        }
    }
}
