//! Writes to the terminal, or to a pipe that may have closed.

use std::{
    fmt::Display,
    io::{IsTerminal, Write},
};

use anstyle::{AnsiColor, Style};
use coda::{Error, text};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Prints `text` and a line break. Styles are dropped where there is no terminal, or `NO_COLOR` is
/// set. Pass other people's words through `coda::text` first.
///
/// A reader that has gone away is no reason to stop half-way through a clean-up, so a failed write
/// is not an error.
pub fn say(text: impl Display) {
    let _ = anstream::stdout().write_all(format!("{text}\n").as_bytes());
}

/// As [`say`], on standard error.
pub fn aside(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string_pretty(value).expect("our own types serialise");
    let _ = std::io::stdout().write_all((text + "\n").as_bytes());
}

/// One `error:` line and one `hint:` line.
pub fn error(error: &Error) {
    let (red, cyan) = (AnsiColor::Red.on_default().bold(), AnsiColor::Cyan.on_default());
    let hint = error.hint.as_deref().unwrap_or("`git wrapup doctor` says what works here");
    aside(format_args!("{red}error:{red:#} {}", text::line(&error.message)));
    aside(format_args!("{cyan}hint:{cyan:#} {}", text::line(hint)));
}

/// Whether there is a person to ask.
pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}
