//! An agent's hooks. Every agent sends the same JSON, and any field may be missing.

mod greeting;
mod tool_use;

use std::{io::Read, path::PathBuf};

use coda::{Context, Error, Result, git::Repo};
use serde_json::{Value, json};

use self::tool_use::scratchpad;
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
            tool_use::announce(&session.id);
            Ok(None)
        }
        Event::PostToolUse => {
            let mut entries = if session.active.is_none() { agent(&session) } else { Vec::new() };
            let position = checkout.as_ref().map(Checkout::position);
            entries
                .extend(position.filter(|it| session.positions.last() != Some(it)).map(Entry::At));
            tool_use::note(&payload, &mut session, &cwd, checkout.as_ref(), entries).map(|()| None)
        }
        Event::SessionEnd => session.end(Entry::Ended).map(|()| None),
    }
}

/// The agent's process, and which agent it is.
fn agent(session: &Session) -> Vec<Entry> {
    let host = caller::declared_agent(&session.id).or_else(Host::above_caller);
    let program = caller::agent_of(&session.id).map(|agent| Entry::Program(agent.program.into()));
    host.map(Entry::Agent).into_iter().chain(program).collect()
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
        if is_new || payload["source"] == "resume" { agent(session) } else { Vec::new() };
    entries.extend(checkout.map(|checkout| Entry::At(checkout.position())));
    let pad = scratchpad(payload).map(|path| Claim::Scratch(Scratch::pad(path)));
    entries.extend(pad.filter(|_| is_new).map(Entry::Made));
    let begun = match is_new {
        true => lifetime::begin(session, repo.as_ref(), entries),
        false => session.write(checkout, entries),
    };
    // Where nothing can be written, the records can still be shown.
    let is_start_up = payload["source"] == "startup" || payload["source"] == "new";
    let repo = repo.filter(|_| is_start_up && !session.greeted);
    let greeting = repo.and_then(|repo| greeting::compose(&repo, &session.id));
    let Some(greeting) = greeting else { return begun.map(|()| None) };
    let _ = session.write(checkout, vec![Entry::Greeted]);
    let is_flat = caller::agent_of(&session.id).is_some_and(|agent| agent.hooks.has_flat_answer);
    Ok(Some(match is_flat {
        true => json!({"additionalContext": format!("{}\n\n{greeting}", greeting::TO_PASS_ON)}),
        false => json!({
            "systemMessage": greeting,
            "hookSpecificOutput": {
                "hookEventName": "SessionStart",
                "additionalContext": format!("{}\n\n{greeting}", greeting::FOR_THE_MODEL),
            },
        }),
    }))
}
