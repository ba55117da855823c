//! Parses the command line and hands it to one file per command.

mod apply;
mod complete;
mod doctor;
mod free;
mod keys;
mod log;
mod manual;
mod output;
mod records;
mod report;
mod ritual;
mod sessions;
mod steps;
mod survey;
mod undo;

use std::{path::PathBuf, process::ExitCode, sync::OnceLock};

use clap::{CommandFactory, Parser};
use coda::{Result, git::Repo};
use git_wrapup::survey::Options;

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

/// Where a survey looks.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Scope {
    /// Do not fetch, and ask no forge
    #[arg(long)]
    offline: bool,
    /// Only this session's items
    #[arg(long)]
    mine: bool,
    /// Every repository that this session touched, or that is registered
    #[arg(long)]
    all: bool,
}

impl Scope {
    /// The options that keep a suggested command to what this one covered.
    fn flags(self) -> String {
        let options = Options { offline: self.offline, mine: self.mine, ..Options::default() };
        format!("{}{}", if self.all { " --all" } else { "" }, options.flags())
    }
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

/// The repository that the command runs in. `-C` has already changed the working directory.
fn repo() -> Result<Repo> {
    let repo = Repo::discover(".".as_ref())?;
    for id in git_wrapup::journal::interrupted(&repo) {
        let undo = suggested(&format!("git wrapup undo {id}"));
        output::aside(format_args!(
            "warning: clean-up {id} is unfinished; `{undo}` restores what it removed"
        ));
    }
    Ok(repo)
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

/// Where `-C` has led, if it was given.
static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// A `git wrapup …` command to suggest, so that it acts on this repository from the person's folder.
fn suggested(command: &str) -> String {
    match FOLDER.get() {
        Some(folder) => {
            let folder = coda::text::shell_word(&folder.to_string_lossy());
            command.replacen("git wrapup", &format!("git -C {folder} wrapup"), 1)
        }
        None => command.to_owned(),
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    for directory in cli.directory.iter().filter(|directory| !directory.as_os_str().is_empty()) {
        std::env::set_current_dir(directory).map_err(|cause| {
            coda::Error::new(format!("cannot change to {}: {cause}", directory.display()))
                .hint("give -C a folder that exists")
        })?;
    }
    if !cli.directory.is_empty() {
        _ = std::env::current_dir().map(|folder| FOLDER.set(folder));
    }
    match cli.command {
        Some(Command::Survey(args)) => survey::run(args),
        Some(Command::Explain(args)) => survey::explain(args),
        Some(Command::Apply(args)) => apply::apply(args),
        Some(Command::Discard(args)) => apply::discard(args),
        Some(Command::Undo(args)) => undo::run(args),
        Some(Command::Log(args)) => log::run(args),
        Some(Command::Free(args)) => free::run(args),
        Some(Command::Records(command)) => records::run(command),
        Some(Command::Sessions(command)) => sessions::run(command),
        Some(Command::Doctor) => Ok(doctor::run()),
        Some(Command::Completions(args)) => Ok(complete::script(args)),
        Some(Command::Complete(args)) => Ok(complete::complete(args)),
        None if output::is_interactive() => ritual::run(cli.scope),
        None => survey::run(cli.scope.into()),
    }
}
