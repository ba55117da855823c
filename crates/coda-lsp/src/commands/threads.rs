//! Lists the parked threads, and leads back to one.

use coda::{
    Result,
    store::{Entry, Since, Store, Whereabouts},
};
use serde_json::{Value, json};

use super::call::Call;

/// A message is read at a glance; the record has the rest.
const MAX_CHARACTERS: usize = 300;

/// `coda.parked [FILE]`
pub fn parked(call: &Call) -> Result<Value> {
    let mut threads = Vec::new();
    for repo in call.repos(0)? {
        threads.extend(Store::open(&repo)?.list()?.open().map(|entry| {
            json!({
                "name": entry.name,
                "path": entry.path.to_string_lossy(),
                "title": coda::text::line(&entry.title()),
                "next_action": next_action(entry),
                "committed": entry.committed,
            })
        }));
    }
    Ok(threads.into())
}

/// `coda.show RECORD [FILE]`
pub fn show(call: &Call) -> Result<Value> {
    let (store, entry, _) = call.record()?;
    call.editor.show(&store.file(&entry)?, None);
    Ok(json!({"record": entry.name}))
}

/// `coda.jump RECORD [FILE]`
pub fn jump(call: &Call) -> Result<Value> {
    let (store, entry, records) = call.record()?;
    // A draft has yet to be finished, so that is where its work is.
    if !entry.committed {
        return show(call);
    }
    go_to_anchor(call, &store, &entry, store.since(&entry, &records)?, "Next")
}

/// `coda.resume RECORD [FILE]`
pub fn resume(call: &Call) -> Result<Value> {
    let (store, entry, records) = call.record()?;
    let since = store.since(&entry, &records)?;
    if since.work.whereabouts == Some(Whereabouts::Elsewhere) && entry.is_open() {
        return go_to_anchor(call, &store, &entry, since, "The record stays open. Next");
    }
    store.resume(&entry, None)?;
    go_to_anchor(call, &store, &entry, since, "Resumed. Next")
}

fn go_to_anchor(
    call: &Call,
    store: &Store,
    entry: &Entry,
    since: Since,
    opening: &str,
) -> Result<Value> {
    let own_file = || store.file(entry).map(|file| (file, None));
    let (file, line) = since.location.map_or_else(own_file, Ok)?;
    call.editor.show(&file, line);
    let mut said = since.notice;
    said.push(format!("{opening}: {}", next_action(entry)));
    said.extend(since.changes);
    said.extend(since.command.map(|command| format!("to get back: {command}")));
    call.say(&said.join(" · "));
    Ok(json!({"record": entry.name, "path": file.to_string_lossy(), "line": line}))
}

fn next_action(entry: &Entry) -> String {
    coda::text::line(&entry.record.next_action).chars().take(MAX_CHARACTERS).collect()
}
