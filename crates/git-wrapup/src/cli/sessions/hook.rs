//! `git wrapup hook`. It always exits 0: an agent takes any other status for a verdict on its work.

use std::io::{IsTerminal, Read};

use coda::{Context, Error, Result};
use git_wrapup::{hook, hook::Event};

use crate::cli::output;

#[derive(clap::Args)]
pub struct Args {
    /// session-start, pre-tool-use, post-tool-use or session-end
    pub event: String,
}

pub fn run(event: &str) {
    match coda::log::init().and_then(|()| answer(event)) {
        Ok(Some(answer)) => output::say(answer),
        Ok(None) => {}
        Err(error) => {
            output::error(&error.or_hint("an agent runs this; see `git wrapup setup -h`"))
        }
    }
}

fn answer(event: &str) -> Result<Option<serde_json::Value>> {
    let event = match event {
        "session-start" => Event::SessionStart,
        "pre-tool-use" => Event::PreToolUse,
        "post-tool-use" => Event::PostToolUse,
        "session-end" => Event::SessionEnd,
        _ => {
            return Err(Error::new(format!("there is no hook {event}"))
                .hint("the hooks are session-start, pre-tool-use, post-tool-use and session-end"));
        }
    };
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(Error::new("a hook reads JSON on standard input"));
    }
    let mut input = Vec::new();
    stdin
        .take(hook::MAX_BYTES + 1)
        .read_to_end(&mut input)
        .context("cannot read the hook's input")?;
    hook::handle(event, &input)
}
