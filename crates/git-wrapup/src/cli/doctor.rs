//! `git wrapup doctor`.

use std::process::ExitCode;

use anstyle::AnsiColor;
use coda::{Error, text};
use git_wrapup::{doctor, model::Options};

use super::{
    output,
    output::{DIM, say},
};

pub fn run() -> ExitCode {
    let findings =
        output::with_progress(|progress| doctor::run(&Options { progress, ..Options::default() }));
    for (what, finding) in findings {
        let (colour, mark) =
            if finding.is_ok() { (AnsiColor::Green, "ok") } else { (AnsiColor::Yellow, "--") };
        let (style, Error { message, hint, .. }) =
            (colour.on_default(), finding.map_or_else(|error| error, Error::new));
        say(format_args!("{style}{mark}{style:#}  {what:<11} {}", text::line(&message)));
        hint.iter()
            .for_each(|hint| say(format_args!("{:16}{DIM}→ {}{DIM:#}", "", text::line(hint))));
    }
    ExitCode::SUCCESS
}
