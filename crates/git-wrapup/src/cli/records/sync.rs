//! `git wrapup sync`

use std::process::ExitCode;

use coda::{Result, text};

use super::open::open;
use crate::cli::output;

#[derive(clap::Args)]
pub struct Args {
    /// By default: remote.pushDefault, wrapup.remote, the only remote, or origin
    remote: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (_, store) = open()?;
    let remote = args.remote.as_deref().map_or_else(|| store.remote(), Ok)?;
    let synced = store.sync(remote, output::is_interactive())?;
    for (old, new) in &synced.renamed {
        output::say(text::line(&format!(
            "{remote} has another {old}; the one from here is now {new}."
        )));
    }
    output::say(text::line(&match (synced.received, synced.sent) {
        (0, 0) => format!("The records here and on {remote} are the same."),
        (received, sent) => {
            format!("Received {} from {remote}, and sent {sent}.", text::count(received, "file"))
        }
    }));
    Ok(ExitCode::SUCCESS)
}
