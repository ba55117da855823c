//! An agent's hooks. Every agent sends the same JSON, and any field may be missing.

mod call;
mod greeting;
mod paths;
mod shell;
mod tool_use;

use std::{io::Read, path::PathBuf};

use coda::{Context, Error, Result, git::Repo};
use serde_json::{Value, json};

use self::call::{News, scratchpad};
use crate::{
    agents::{self, variable},
    session::{
        account::Session,
        caller,
        entry::{Claim, Entry, Scratch},
        host::Host,
        ledger::Depth,
        lifetime,
    },
    system::checkout::Checkout,
};

/// A payload holds the file that a tool wrote, so this is far above any that a model can write.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Event {
    SessionStart,
    PreToolUse,
    PostToolUse,
    SessionEnd,
}

/// Takes note of an event, and returns what to answer the agent, if anything.
pub fn handle(event: Event, json: impl Read) -> Result<Option<Value>> {
    let (mut json, mut input) = (json.take(MAX_BYTES + 1), Vec::new());
    json.read_to_end(&mut input).context("cannot read the hook's input")?;
    if input.len() as u64 > MAX_BYTES {
        return Err(Error::new("the hook's input is over 64 MB"));
    }
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input);
    let payload: Value = serde_json::from_slice(input).context("the hook's input is not JSON")?;
    let given = payload["cwd"].as_str().map_or(PathBuf::from("."), PathBuf::from);
    // The folder is gone when the agent has just removed the worktree that it was in.
    let cwd = given.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    let checkout = Checkout::holding(&cwd);
    let here = checkout.as_ref().map(|checkout| checkout.common_dir.as_path());
    let id = payload["session_id"].as_str().filter(|id| !id.is_empty());
    let is_tool_use = matches!(event, Event::PreToolUse | Event::PostToolUse);
    let depth = if is_tool_use { Depth::Skimmed } else { Depth::Whole };
    let mut session = match variable(agents::SESSION_VARIABLE).as_deref().or(id) {
        Some(id) => Session::read_to(depth, id, here),
        None if let Some(session) = caller::session(here) => session,
        None => return Err(Error::new("the hook's input names no session")),
    };
    match event {
        Event::SessionStart => session_start(&payload, &mut session, checkout.as_ref()),
        Event::PreToolUse => {
            paths::announce(&session.id);
            Ok(None)
        }
        Event::PostToolUse => {
            let news = tool_use::read(&payload, &session, &cwd, checkout.as_ref());
            post_tool_use(&mut session, checkout.as_ref(), news).map(|()| None)
        }
        Event::SessionEnd => session.end(Entry::Ended).map(|()| None),
    }
}

fn agent(session: &Session) -> Option<Entry> {
    caller::declared_agent(&session.id).or_else(Host::above_caller).map(Entry::Agent)
}

fn session_start(
    payload: &Value,
    session: &mut Session,
    checkout: Option<&Checkout>,
) -> Result<Option<Value>> {
    let repo = checkout.and_then(|checkout| Repo::open(&checkout.root).ok());
    let checkout = checkout.filter(|_| repo.is_some());
    let is_new = !session.is_live() && (session.active.is_none() || payload["source"] != "compact");
    let mut entries =
        Vec::from_iter(agent(session).filter(|_| is_new || payload["source"] == "resume"));
    entries.extend(checkout.map(|checkout| Entry::At(checkout.position())));
    let pad = scratchpad(payload).map(|path| Claim::Scratch(Scratch::pad(path)));
    entries.extend(pad.filter(|_| is_new).map(Entry::Made));
    let begun = match is_new {
        true => lifetime::begin(session, repo.as_ref(), entries),
        false => session.write(checkout, entries),
    };
    // Where nothing can be written, the records can still be shown.
    let repo = repo.filter(|_| payload["source"] == "startup" && !session.greeted);
    let greeting = repo.and_then(|repo| greeting::compose(&repo, &session.id));
    let Some(greeting) = greeting else { return begun.map(|()| None) };
    let _ = session.write(checkout, vec![Entry::Greeted]);
    Ok(Some(json!({
        "systemMessage": greeting,
        "hookSpecificOutput": {
            "hookEventName": "SessionStart",
            "additionalContext": format!("{}\n\n{greeting}", greeting::FOR_THE_MODEL),
        },
    })))
}

fn post_tool_use(session: &mut Session, here: Option<&Checkout>, news: News) -> Result<()> {
    let mut entries = Vec::from_iter(session.active.is_none().then(|| agent(session)).flatten());
    let position = here.map(Checkout::position).filter(|it| session.positions.last() != Some(it));
    entries.extend(position.map(Entry::At));
    // One repository that cannot be written to must not cost the others their entries.
    let mut outcome = session.write(here, entries);
    for checkout in &news.touched {
        if !session.has_joined(&checkout.common_dir) {
            outcome = outcome.and(session.write(Some(checkout), Vec::new()));
        }
    }
    for (checkout, claim) in news.made {
        outcome = outcome.and(session.claim(checkout.as_ref(), claim));
    }
    outcome
}
