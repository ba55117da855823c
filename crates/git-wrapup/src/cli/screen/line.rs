//! Asks for a line of text. `tui_input` does the editing.

use console::measure_text_width;
use crossterm::event::{Event, KeyCode, KeyModifiers};
use tui_input::{InputRequest, backend::crossterm::to_input_request};

use super::{Cancelled, Input, Screen, Wanted};
use crate::cli::{
    layout::{fit, height, width, wrap},
    output,
};

/// A text being typed, and the cursor in it.
#[derive(Default)]
pub struct Field(tui_input::Input);

impl Field {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    pub fn edit(&mut self, input: Input, screen: &mut Screen) {
        let key = match (input.letter(), input) {
            // One at a time, the letters of a long paste would take seconds.
            (Some(first), _) => {
                return self.insert(&format!("{first}{}", screen.keyboard.letters()));
            }
            (_, Input::Pasted(text)) => return self.insert(&text),
            (_, Input::Key(key)) => key,
            (_, Input::Resized) => return,
        };
        // These are as in a shell.
        let request = match (key.code, key.modifiers) {
            (KeyCode::Char('b') | KeyCode::Left, KeyModifiers::ALT) => {
                Some(InputRequest::GoToPrevWord)
            }
            (KeyCode::Char('f') | KeyCode::Right, KeyModifiers::ALT) => {
                Some(InputRequest::GoToNextWord)
            }
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => Some(InputRequest::DeleteFromStart),
            _ => to_input_request(&Event::Key(key)),
        };
        request.map(|request| self.0.handle(request));
    }

    fn halves(&self) -> (&str, &str) {
        let at = self.text().char_indices().nth(self.0.cursor());
        self.text().split_at(at.map_or(self.text().len(), |(at, _)| at))
    }

    fn insert(&mut self, text: &str) {
        let ((before, after), cursor) = (self.halves(), self.0.cursor() + text.chars().count());
        self.0 = tui_input::Input::new([before, text, after].concat()).with_cursor(cursor);
    }

    /// The rows that it fills, the first after `prompt`, and the cursor's row and column.
    pub fn layout(&self, prompt: char) -> (Vec<String>, (usize, usize)) {
        let (text, before) = (self.text(), self.halves().0);
        let (mut rows, mut end, mut cursor_row, mut row_start) = (Vec::new(), 0, 0, 0);
        for row in wrap(text, width() - 2) {
            // The spaces at which it wraps are in no row.
            let start = end + text[end..].find(&row).unwrap_or(0);
            if start <= before.len() {
                (cursor_row, row_start) = (rows.len(), start);
            }
            end = start + row.len();
            rows.push(format!("{} {row}", if rows.is_empty() { prompt } else { ' ' }));
        }
        (rows, (cursor_row, width().min(2 + measure_text_width(&before[row_start..]))))
    }
}

pub struct Line {
    screen: Screen,
    field: Field,
    /// What Up brings back, and after that what Down does.
    other: Option<Field>,
    is_recalled: bool,
}

impl Line {
    /// Shows `question`, unless it is empty, and begins its answer with `text`.
    pub fn open(question: &str, text: &str) -> Result<Self, Cancelled> {
        let mut screen = Screen::open()?;
        if !question.is_empty() {
            screen.print(question);
        }
        Ok(Self { screen, field: Field::new(text), other: None, is_recalled: false })
    }

    /// Lets Up bring back an earlier answer.
    pub fn recalling(self, earlier: Option<String>) -> Self {
        Self { other: earlier.map(|text| Field::new(&text)), ..self }
    }

    /// Takes typing until Enter, and returns the text.
    pub fn ask(self, help: &str) -> Result<String, Cancelled> {
        self.ask_with(help, None)
    }

    /// The same. Tab runs `on_tab`, which has the terminal to itself.
    pub fn ask_with(
        mut self,
        help: &str,
        mut on_tab: Option<&mut dyn FnMut()>,
    ) -> Result<String, Cancelled> {
        loop {
            let (rows, (row, column)) = self.field.layout('>');
            let room = height().max(3) - 2;
            let top = (row + 1).saturating_sub(room);
            let mut shown: Vec<String> = rows.iter().skip(top).take(room).cloned().collect();
            shown.push(output::dim(fit(&format!("  {help}"))));
            self.screen.draw(&shown, Some((row - top, column)));
            let input = self.screen.next(Wanted::Text)?;
            match (input.plain(), &mut self.other) {
                (Some(KeyCode::Enter), _) => {
                    self.screen.print(rows.join("\n").trim_end());
                    return Ok(self.field.text().trim().to_owned());
                }
                (Some(KeyCode::Tab), _) if let Some(on_tab) = &mut on_tab => {
                    self.screen.lend(on_tab)
                }
                (Some(key @ (KeyCode::Up | KeyCode::Down)), Some(other))
                    if self.is_recalled == (key == KeyCode::Down) =>
                {
                    std::mem::swap(&mut self.field, other);
                    self.is_recalled ^= true;
                }
                _ => self.field.edit(input, &mut self.screen),
            }
        }
    }
}
