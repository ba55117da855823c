//! The commands for records.

mod close;
mod open;
mod park;
mod parked;
mod show;
mod sync;

use std::process::ExitCode;

use coda::{Result, anchor};

use crate::cli::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write and commit one record: a thread of work, and its next action
    Park(park::Args),
    /// List the open records
    Parked(parked::Args),
    /// Print a record, what has changed since, and the way back to its work
    Show(show::Args),
    /// Pick a thread up: print its record, and close it
    Resume(show::Args),
    /// Say whether a next action names somewhere to start (status 0), or print the question (1)
    #[command(after_long_help = anchor::GRAMMAR)]
    Hint {
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// Save the closure summary and print the lines that open the next session
    Close(close::Args),
    /// Exchange records with the remote
    Sync(sync::Args),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Park(args) => park::run(args),
        Command::Parked(args) => parked::run(args),
        Command::Show(args) => show::run(args, show::Then::Leave),
        Command::Resume(args) => show::run(args, show::Then::Close),
        Command::Close(args) => close::run(args),
        Command::Sync(args) => sync::run(args),
        Command::Hint { text } if anchor::has_anchor(&text.join(" ")) => Ok(ExitCode::SUCCESS),
        Command::Hint { .. } => {
            output::say(anchor::QUESTION);
            Ok(ExitCode::FAILURE)
        }
    }
}
