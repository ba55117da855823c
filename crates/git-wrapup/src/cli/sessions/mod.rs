//! The commands for sessions.

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> coda::Result<ExitCode> {
    match command {}
}
