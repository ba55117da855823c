//! The closing ritual.

use std::process::ExitCode;

use super::{
    Scope,
    output::{self, BOLD, DIM},
};

pub(super) fn run(scope: Scope) -> coda::Result<ExitCode> {
    let options = git_wrapup::survey::Options {
        offline: scope.offline,
        mine: scope.mine,
        ..Default::default()
    };
    let survey = git_wrapup::survey::Survey::take(&super::repo()?, &options)?;
    match output::is_interactive() {
        true => output::say(format_args!("{BOLD}{}{BOLD:#} {DIM}items{DIM:#}", survey.items.len())),
        false => output::json(&survey),
    }
    Ok(ExitCode::SUCCESS)
}
