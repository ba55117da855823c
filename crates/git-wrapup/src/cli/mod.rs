//! Parses the command line and hands it to one file per command.

mod output;
mod records;
mod ritual;
mod sessions;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use coda::{Result, git::Repo};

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
struct Scope {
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

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Records(records::Command),
    #[command(flatten)]
    Sessions(sessions::Command),
}

/// The repository that the command runs in. `-C` has already changed the working directory.
fn repo() -> Result<Repo> {
    Repo::discover(".".as_ref())
}

pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    for directory in cli.directory.iter().filter(|directory| !directory.as_os_str().is_empty()) {
        std::env::set_current_dir(directory).map_err(|cause| {
            coda::Error::new(format!("cannot change to {}: {cause}", directory.display()))
                .hint("give -C a folder that exists")
        })?;
    }
    match cli.command {
        Some(Command::Records(command)) => records::run(command),
        Some(Command::Sessions(command)) => sessions::run(command),
        None => ritual::run(cli.scope),
    }
}
