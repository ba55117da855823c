//! Parses the command line and hands it to one file per command.

mod apply;
mod candidates;
mod complete;
mod doctor;
mod free;
mod here;
mod keys;
mod layout;
mod log;
mod manual;
mod output;
mod records;
mod report;
mod ritual;
mod scope;
mod sessions;
mod steps;
mod summary;
mod survey;
mod undo;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser};
use coda::Result;

use self::scope::Scope;

/// Give a working session a good ending.
///
/// With no command, on a terminal: the closing ritual. Elsewhere: the survey.
#[derive(Parser)]
#[command(name = "git-wrapup", bin_name = "git wrapup", version)]
struct Cli {
    /// Run as if started in PATH
    #[arg(short = 'C', value_name = "PATH", global = true, value_hint = clap::ValueHint::DirPath)]
    directory: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Survey(survey::Args),
    Explain(survey::Explain),
    Apply(apply::Apply),
    Discard(apply::Discard),
    Undo(undo::Args),
    Log(log::Args),
    Free(free::Args),
    #[command(flatten)]
    Records(records::Command),
    #[command(flatten)]
    Sessions(sessions::Command),
    /// Say what works here, and what to do about the rest
    Doctor,
    Completions(complete::Completions),
    #[command(hide = true)]
    Complete(complete::Complete),
}

pub fn main() -> ExitCode {
    if let Some(status) = sessions::run_as_hook() {
        return status;
    }
    let status = match Cli::try_parse() {
        Ok(cli) => match checked(run(cli)) {
            Ok(status) => return status,
            Err(status) => status,
        },
        Err(usage) => checked(Ok(print_usage(&usage))).unwrap_or_else(|status| status),
    };
    // An agent takes any other status from a hook for a reason to stop.
    let typed = Cli::command().ignore_errors(true).try_get_matches();
    if typed.is_ok_and(|typed| typed.subcommand_name() == Some("hook")) {
        ExitCode::SUCCESS
    } else {
        status
    }
}

/// A command's status, or a failure that has now been reported. Lost output is one.
fn checked(outcome: Result<ExitCode>) -> Result<ExitCode, ExitCode> {
    let outcome = outcome.and_then(|status| output::written().map(|()| status));
    outcome.inspect_err(output::error).or(Err(ExitCode::FAILURE))
}

fn print_usage(usage: &clap::Error) -> ExitCode {
    let printed = usage.print();
    if !usage.use_stderr() {
        output::note(printed);
    }
    (usage.exit_code() as u8).into()
}

fn run(cli: Cli) -> Result<ExitCode> {
    coda::log::init()?;
    here::change_to(&cli.directory)?;
    match cli.command {
        Some(Command::Survey(args)) => survey::run(args),
        Some(Command::Explain(args)) => survey::explain(args),
        Some(Command::Apply(args)) => apply::apply(args),
        Some(Command::Discard(args)) => apply::discard(args),
        Some(Command::Undo(args)) => undo::run(args),
        Some(Command::Log(args)) => log::run(args),
        Some(Command::Free(args)) => free::run(args),
        Some(Command::Records(command)) => records::run(command),
        Some(Command::Sessions(command)) => sessions::run(command, Cli::command),
        Some(Command::Doctor) => Ok(doctor::run()),
        Some(Command::Completions(args)) => Ok(complete::script(args)),
        Some(Command::Complete(args)) => Ok(complete::complete(args, Cli::command())),
        None if output::is_interactive() => ritual::run(cli.scope),
        None => survey::run(cli.scope.into()),
    }
}
