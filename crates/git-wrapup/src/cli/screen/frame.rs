//! Draws the open question again after each key, and puts the terminal back as it was.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use crossterm::{
    cursor::{Hide, MoveToColumn, MoveUp, Show},
    event::{DisableBracketedPaste, EnableBracketedPaste},
    execute, queue,
    terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate},
};

use super::keyboard::{self, Cancelled, Input, Keyboard, Wanted};
use crate::cli::output;

/// How often a question that waits looks whether the terminal is still there.
const POLL: Duration = Duration::from_millis(500);

/// Whether a question is open. A signal handler has to know too.
static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// The terminal, for as long as one question is open. What it has drawn is wiped when it is dropped.
pub struct Screen {
    pub keyboard: Keyboard,
    /// What arrived before the question, and answers nothing.
    pub early: Vec<u8>,
    /// How far the cursor is below the first row that was drawn.
    cursor_row: u16,
}

impl Screen {
    pub fn open() -> Result<Self, Cancelled> {
        IS_OPEN.store(true, Ordering::SeqCst);
        let mut screen = Self { keyboard: Keyboard::default(), early: Vec::new(), cursor_row: 0 };
        terminal::enable_raw_mode().or(Err(Cancelled::Interrupt))?;
        screen.early = keyboard::take_early_input()?;
        // crossterm hears of a resize only from its first poll on.
        _ = crossterm::event::poll(Duration::ZERO);
        _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(screen)
    }

    /// No row may be as wide as the terminal, and all have to fit on it. `cursor` is a row and a column.
    pub fn draw(&mut self, rows: &[String], cursor: Option<(usize, usize)>) {
        if !self.keyboard.is_ahead() {
            _ = self.try_to_draw(rows, cursor);
        }
    }

    fn try_to_draw(&mut self, rows: &[String], cursor: Option<(usize, usize)>) -> io::Result<()> {
        let up =
            |out: &mut Vec<u8>, rows| if rows > 0 { queue!(out, MoveUp(rows)) } else { Ok(()) };
        let mut out = Vec::new();
        queue!(out, BeginSynchronizedUpdate, Hide, MoveToColumn(0))?;
        up(&mut out, self.cursor_row)?;
        let is_styled = console::colors_enabled();
        for (nth, row) in rows.iter().enumerate() {
            let row = if is_styled { row.into() } else { console::strip_ansi_codes(row) };
            write!(out, "{}{row}", if nth > 0 { "\r\n" } else { "" })?;
            queue!(out, Clear(ClearType::UntilNewLine))?;
        }
        queue!(out, Clear(ClearType::FromCursorDown))?;
        // A hidden cursor waits in the first row. It stays there when a resize wraps the rows anew.
        let (row, column) = cursor.unwrap_or_default();
        up(&mut out, rows.len().saturating_sub(row + 1) as u16)?;
        queue!(out, MoveToColumn(column as u16))?;
        if cursor.is_some() {
            queue!(out, Show)?;
        }
        queue!(out, EndSynchronizedUpdate)?;
        self.cursor_row = row as u16;
        io::stdout().write_all(&out).and_then(|()| io::stdout().flush())
    }

    /// Puts lines that stay in the place of what was drawn.
    pub fn print(&mut self, text: &str) {
        _ = self.try_to_draw(&[], None);
        output::say(text.replace('\n', "\r\n") + "\r");
    }

    pub fn next(&mut self, wanted: Wanted) -> Result<Input, Cancelled> {
        loop {
            if let Some(input) = self.keyboard.next_within(POLL, wanted)? {
                return Ok(input);
            }
        }
    }

    /// Gives the terminal to another program while `run` lasts.
    pub fn lend<T>(&mut self, run: impl FnOnce() -> T) -> T {
        self.close();
        let result = run();
        IS_OPEN.store(true, Ordering::SeqCst);
        _ = terminal::enable_raw_mode();
        _ = execute!(io::stdout(), EnableBracketedPaste);
        result
    }

    fn close(&mut self) {
        _ = self.try_to_draw(&[], None);
        restore();
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.close();
    }
}

/// Undoes what an open question did to the terminal.
pub fn restore() {
    if IS_OPEN.swap(false, Ordering::SeqCst) {
        let wipe = Clear(ClearType::FromCursorDown);
        _ = execute!(io::stdout(), MoveToColumn(0), wipe, DisableBracketedPaste, Show);
        _ = terminal::disable_raw_mode();
    }
}
