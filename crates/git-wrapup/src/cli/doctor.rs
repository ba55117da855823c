//! `git wrapup doctor`.

use anstyle::AnsiColor;
use coda::{Error, text};
use git_wrapup::{doctor, model::Options};

use super::output::{self, say};

pub fn run() {
    let findings =
        output::with_progress(|progress| doctor::run(&Options { progress, ..Options::default() }));
    for (what, finding) in findings {
        let (style, mark, Error { message, hint, .. }) = match finding {
            Ok(message) => (AnsiColor::Green.on_default(), "ok", Error::new(message)),
            Err(error) => (AnsiColor::Yellow.on_default(), "--", error),
        };
        say(format_args!("{style}{mark}{style:#}  {what:<11} {}", text::line(&message)));
        if let Some(hint) = hint {
            say(format_args!("{:16}{}", "", output::dim(format_args!("→ {hint}"))));
        }
    }
}
