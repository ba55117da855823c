//! `git wrapup hook`. It always exits 0: an agent takes any other status for a verdict on its work.

use std::io::IsTerminal;

use clap::ValueEnum;
use coda::{Error, Result};
use git_wrapup::hook::{self, Event};

use crate::cli::output;

/// The event, if the whole command line is `hook EVENT`.
pub fn event_in_arguments() -> Option<String> {
    let [command, event] = Vec::from_iter(std::env::args_os().skip(1)).try_into().ok()?;
    event.into_string().ok().filter(|event| command == "hook" && !event.starts_with('-'))
}

pub fn run(event: &str) {
    let hint = "an agent runs this; see `git wrapup setup -h`";
    match coda::log::init().and_then(|()| answer(event)) {
        Ok(answer) => answer.iter().for_each(output::say),
        Err(error) => output::error(&error.or_hint(hint)),
    }
}

fn answer(event: &str) -> Result<Option<serde_json::Value>> {
    let Ok(event) = Event::from_str(event, false) else {
        return Err(Error::new(format!("there is no hook {event}"))
            .hint("the hooks are session-start, pre-tool-use, post-tool-use and session-end"));
    };
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(Error::new("a hook reads JSON on standard input"));
    }
    hook::handle(event, stdin)
}
