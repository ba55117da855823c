//! The closing ritual: survey, park, summary and reflection, close. Always in that order.

mod grouping;
mod keys;
pub(super) mod next_action;
mod parking;
mod prompt;
mod reflection;
mod written;

use std::process::ExitCode;

use coda::{
    Error, Result,
    git::Repo,
    store::{Reflection, Store},
    text,
};
use git_wrapup::{
    records::{self, Proposed},
    survey::{Facts, Options, Survey},
};

use super::{
    Scope,
    output::{self, BOLD},
    records::close,
};

/// Why the ritual does not go on.
pub enum Stop {
    /// Esc or Ctrl-C.
    Told,
    Failed(Error),
}

type Asked<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// One repository's part in the ritual.
struct Visit {
    repo: Repo,
    store: Store,
    facts: Facts,
    survey: Survey,
    proposed: Proposed,
    reflection: Reflection,
    /// Something that the person asked for was not done.
    fell_short: bool,
}

pub(super) fn run(scope: Scope) -> Result<ExitCode> {
    if !output::is_interactive() {
        output::json(&Visit::begin(super::repo()?, scope)?.survey);
        return Ok(ExitCode::SUCCESS);
    }
    written::stop_on_signal();
    match steps(scope) {
        Ok(code) => Ok(code),
        Err(Stop::Told) => written::stop(),
        Err(Stop::Failed(error)) => {
            let written = written::list();
            if !written.is_empty() {
                written::tell(&written);
            }
            Err(error)
        }
    }
}

fn steps(scope: Scope) -> Asked<ExitCode> {
    let mut visits = vec![Visit::begin(super::repo()?, scope)?];
    for visit in &mut visits {
        parking::threads(visit)?;
        parking::open_records(visit)?;
    }
    reflection::run(&mut visits)?;
    close::end_session(&visits[0].repo)?;
    close::print_next(&visits[0].survey.next);
    Ok(if visits.iter().any(|visit| visit.fell_short) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

impl Visit {
    fn begin(repo: Repo, scope: Scope) -> Result<Self> {
        let options = Options { offline: scope.offline, mine: scope.mine, ..Options::default() };
        let facts = Facts::gather(&repo, &options)?;
        let survey = facts.decide(&options);
        Ok(Self {
            store: Store::open(&repo)?,
            proposed: records::propose(&facts.records, &facts.local, &survey.items),
            reflection: records::summary(&repo, &facts, &survey),
            fell_short: false,
            repo,
            facts,
            survey,
        })
    }

    /// Says what went wrong, and lets the ritual go on: one failure costs only its own record.
    fn report(&mut self, error: &Error) {
        // If it was Ctrl-C that ended git, this is where the ritual stops.
        drop(written::list());
        output::error(error);
        self.fell_short = true;
    }
}

fn heading(title: &str) {
    output::say(format_args!("\n{BOLD}{}{BOLD:#}", text::line(title)));
}

/// Anybody's `text` after `label`, wrapped to the terminal under its own first letter.
pub fn wrapped(label: &str, text: &str) -> String {
    let text = text::line(text);
    if !output::is_interactive() {
        return format!("{label}{text}");
    }
    let indent = console::measure_text_width(label);
    let rows = prompt::wrap(&text, prompt::width().saturating_sub(indent).max(10));
    format!("{label}{}", rows.join(&format!("\n{:indent$}", "")))
}
