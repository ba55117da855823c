//! The commands for sessions.

pub mod across;
mod hook;
mod note;
mod setup;
mod start;
mod track;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Begin a session: note what already exists, so that a survey can say what the session made
    Start,
    /// Claim something outside git for this session
    Track(track::Args),
    /// Keep a decision or a finding that only the conversation knows
    Note(note::Args),
    /// Run one of an agent's hooks, with its JSON on standard input
    Hook(hook::Args),
    /// Install the skills and hooks for an agent, or the man pages
    Setup(setup::Args),
}

pub fn run(command: Command) -> coda::Result<ExitCode> {
    match command {
        Command::Start => start::run()?,
        Command::Track(args) => track::run(args)?,
        Command::Note(args) => note::run(args)?,
        Command::Hook(args) => hook::run(args),
        Command::Setup(args) => return setup::run(args),
    }
    Ok(ExitCode::SUCCESS)
}
