//! The hooks around a tool call.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use coda::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    agents::tool::{Input, Tool, ToolCall},
    calls::{self, LATENCY, Proof, Window, World},
    session::{
        account::Session, baseline::Baseline, bounds::Bounds, entry::Entry, ledger::LedgerDir,
        trace::Trace,
    },
    system::{checkout::Checkout, engine::Engine, walk::dated},
};

/// Dates a command before it runs, by the clock that dates the files which it will make. If this
/// cannot be written, less is proved.
pub fn announce(session: &str) {
    if let Some(dir) = LedgerDir::of_user() {
        let _ = fs::write(dir.file(session, "call"), "");
    }
}

/// An announcement is used once, so that a stale one proves nothing.
fn take_announcement(session: &str) -> Option<Timestamp> {
    let file = LedgerDir::of_user()?.file(session, "call");
    let time = dated(fs::metadata(&file).ok()?.modified());
    fs::remove_file(file).ok().and(time)
}

/// The scratch folder that the agent says it has.
pub fn scratchpad(payload: &Value) -> Option<PathBuf> {
    let given = PathBuf::from(payload["scratchpad_dir"].as_str()?);
    let path = given.canonicalize().unwrap_or(given);
    (path.is_absolute() && Bounds::read().objection(&path, None).is_none()).then_some(path)
}

/// Writes to the ledger what the call made. `entries` go first.
pub fn note(
    payload: &Value,
    session: &mut Session,
    cwd: &Path,
    here: Option<&Checkout>,
    mut entries: Vec<Entry>,
) -> Result<()> {
    let Some(call) = call(payload, cwd) else { return session.write(here, entries) };
    let (window, traces, world) =
        (window(payload, session, &call), calls::traces(&call), World::default());
    let awaited = traces
        .iter()
        .filter(|it| !matches!(it, Trace::Visit(_) | Trace::Process { .. } | Trace::Close));
    let awaited: Vec<_> = awaited.filter(|_| call.is_background).cloned().collect();
    if let Some(issued) = window.issued.filter(|_| !awaited.is_empty()) {
        entries.push(Entry::Background { issued, folder: call.folder.clone(), traces: awaited });
    }
    let has_paths = traces.iter().any(|trace| matches!(trace, Trace::Path(..)));
    let scratchpad = has_paths.then(|| scratchpad(payload)).flatten();
    let news = Proof { scratchpad, ..Proof::new(&world, window, &call.folder) }.check(traces);

    // One repository that cannot be written to must not cost the others their entries.
    let mut outcome = session.write(here, entries);
    for checkout in &news.touched {
        if !session.has_joined(&checkout.common_dir) {
            outcome = outcome.and(session.write(Some(checkout), Vec::new()));
        }
    }
    for made in news.made {
        outcome = outcome.and(session.claim(made.checkout.as_deref(), made.claim));
    }
    // Asking the engine takes far less time than the command that called for it did.
    if !news.engine.is_empty()
        && let Ok(inventory) = Engine::find().and_then(|engine| engine.inventory(true))
    {
        let before = here.and_then(|it| Baseline::read(&it.common_dir, &session.id));
        for (claim, _) in calls::engine_claims(&news.engine, &inventory, before.as_ref()) {
            outcome = outcome.and(session.claim(here, claim));
        }
    }
    outcome
}

fn call(payload: &Value, cwd: &Path) -> Option<ToolCall> {
    let input = || Some(Input::deserialize(&payload["tool_input"]).unwrap_or_default());
    let name =
        payload["tool_name"].as_str().filter(|_| payload["tool_target_is_remote"] != true)?;
    let (mut call, response) = (ToolCall::of(name, input, cwd)?, &payload["tool_response"]);
    // After a failure, an agent gives the status and the output as an error, in place of a response.
    let error = payload["error"].as_str();
    let texts =
        [response.as_str(), response["stdout"].as_str(), response["stderr"].as_str(), error];
    call.output = match call.tool {
        Tool::Shell(_) => texts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        _ if error.is_some() => return None,
        Tool::Publish => response.to_string(),
        _ => String::new(),
    };
    call.has_failed = error.is_some();
    call.is_background |= response["backgroundTaskId"].is_string();
    call.created = response["type"].as_str().map(|kind| kind == "create");
    Some(call)
}

fn window(payload: &Value, session: &Session, call: &ToolCall) -> Window {
    let took = payload["duration_ms"].as_u64().map(Duration::from_millis);
    let ago = |time: Duration| Timestamp::now().checked_sub(time).ok();
    let since = took.and_then(|took| ago(took + LATENCY)).or(session.active).max(session.began);
    let announced = call.is_shell().then(|| take_announcement(&session.id)).flatten();
    Window { since, issued: announced.or(took.and_then(ago)), until: None }
}
