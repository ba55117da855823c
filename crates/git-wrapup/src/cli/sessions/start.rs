//! `git wrapup start`.

use coda::{Result, text};
use git_wrapup::session::lifetime;

use crate::cli::{here, output};

pub fn run() -> Result<()> {
    // A session can begin in the folder above several repositories.
    let repo = here::repo().ok();
    let (id, was_running) = lifetime::start(repo.as_ref())?;
    let id = text::line(&id);
    output::say(match (was_running, repo) {
        (true, _) => format!("The session {id} is already running."),
        (false, Some(_)) => format!("Began the session {id}. `git wrapup` ends it."),
        (false, None) => format!(
            "Began the session {id}, outside any repository. Run this in each one that you work in."
        ),
    });
    Ok(())
}
