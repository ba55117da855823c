//! Asks for a line of text.

use console::{Key, measure_text_width, style};

use super::stop::Asked;
use crate::cli::{
    keys::{Input, Keys},
    layout::{Frame, fit, height, width},
    output,
};

/// A line of text being typed.
pub struct Line {
    keys: Keys,
    text: Vec<char>,
    at: usize,
    /// What Up brings back, and after that what Down does.
    other: Option<Vec<char>>,
    is_recalled: bool,
}

pub enum Ended {
    Enter,
    Tab,
}

impl Line {
    /// Shows `question`, unless it is empty, and begins its answer with `text`.
    pub fn open(question: &str, text: &str) -> Asked<Line> {
        let keys = Keys::take(|_| true)?;
        if !question.is_empty() {
            output::say(question);
        }
        let (at, text) = (text.chars().count(), text.chars().collect());
        Ok(Line { keys, text, at, other: None, is_recalled: false })
    }

    /// Lets Up bring back an earlier answer.
    pub fn recalling(self, earlier: Option<String>) -> Self {
        Self { other: earlier.map(|text| text.chars().collect()), ..self }
    }

    /// Gives the terminal to another program while `run` lasts.
    pub fn lend<T>(&self, run: impl FnOnce() -> T) -> T {
        self.keys.lend(run)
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
        let mut frame = Frame::default();
        loop {
            let (rows, (row, column)) = self.layout();
            let room = height().max(3) - 2;
            let top = (row + 1).saturating_sub(room);
            let mut shown: Vec<String> = rows.iter().skip(top).take(room).cloned().collect();
            shown.push(style(fit(&format!("  {help}"))).dim().to_string());
            frame.draw(&shown, Some((row - top, column)));
            match self.keys.next()? {
                Input::Key(Key::Enter) => {
                    drop(frame);
                    output::say(rows.join("\n").trim_end());
                    return Ok(Ended::Enter);
                }
                Input::Key(Key::Tab) => return Ok(Ended::Tab),
                Input::Key(Key::ArrowUp) if !self.is_recalled => self.swap(),
                Input::Key(Key::ArrowDown) if self.is_recalled => self.swap(),
                Input::Key(key) => self.press(key),
                Input::Pasted(text) => self.insert(&text),
            }
        }
    }

    fn swap(&mut self) {
        if let Some(other) = &mut self.other {
            std::mem::swap(&mut self.text, other);
            (self.at, self.is_recalled) = (self.text.len(), !self.is_recalled);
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
        let sequence: String = match &key {
            Key::UnknownEscSeq(sequence) => sequence.iter().collect(),
            _ => String::new(),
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
        let (width, mut index) = (width(), 0);
        let columns = |c: &char| measure_text_width(c.encode_utf8(&mut [0; 4]));
        for word in self.text.split_inclusive(|c| *c == ' ') {
            let whole: usize = word.iter().map(columns).sum();
            for (nth, c) in word.iter().enumerate() {
                // A word goes to the next row in one piece, unless no row would hold it.
                let needed = if nth == 0 && 2 + whole <= width { whole } else { columns(c) };
                if column + needed > width {
                    rows.push("  ".into());
                    column = 2;
                }
                rows.last_mut().expect("there is a first row").push(*c);
                (column, index) = (column + columns(c), index + 1);
                if index <= self.at {
                    cursor = (rows.len() - 1, column);
                }
            }
        }
        (rows, cursor)
    }
}
