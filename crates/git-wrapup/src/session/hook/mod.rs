//! An agent's hooks. Claude Code and Codex send the same JSON, and any field may be missing.

mod greeting;
mod paths;
mod shell;
mod tool_use;

use std::path::PathBuf;

use coda::{Context, Error, Result, git::Repo};
use serde_json::{Value, json};

use super::{
    account::Session,
    caller,
    ledger::{Claim, Depth, Entry},
    lifetime,
    process::Agent,
    scratch::{Bounds, Scratch},
    site::Site,
};

/// A payload holds the file that a tool wrote, so this is far above any that a model can write.
pub const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    SessionStart,
    PreToolUse,
    PostToolUse,
    SessionEnd,
}

/// Takes note of an event, and returns what to answer the agent, if anything.
pub fn handle(event: Event, input: &[u8]) -> Result<Option<Value>> {
    if input.len() as u64 > MAX_BYTES {
        return Err(Error::new("the hook's input is over 64 MB"));
    }
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let payload: Value = serde_json::from_slice(input).context("the hook's input is not JSON")?;
    let given = payload["cwd"].as_str().map_or(PathBuf::from("."), PathBuf::from);
    // The folder is gone when the agent has just removed the worktree that it was in.
    let cwd = given.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    let site = Site::holding(&cwd);
    let here = site.as_ref().map(|site| site.common_dir.as_path());
    let id = payload["session_id"].as_str().filter(|id| !id.is_empty());
    let mut session = match caller::variable(caller::VARIABLES[0]).as_deref().or(id) {
        Some(id) if matches!(event, Event::PreToolUse | Event::PostToolUse) => {
            Session::read_to(Depth::Skimmed, id, here)
        }
        Some(id) => Session::read(id, here),
        None => {
            caller::session(here).ok_or_else(|| Error::new("the hook's input names no session"))?
        }
    };
    match event {
        Event::SessionStart => session_start(&payload, &mut session, site.as_ref()),
        Event::PreToolUse => {
            paths::announce(&session.id);
            Ok(None)
        }
        Event::PostToolUse => {
            let news = tool_use::read(&payload, &session, &cwd, site.as_ref());
            post_tool_use(&mut session, site.as_ref(), news).map(|()| None)
        }
        Event::SessionEnd => session.end(Entry::Ended).map(|()| None),
    }
}

fn agent(session: &Session) -> Option<Entry> {
    caller::declared_agent(&session.id).or_else(Agent::above_caller).map(Entry::Agent)
}

/// The scratch folder that the agent says it has.
fn scratchpad(payload: &Value) -> Option<PathBuf> {
    let given = PathBuf::from(payload["scratchpad_dir"].as_str()?);
    let path = given.canonicalize().unwrap_or(given);
    (path.is_absolute() && Bounds::read().objection(&path, None).is_none()).then_some(path)
}

fn session_start(
    payload: &Value,
    session: &mut Session,
    site: Option<&Site>,
) -> Result<Option<Value>> {
    let repo = site.and_then(|site| Repo::open(&site.root).ok());
    let site = site.filter(|_| repo.is_some());
    let is_new = !session.is_live() && (session.active.is_none() || payload["source"] != "compact");
    let mut entries =
        Vec::from_iter(agent(session).filter(|_| is_new || payload["source"] == "resume"));
    entries.extend(site.map(|site| Entry::At(site.position())));
    let pad = scratchpad(payload).map(|path| Claim::Scratch(Scratch::pad(path)));
    entries.extend(pad.filter(|_| is_new).map(Entry::Made));
    let begun = match is_new {
        true => lifetime::begin(session, repo.as_ref(), entries),
        false => session.write(site, entries),
    };
    // Where nothing can be written, the records can still be shown.
    let greeting = repo
        .filter(|_| payload["source"] == "startup" && !session.greeted)
        .and_then(|repo| greeting::compose(&repo, &session.id));
    let Some(greeting) = greeting else { return begun.map(|()| None) };
    let _ = session.write(site, vec![Entry::Greeted]);
    Ok(Some(json!({
        "systemMessage": greeting,
        "hookSpecificOutput": {
            "hookEventName": "SessionStart",
            "additionalContext": format!("{}\n\n{greeting}", greeting::FOR_THE_MODEL),
        },
    })))
}

fn post_tool_use(session: &mut Session, here: Option<&Site>, news: tool_use::News) -> Result<()> {
    let mut entries = Vec::new();
    if session.active.is_none() {
        entries.extend(agent(session));
    }
    let position =
        here.map(Site::position).filter(|position| session.positions.last() != Some(position));
    entries.extend(position.map(Entry::At));
    // One repository that cannot be written to must not cost the others their entries.
    let mut outcome = session.write(here, entries);
    for site in &news.touched {
        if !session.has_joined(&site.common_dir) {
            outcome = outcome.and(session.write(Some(site), Vec::new()));
        }
    }
    for (site, claim) in news.made {
        outcome = outcome.and(session.claim(site.as_ref(), claim));
    }
    outcome
}
