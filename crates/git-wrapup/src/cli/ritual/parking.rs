//! The second step: one record for each live thread, and which of the older records are still live.

use std::{collections::HashSet, path::Path};

use coda::{
    Result,
    record::Record,
    store::{self, Entry, Outcome, Reflection, Secrets, Store},
    text,
    thread::{self, Thread},
};
use git_wrapup::{item::Kind, records, session::all::Part};

use super::{
    Asked, grouping, heading, next_action,
    prompt::{self, Row},
    wrapped, written,
};
use crate::cli::output::{self, DIM};

const CONTEXT_LINES: usize = 8;

/// Returns the names of the records that it parked and closed.
pub fn run(part: &mut Part) -> Asked<Reflection> {
    let mut reflection = Reflection::default();
    let threads = std::mem::take(&mut part.survey.live.threads);
    let Some(store) = written::noting(|_| Store::open(&part.repo)) else { return Ok(reflection) };
    let earlier = already_open(part, &store);
    match (&part.label, threads.is_empty() && earlier.is_empty()) {
        (None, true) => output::say("Nothing to park."),
        (Some(label), false) => output::say(wrapped("In ", label)),
        _ => {}
    }
    for thread in grouping::confirm(threads)? {
        reflection.parked.extend(park(part, &store, thread)?);
    }
    if !earlier.is_empty() {
        reflection.closed = close_some(part, &store, &earlier)?;
    }
    Ok(reflection)
}

fn park(part: &Part, store: &Store, thread: Thread) -> Asked<Option<String>> {
    let session = records::session_id(&part.repo);
    let mut record =
        Record { session, ..thread::with_commits(&part.repo, thread.clone()).record(&part.repo) };
    heading(&format!("\n{}", prompt::fit(&text::line(&thread.title))));
    let facts = record.context.lines().filter(|line| !line.is_empty() && !line.ends_with(':'));
    for line in facts.take(CONTEXT_LINES) {
        output::say(format_args!(
            "{DIM}{}{DIM:#}",
            prompt::fit(&format!("  {}", text::line(line)))
        ));
    }
    if !next_action::complete(Some(&part.repo), &mut record)? {
        output::say(wrapped("Left unparked: ", &thread.title));
        return Ok(None);
    }
    let mut outcome = write(store, || store.park(&record, Secrets::Ask));
    if let Some(Outcome::Held { path, question }) = &outcome
        && next_action::keeps_secret(question)?
    {
        outcome = write(store, || store.commit(path, Secrets::Allow));
    }
    match outcome {
        Some(Outcome::Committed(entry)) => {
            output::say(wrapped("Parked ", &entry.name));
            return Ok(Some(entry.name));
        }
        Some(Outcome::Held { path, .. }) => {
            output::say(format_args!(
                "Not committed. Edit the draft, then run:\n  {}",
                store::finishing(&path)
            ));
        }
        None => {}
    }
    Ok(None)
}

/// Runs one write, and notes what it left.
fn write(store: &Store, write: impl FnOnce() -> Result<Outcome>) -> Option<Outcome> {
    written::noting(|written| {
        let outcome = write();
        let draft = |path: &Path| format!("the draft {}", path.display());
        match &outcome {
            Ok(Outcome::Committed(entry)) => {
                written.retain(|line| *line != draft(&entry.path));
                written.push(entry.name.clone());
            }
            Ok(Outcome::Held { path, .. }) => written.push(draft(path)),
            Err(error) => {
                let entries = store.list().unwrap_or_default().entries;
                let left = entries
                    .iter()
                    .filter(|entry| !entry.committed && error.message.contains(&entry.name));
                written.extend(left.map(|entry| draft(&entry.path)));
            }
        }
        outcome
    })
}

/// The records that were open before the ritual began, but for those that its first step has shown.
fn already_open(part: &Part, store: &Store) -> Vec<Entry> {
    let unshown =
        part.survey.items.iter().filter(|item| item.kind == Kind::Record && item.action.is_none());
    let names: HashSet<&str> = unshown.map(|item| item.name()).collect();
    store
        .list()
        .unwrap_or_default()
        .open()
        .filter(|entry| names.contains(&*entry.name))
        .cloned()
        .collect()
}

fn close_some(part: &Part, store: &Store, open: &[Entry]) -> Asked<Vec<String>> {
    let row = |entry: &Entry| Row {
        label: text::line(&entry.name).into_owned(),
        detail: text::line(&entry.record.next_action).into_owned(),
        ticked: true,
    };
    let enter = |live: usize| match open.len() - live {
        0 => "keeps all".to_owned(),
        closing => format!("closes {closing}"),
    };
    let rows: Vec<Row> = open.iter().map(row).collect();
    let live = prompt::tick("Parked earlier. Untick any that is no longer live.", &rows, enter)?;
    let mut closed = Vec::new();
    for (entry, _) in open.iter().zip(&live).filter(|(_, live)| !**live) {
        let close = || store.close(entry, "No longer live.", records::session_id(&part.repo));
        if write(store, || Ok(Outcome::Committed(Box::new(close()?)))).is_some() {
            output::say(wrapped("Closed ", &entry.name));
            closed.push(entry.name.clone());
        }
    }
    if closed.len() < open.len() {
        output::say(format_args!(
            "Still live: {} parked earlier.",
            text::count(open.len() - closed.len(), "record")
        ));
    }
    Ok(closed)
}
