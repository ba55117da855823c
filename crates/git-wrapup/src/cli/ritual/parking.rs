//! The second step: one record for each live thread, and which of the older records are still live.

use std::{collections::HashSet, path::Path};

use coda::{
    record::Record,
    saved::Files,
    store::{
        Entry, Outcome, Reflection, Saving, Secrets, Store, {self},
    },
    text,
    thread::Thread,
};
use git_wrapup::{across::RepoSurvey, model::Kind, parking, session::lifetime};

use super::{grouping, next_action, sending, stop::Asked, written};
use crate::cli::{
    layout::{fit, heading, wrapped},
    output::{self, DIM},
    screen::prompt::{self, Row},
};

const CONTEXT_LINES: usize = 8;

/// Returns the names of the records that it parked and closed.
pub fn run(part: &mut RepoSurvey, offline: bool) -> Asked<Reflection> {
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
        reflection.parked.extend(park(part, &store, &thread)?);
    }
    if !earlier.is_empty() {
        reflection.closed = close_some(part, &store, &earlier)?;
    }
    if !offline {
        sending::offer(&store, &reflection.parked)?;
    }
    Ok(reflection)
}

fn park(part: &RepoSurvey, store: &Store, thread: &Thread) -> Asked<Option<String>> {
    let session = parking::session_of(&part.repo, &thread.about);
    let mut record = Record { session, ..thread.record(&part.repo) };
    heading(&format!("\n{}", fit(&text::line(&thread.title))));
    let facts = record.context.lines().filter(|line| !line.is_empty() && !line.ends_with(':'));
    for line in facts.take(CONTEXT_LINES) {
        output::say(format_args!("{DIM}{}{DIM:#}", fit(&format!("  {}", text::line(line)))));
    }
    if !next_action::complete(&part.repo, &mut record)? {
        output::say(wrapped("Left unparked: ", &thread.title));
        return Ok(None);
    }
    let draft = written::noting(|written| {
        store.draft(&record).inspect(|path| written.push(format!("the draft {}", path.display())))
    });
    draft.map_or(Ok(None), |draft| commit(store, thread, &draft, Secrets::Ask))
}

/// The draft is the last thing in the list of what is written, until its record takes its place.
fn commit(store: &Store, thread: &Thread, draft: &Path, secrets: Secrets) -> Asked<Option<String>> {
    let outcome = written::noting(|written| {
        let outcome =
            store.commit(draft, secrets, Saving::Take(Files::Only(&thread.uncommitted())))?;
        if let (Outcome::Committed { name, .. }, Some(last)) = (&outcome, written.last_mut()) {
            last.clone_from(name);
        }
        Ok(outcome)
    });
    match outcome {
        Some(Outcome::Committed { name, work, .. }) => {
            output::say(wrapped("Parked ", &name));
            work.not_saved.iter().for_each(|what| output::say(wrapped("Not saved: ", what)));
            Ok(Some(name))
        }
        Some(Outcome::Held { question, .. }) if next_action::keeps_secret(&question)? => {
            commit(store, thread, draft, Secrets::Allow)
        }
        Some(Outcome::Held { .. }) => {
            let command = store::finishing(draft);
            output::say(format_args!("Not committed. Edit the draft, then run:\n  {command}"));
            Ok(None)
        }
        None => Ok(None),
    }
}

/// The records that were open before the ritual began, but for those that its first step has shown.
fn already_open(part: &RepoSurvey, store: &Store) -> Vec<Entry> {
    let unshown =
        part.survey.items.iter().filter(|item| item.kind == Kind::Record && item.action.is_none());
    let names: HashSet<&str> = unshown.map(|item| &*item.id.name).collect();
    let records = store.list().unwrap_or_default();
    records.open().filter(|entry| names.contains(&*entry.name)).cloned().collect()
}

fn close_some(part: &RepoSurvey, store: &Store, open: &[Entry]) -> Asked<Vec<String>> {
    let row = |it: &Entry| Row::new(&it.name, &it.printable(&it.record.next_action), true);
    let enter = |live: usize| match open.len() - live {
        0 => "keeps all".to_owned(),
        closing => format!("closes {closing}"),
    };
    let rows: Vec<Row> = open.iter().map(row).collect();
    let live = prompt::tick("Parked earlier. Untick any that is no longer live.", &rows, enter)?;
    let mut closed = Vec::new();
    for (entry, _) in open.iter().zip(&live).filter(|(_, live)| !**live) {
        let transition = written::noting(|written| {
            let name = store.close(entry, "No longer live.", lifetime::session_id(&part.repo));
            name.map(|name| written.push(name))
        });
        if transition.is_some() {
            output::say(wrapped("Closed ", &entry.name));
            closed.push(entry.name.clone());
        }
    }
    if closed.len() < open.len() {
        let live = text::count(open.len() - closed.len(), "record");
        output::say(format_args!("Still live: {live} parked earlier."));
    }
    Ok(closed)
}
