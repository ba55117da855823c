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
    cut(&secret::hide(row), width())
}

pub fn cut(text: &str, room: usize) -> String {
    truncate_str(text, room, "…").into_owned()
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

pub fn heading(title: &str) {
    output::say(format_args!("{BOLD}{}{BOLD:#}", text::lines(title)));
}
