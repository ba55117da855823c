//! Lists the parked threads, and leads back to one.

use coda::{
    Error, Result,
    git::Repo,
    store::{Entry, Store},
};
use serde_json::{Value, json};

use super::Call;

/// A message is read at a glance; the record has the rest.
const MOST_CHARACTERS: usize = 300;

/// `coda.parked [FILE]`
pub fn parked(call: &Call) -> Result<Value> {
    let mut threads = Vec::new();
    for repo in repos(call, 0)? {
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
    let (store, entry) = find(call)?;
    call.client.show(&store.file(&entry)?, 0);
    Ok(json!({"record": entry.name}))
}

/// `coda.jump RECORD [FILE]`
pub fn jump(call: &Call) -> Result<Value> {
    let (store, entry) = find(call)?;
    // A draft has yet to be finished, so that is where its work is.
    if entry.committed { go(call, &store, &entry, "Next") } else { show(call) }
}

/// `coda.resume RECORD [FILE]`
pub fn resume(call: &Call) -> Result<Value> {
    let (store, entry) = find(call)?;
    store.resume(&entry, None)?;
    go(call, &store, &entry, "Resumed. Next")
}

fn go(call: &Call, store: &Store, entry: &Entry, opening: &str) -> Result<Value> {
    let since = store.since(entry)?;
    let (file, line) = match since.location {
        Some(location) => location,
        None => (store.file(entry)?, None),
    };
    call.client.show(&file, line.unwrap_or(1).saturating_sub(1));
    let mut said = vec![format!("{opening}: {}", next_action(entry))];
    said.extend(since.changes);
    said.extend(since.command.map(|command| format!("to get back: {command}")));
    call.say(&said.join(" · "));
    Ok(json!({"record": entry.name, "path": file.to_string_lossy(), "line": line}))
}

fn next_action(entry: &Entry) -> String {
    coda::text::line(&entry.record.next_action).chars().take(MOST_CHARACTERS).collect()
}

/// The record that the first argument names, as a file or by a part of its name.
pub fn find(call: &Call) -> Result<(Store, Entry)> {
    let name = call.argument(0).ok_or_else(|| Error::new("name a record, or give its file"))?;
    let look = |repo: &Repo, part: &str| {
        let store = Store::open(repo)?;
        let entry = store.list()?.find(part)?.clone();
        Ok((store, entry))
    };
    let (file, document) = call.workspace.resolve(&name);
    // A bare word is a part of a name, even where some folder is called so too.
    if let Some(file) = file.filter(|_| document.is_some() || name.contains(['/', '\\'])) {
        let repo = call.workspace.repo_at(Some(&file))?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if !Store::open(&repo)?.holds(&file) {
            return Err(
                Error::new(format!("{name} is not a record")).hint("open a parked thread first")
            );
        }
        return look(&repo, &name);
    }
    let (mut found, missed): (Vec<_>, Vec<_>) =
        repos(call, 1)?.iter().map(|repo| look(repo, &name)).partition(Result::is_ok);
    if found.len() > 1 {
        return Err(Error::new(format!("`{name}` names a record in more than one repository"))
            .hint("give the record's file"));
    }
    let answer = found.pop().or(missed.into_iter().next());
    answer.unwrap_or_else(|| Err(Error::new("this workspace is not in a git repository")))
}

/// The repository of the file that is argument `index`, or with none, all of the workspace's.
fn repos(call: &Call, index: usize) -> Result<Vec<Repo>> {
    match call.argument(index).and_then(|file| call.workspace.resolve(&file).0) {
        Some(file) => Ok(vec![call.workspace.repo_at(Some(&file))?]),
        None => Ok(call.workspace.repos()),
    }
}
