//! The three ways of asking: a list to tick, one key, and a line of text.
//!
//! No row is ever wider than the terminal, so that redrawing can count on rows not wrapping.

use console::{Key, Term, measure_text_width, style, truncate_str};

use super::Asked;
use super::keys::{Input, Keys};

pub fn width() -> usize {
    usize::from(Term::stdout().size().1).max(20) - 1
}

fn write(text: &str) {
    _ = Term::stdout().write_str(text);
}

pub fn fit(row: &str) -> String {
    truncate_str(row, width(), "…").into_owned()
}

/// Breaks at spaces only, so that a file name stays whole wherever it fits on a row.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// Rows that are drawn again after each key, and wiped at the end.
#[derive(Default)]
struct Frame {
    /// The row that the cursor is on.
    cursor_row: usize,
}

impl Frame {
    fn draw(&mut self, rows: &[String], cursor: Option<(usize, usize)>) {
        let up = |rows: usize| if rows == 0 { String::new() } else { format!("\x1b[{rows}A") };
        let mut out =
            format!("\x1b[?25l\r{}{}\x1b[J", up(self.cursor_row), rows.join("\x1b[K\r\n"));
        self.cursor_row = rows.len().saturating_sub(1);
        if let Some((row, column)) = cursor {
            out.push_str(&format!("{}\x1b[{}G\x1b[?25h", up(self.cursor_row - row), column + 1));
            self.cursor_row = row;
        }
        write(&out);
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.draw(&[], None);
    }
}

pub struct Row {
    pub label: String,
    /// Shown under the list while the row has the cursor.
    pub detail: String,
    pub ticked: bool,
}

/// Returns whether each row ended up ticked. `enter` says what Enter would do with that many ticks.
pub fn tick(question: &str, rows: &[Row], enter: impl Fn(usize) -> String) -> Asked<Vec<bool>> {
    const DETAIL_ROWS: usize = 3;
    let keys = Keys::take();
    let mut frame = Frame::default();
    let mut ticked: Vec<bool> = rows.iter().map(|row| row.ticked).collect();
    let (mut at, mut top, last) = (0usize, 0usize, rows.len() - 1);
    loop {
        let height =
            usize::from(Term::stdout().size().0).saturating_sub(DETAIL_ROWS + 9).clamp(3, 20);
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
            shown.push(style(fit(&format!("      {top} above, {below} below"))).dim().to_string());
        }
        let mut detail = wrap(&rows[at].detail, width() - 6);
        if detail.len() > DETAIL_ROWS {
            detail[DETAIL_ROWS - 1] = detail[DETAIL_ROWS - 1..].join(" ");
        }
        let detail = detail.iter().take(DETAIL_ROWS).filter(|line| !line.is_empty());
        shown.extend(detail.map(|line| style(fit(&format!("      {line}"))).dim().to_string()));
        let count = ticked.iter().filter(|ticked| **ticked).count();
        shown.push(fit(&format!(
            "Enter {} · Space ticks · a all · n none · Esc stops",
            enter(count)
        )));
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
    let keys = Keys::take();
    let mut frame = Frame::default();
    let room = usize::from(Term::stdout().size().0).max(2) - 1;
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

/// A line of text being typed.
#[derive(Default)]
pub struct Line {
    text: Vec<char>,
    at: usize,
}

pub enum Ended {
    Enter,
    Tab,
}

impl Line {
    pub fn holding(text: &str) -> Line {
        Line { text: text.chars().collect(), at: text.chars().count() }
    }

    pub fn text(&self) -> String {
        self.text.iter().collect::<String>().trim().to_owned()
    }

    /// Takes typing until Enter, and returns the text.
    pub fn ask(mut self, help: &str) -> Asked<String> {
        while let Ended::Tab = self.edit(help)? {}
        Ok(self.text())
    }

    /// Takes typing until Enter, which leaves the answer on the screen, or Tab.
    pub fn edit(&mut self, help: &str) -> Asked<Ended> {
        let keys = Keys::take();
        let mut frame = Frame::default();
        loop {
            let (rows, (row, column)) = self.layout();
            let room = usize::from(Term::stdout().size().0).max(3) - 2;
            let top = (row + 1).saturating_sub(room);
            let mut shown: Vec<String> = rows.iter().skip(top).take(room).cloned().collect();
            shown.push(style(fit(&format!("  {help}"))).dim().to_string());
            frame.draw(&shown, Some((row - top, column)));
            match keys.next()? {
                Input::Key(Key::Enter) => {
                    drop(frame);
                    write(&format!("{}\r\n", rows.join("\r\n").trim_end()));
                    return Ok(Ended::Enter);
                }
                Input::Key(Key::Tab) => return Ok(Ended::Tab),
                Input::Key(key) => self.press(key),
                Input::Pasted(text) => self.insert(&text),
            }
        }
    }

    fn insert(&mut self, text: &str) {
        self.text.splice(self.at..self.at, text.chars());
        self.at += text.chars().count();
    }

    fn press(&mut self, key: Key) {
        let (at, end) = (self.at, self.text.len());
        let starts_word = |&i: &usize| i == 0 || (self.text[i - 1] == ' ' && self.text[i] != ' ');
        let word_before = (0..at).rfind(starts_word).unwrap_or(0);
        let word_after = (at + 1..end).find(starts_word).unwrap_or(end);
        let sequence: String = if let Key::UnknownEscSeq(sequence) = &key {
            sequence.iter().collect()
        } else {
            String::new()
        };
        // Where the cursor goes, and what is deleted.
        let (to, deleted) = match (key, sequence.as_str()) {
            (Key::Char(c), _) if !c.is_control() => return self.insert(c.encode_utf8(&mut [0; 4])),
            (Key::Backspace, _) => (at.saturating_sub(1), at.saturating_sub(1)..at),
            (Key::Del, _) => (at, at..(at + 1).min(end)),
            (Key::Char('\x17'), _) | (_, "\x7f") => (word_before, word_before..at),
            (Key::Char('\x15'), _) => (0, 0..at),
            (Key::Char('\x0b'), _) => (at, at..end),
            (Key::ArrowLeft | Key::Char('\x02'), _) => (at.saturating_sub(1), 0..0),
            (Key::ArrowRight | Key::Char('\x06'), _) => ((at + 1).min(end), 0..0),
            (_, "b" | "[1;5D" | "[1;3D") => (word_before, 0..0),
            (_, "f" | "[1;5C" | "[1;3C") => (word_after, 0..0),
            (Key::Home, _) => (0, 0..0),
            (Key::End, _) => (end, 0..0),
            _ => return,
        };
        self.text.drain(deleted);
        self.at = to;
    }

    /// The rows that the text fills, and the cursor's row and column.
    fn layout(&self) -> (Vec<String>, (usize, usize)) {
        let (mut rows, mut column, mut cursor) = (vec!["> ".to_owned()], 2, (0, 2));
        let width = width();
        for (index, c) in self.text.iter().enumerate() {
            let advance = measure_text_width(c.encode_utf8(&mut [0; 4]));
            if column + advance > width {
                rows.push("  ".into());
                column = 2;
            }
            rows.last_mut().expect("there is a first row").push(*c);
            column += advance;
            if index < self.at {
                cursor = (rows.len() - 1, column);
            }
        }
        (rows, cursor)
    }
}
