//! Lists the threads, shows one, and reopens one.

use coda::{
    Error, Result,
    record::Record,
    store::{Entry, Records, Store},
};
use serde_json::{Value, json};

use super::{call::Call, drafts};
use crate::rows;

/// A thread that was closed longer ago is reopened by its name.
const MAX_RESUMED: usize = 20;

/// `coda.parked [FILE]`
pub fn parked(call: &Call) -> Result<Value> {
    list(call, |records| records.newest().collect())
}

/// `coda.resumed [FILE]`
pub fn resumed(call: &Call) -> Result<Value> {
    list(call, |records| records.resumed().take(MAX_RESUMED).collect())
}

fn list(call: &Call, choose: fn(&Records) -> Vec<&Entry>) -> Result<Value> {
    let (repos, places) = (call.repos(0)?, call.places(0));
    let mut threads = Vec::new();
    for repo in &repos {
        let store = Store::open(repo)?;
        let records = store.list()?;
        let rows = rows::of(&store, &records, &choose(&records), &places, repos.len() > 1)?;
        threads.extend(rows.iter().map(|row| json!(row)));
    }
    Ok(threads.into())
}

/// `coda.repositories`
pub fn repositories(call: &Call) -> Result<Value> {
    let mut listed = Vec::new();
    for repo in call.workspace.repos() {
        let mut watch = Store::open(&repo)?.sources();
        // These say which branch is checked out where.
        watch.extend([repo.git_dir.join("HEAD"), repo.common_dir.join("worktrees")]);
        listed.push(json!({
            "name": repo.name(),
            "root": repo.root().to_string_lossy(),
            "git_dir": repo.common_dir.to_string_lossy(),
            "watch": Vec::from_iter(watch.iter().map(|path| path.to_string_lossy())),
        }));
    }
    Ok(listed.into())
}

/// `coda.show RECORD [FILE]`
pub fn show(call: &Call) -> Result<Value> {
    let (store, entry, _) = call.record()?;
    call.editor.show(&store.file(&entry)?, None);
    Ok(json!({"record": entry.name}))
}

/// `coda.reopen RECORD [FILE]`
pub fn reopen(call: &Call) -> Result<Value> {
    // Of a closed draft, the buffer may be all that is left.
    if let (Some(path), Some(document)) = call.file(0)
        && let store = Store::open(&call.workspace.repo_at(Some(&path))?)?
        && store.holds(&path)
        && store.is_closed_draft(&path)?
    {
        let draft = drafts::draft(call, &store, &Record::import(document.source()))?;
        return drafts::show_draft(call, &draft);
    }
    let (store, entry, records) = call.record()?;
    let Some(path) = store.reopen(&entry, &records)? else {
        return Err(Error::new(match records.successors(&entry).next() {
            Some(later) => format!("{} goes on as {}", entry.name, later.name),
            None => format!("{} is open", entry.name),
        }));
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    call.say(&format!("Reopened as {name}"));
    Ok(json!({"record": name, "path": path.to_string_lossy()}))
}
