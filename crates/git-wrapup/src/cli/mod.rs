//! Parses the command line and hands it to one file per command.

mod apply;
mod board;
mod brief;
mod candidates;
mod complete;
mod disk;
mod doctor;
mod evidence;
mod free;
mod help;
mod here;
mod layout;
mod log;
mod manual;
mod outgoing;
mod output;
mod records;
mod report;
mod results;
mod ritual;
mod rows;
mod scope;
mod screen;
mod sessions;
mod steps;
mod summary;
mod survey;
mod undo;
mod when;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, error::ErrorKind};
use coda::{Result, anchor};

use self::{
    records::{close, park, parked, resume, show, sync},
    scope::Scope,
    sessions::{hook, list, note, setup, start, track},
};

/// Give a working session a good ending.
///
/// With no command, it guides you through cleaning up. Without a terminal, it prints the survey.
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
    /// Record a thread of work and its next action, and save the work
    Park(park::Args),
    /// List the open records
    Parked(parked::Args),
    /// Print a record, what has changed since, and where its work is
    Show(show::Args),
    /// Resume a thread: restore its work and close its record
    Resume(resume::Args),
    /// Say whether a next action names somewhere to start
    ///
    /// If it does, the status is 0. If not, it prints the question, with status 1.
    #[command(after_long_help = anchor::GRAMMAR)]
    Hint {
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// Save a summary of the session, and print how to resume
    Close(close::Args),
    /// Exchange records with the remote, and receive saved work
    Sync(sync::Args),
    /// List the sessions that left something and were never wrapped up
    Sessions(list::Args),
    /// Begin a session, so that a survey can say what it made
    ///
    /// It notes what exists already.
    Start,
    /// Claim something outside git for this session
    Track(track::Args),
    /// Save a decision or a problem that is not written down yet
    Note(note::Args),
    /// Run one of an agent's hooks, with its JSON on standard input
    Hook {
        /// session-start, pre-tool-use, post-tool-use or session-end
        event: String,
    },
    /// Install the skills and hooks for an agent, or the man pages
    Setup(setup::Args),
    /// Say what works here, and what to do about the rest
    Doctor,
    /// Print the script that completes commands, ids and records
    ///
    /// In bash or zsh, add `source <(git wrapup completions SHELL)` to your start-up file. In fish, add
    /// `git wrapup completions fish | source`.
    Completions {
        shell: complete::Shell,
    },
    /// What those scripts call: prints what could stand for the last word, and a description
    #[command(hide = true)]
    Complete {
        words: Vec<OsString>,
    },
}

pub fn main() -> ExitCode {
    // A hook follows every tool call, and building the parser would be a good part of its time.
    if let Some(event) = hook::event_in_arguments() {
        hook::run(&event);
        return ExitCode::SUCCESS;
    }
    // Lost output is a failure too.
    let outcome = match parse() {
        Ok(cli) => match run(cli).and_then(|status| output::written().map(|()| status)) {
            Ok(status) => return status,
            failed => failed,
        },
        Err(usage) => print_usage(&usage),
    };
    let status = outcome.inspect_err(output::error).unwrap_or(ExitCode::FAILURE);
    // An agent takes any other status from a hook for a reason to stop.
    let typed = Cli::command().ignore_errors(true).try_get_matches();
    let is_hook = typed.is_ok_and(|typed| typed.subcommand_name() == Some("hook"));
    if is_hook { ExitCode::SUCCESS } else { status }
}

fn parse() -> Result<Cli, clap::Error> {
    let mut program = help::grouped(Cli::command());
    let cli = Cli::from_arg_matches(&program.try_get_matches_from_mut(std::env::args_os())?)?;
    if cli.command.is_some() && cli.scope.repositories.is_folder() {
        return Err(program.error(ErrorKind::ArgumentConflict, "put --under after the command"));
    }
    Ok(cli)
}

fn print_usage(usage: &clap::Error) -> Result<ExitCode> {
    let printed = usage.print();
    if !usage.use_stderr() {
        output::note(printed);
    }
    output::written().map(|()| (usage.exit_code() as u8).into())
}

fn run(cli: Cli) -> Result<ExitCode> {
    coda::log::init()?;
    here::change_to(&cli.directory)?;
    match cli.command {
        Some(Command::Survey(args)) => survey::run(args)?,
        Some(Command::Explain(args)) => survey::explain(args)?,
        Some(Command::Apply(args)) => return apply::apply(args),
        Some(Command::Discard(args)) => return apply::discard(args),
        Some(Command::Undo(args)) => return undo::run(args),
        Some(Command::Log(args)) => log::run(args)?,
        Some(Command::Free(args)) => return free::run(args),
        Some(Command::Park(args)) => park::run(args)?,
        Some(Command::Parked(args)) => parked::run(args)?,
        Some(Command::Show(args)) => show::run(args)?,
        Some(Command::Resume(args)) => return resume::run(args),
        Some(Command::Hint { text }) if anchor::has_anchor(&text.join(" ")) => {}
        Some(Command::Hint { .. }) => {
            output::say(anchor::QUESTION);
            return Ok(ExitCode::FAILURE);
        }
        Some(Command::Close(args)) => close::run(args)?,
        Some(Command::Sync(args)) => return sync::run(args),
        Some(Command::Sessions(args)) => list::run(args)?,
        Some(Command::Start) => start::run()?,
        Some(Command::Track(args)) => track::run(args)?,
        Some(Command::Note(args)) => note::run(args)?,
        Some(Command::Hook { event }) => hook::run(&event),
        Some(Command::Setup(args)) => return setup::run(args, Cli::command),
        Some(Command::Doctor) => doctor::run(),
        Some(Command::Completions { shell }) => complete::script(shell),
        Some(Command::Complete { words }) => complete::complete(words, Cli::command()),
        None if output::is_interactive() => return ritual::run(&cli.scope),
        None => survey::print(&cli.scope, false, false)?,
    }
    Ok(ExitCode::SUCCESS)
}
