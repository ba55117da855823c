//! The commands for sessions.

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

/// Runs a hook, if that is the whole command line. One follows every tool call of an agent, and
/// building the parser would be a good part of its time.
pub fn run_as_hook() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let [command, event] = &words[..] else { return None };
    let event = event.to_str().filter(|event| command == "hook" && !event.starts_with('-'))?;
    hook::run(event);
    Some(ExitCode::SUCCESS)
}

/// `program` gives the whole command line, for its man pages.
pub fn run(command: Command, program: fn() -> clap::Command) -> coda::Result<ExitCode> {
    match command {
        Command::Start => start::run()?,
        Command::Track(args) => track::run(args)?,
        Command::Note(args) => note::run(args)?,
        Command::Hook(args) => hook::run(&args.event),
        Command::Setup(args) => return setup::run(args, program),
    }
    Ok(ExitCode::SUCCESS)
}
