//! `git wrapup sync`

use coda::{Result, text};

use crate::cli::{here, output};

#[derive(clap::Args)]
pub struct Args {
    /// By default: remote.pushDefault, wrapup.remote, the only remote, or origin
    remote: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let (_, store) = here::records()?;
    let remote = args.remote.as_deref().map_or_else(|| store.remote(), Ok)?;
    let synced = store.sync(remote, output::is_interactive())?;
    for (old, new) in &synced.renamed {
        let renamed = format!("{remote} has another {old}; the one from here is now {new}.");
        output::say(text::line(&renamed));
    }
    let received = text::count(synced.received, "file");
    output::say(text::line(&match (synced.received, synced.sent) {
        (0, 0) => format!("The records here and on {remote} are the same."),
        (_, sent) => format!("Received {received} from {remote}, and sent {sent}."),
    }));
    Ok(())
}
