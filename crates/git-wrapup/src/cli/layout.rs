//! Fits text to the terminal.
//!
//! No row is ever wider than the terminal, so that redrawing can count on rows not wrapping.

use coda::{secret, text};
use console::{Term, truncate_str};

use crate::cli::output::{self, BOLD};

pub fn width() -> usize {
    usize::from(Term::stdout().size().1).max(20) - 1
}

pub fn height() -> usize {
    Term::stdout().size().0.into()
}

/// Secrets are hidden first, as one that was cut short would no longer be recognised.
pub fn fit(row: &str) -> String {
    truncate_str(&secret::hide(row), width(), "…").into_owned()
}

/// Breaks at spaces only, so that a file name stays whole wherever it fits on a row.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// Anybody's `text` after `label`, wrapped to the terminal under its own first letter.
pub fn wrapped(label: &str, text: &str) -> String {
    let text = secret::hide(text::line(text));
    if !output::is_interactive() {
        return format!("{label}{text}");
    }
    let indent = console::measure_text_width(label);
    let rows = wrap(&text, width().saturating_sub(indent).max(10));
    format!("{label}{}", rows.join(&format!("\n{:indent$}", "")))
}

/// Rows that are drawn again after each key, and wiped at the end.
#[derive(Default)]
pub struct Frame {
    /// The row that the cursor is on.
    cursor_row: usize,
}

impl Frame {
    pub fn draw(&mut self, rows: &[String], cursor: Option<(usize, usize)>) {
        let up = |rows: usize| if rows == 0 { String::new() } else { format!("\x1b[{rows}A") };
        let mut out =
            format!("\x1b[?25l\r{}{}\x1b[J", up(self.cursor_row), rows.join("\x1b[K\r\n"));
        self.cursor_row = rows.len().saturating_sub(1);
        if let Some((row, column)) = cursor {
            out.push_str(&format!("{}\x1b[{}G\x1b[?25h", up(self.cursor_row - row), column + 1));
            self.cursor_row = row;
        }
        _ = Term::stdout().write_str(&out);
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.draw(&[], None);
    }
}

pub fn heading(title: &str) {
    output::say(format_args!("{BOLD}{}{BOLD:#}", text::lines(title)));
}
