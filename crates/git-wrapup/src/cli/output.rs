//! Writes to the terminal, or to a pipe that may have closed.

use std::{
    fmt::Display,
    io::{
        IsTerminal, Write, {self},
    },
    process::ExitCode,
    sync::{OnceLock, mpsc},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use coda::{Error, text};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Why standard output could not be written.
static FAILURE: OnceLock<String> = OnceLock::new();

/// Prints `text` and a line break. Styles are dropped where there is no terminal, or `NO_COLOR` is
/// set. Pass other people's words through `coda::text` first.
///
/// A failed write is no reason to stop half-way through a clean-up, so it is left for [`written`].
pub fn say(text: impl Display) {
    note(anstream::stdout().write_all(format!("{text}\n").as_bytes()));
}

/// Anybody's `text`, as one line that is safe to print.
pub fn one_line(text: impl Display) -> String {
    text::line(&text.to_string()).into_owned()
}

/// As [`one_line`], and dimmed.
pub fn dim(text: impl Display) -> String {
    format!("{DIM}{}{DIM:#}", one_line(text))
}

/// Remembers a failed write. A closed pipe is none: its reader has all that it wants.
pub fn note(write: io::Result<()>) {
    if let Some(cause) = write.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| cause.to_string());
    }
}

/// Fails if anything that was printed so far has been lost.
pub fn written() -> coda::Result<()> {
    FAILURE.get().map_or(Ok(()), |cause| {
        Err(Error::new(format!("cannot write to standard output: {cause}"))
            .hint("send it somewhere else; `git wrapup log` lists any clean-up that was done"))
    })
}

/// As [`say`], on standard error.
pub fn aside(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn warn(text: impl Display) {
    aside(format_args!("warning: {}", one_line(text)));
}

pub fn json(value: &impl serde::Serialize) {
    plain(serde_json::to_string_pretty(value).expect("our own types serialise"));
}

/// Prints `text` byte for byte, and a line break.
pub fn plain(text: String) {
    note(io::stdout().write_all((text + "\n").as_bytes()));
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

/// The terminal's width, if standard output is one.
pub fn width() -> Option<usize> {
    let terminal = console::Term::stdout();
    terminal.is_term().then(|| terminal.size().1.into())
}

/// Runs `work`, which says what it is busy with. On a terminal, a spinner shows that once the work
/// has lasted long enough to be felt.
pub fn with_progress<T>(work: impl FnOnce(&(dyn Fn(&str) + Sync)) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(&|_| {});
    }
    let spinner = &ProgressBar::hidden().with_style(ProgressStyle::default_spinner());
    let (done, waiting) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = Duration::from_millis(200);
            while waiting.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                if spinner.is_hidden() {
                    spinner.set_draw_target(ProgressDrawTarget::stderr());
                }
                spinner.tick();
                pause = Duration::from_millis(80);
            }
        });
        let _done = done;
        work(&|busy| spinner.set_message(one_line(busy)))
    });
    spinner.finish_and_clear();
    result
}

pub fn status(done: bool) -> ExitCode {
    if done { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
