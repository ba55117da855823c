//! The second step: one record for each live thread, and which of the older records are still live.

use coda::{
    Result,
    record::Record,
    store::{self, Entry, Outcome, Secrets},
    text,
    thread::Thread,
};
use git_wrapup::{item::Kind, records};

use super::{
    Asked, Visit, grouping, heading, next_action,
    prompt::{self, Row},
    wrapped, written,
};
use crate::cli::output::{self, DIM};

const CONTEXT_LINES: usize = 8;

pub fn threads(visit: &mut Visit) -> Asked<()> {
    let older = &visit.proposed.older;
    if !older.is_empty() {
        output::say(prompt::fit(&text::line(&format!(
            "Older live work, left as it is: {}",
            text::some_of(older, 2)
        ))));
    }
    let threads = grouping::confirm(std::mem::take(&mut visit.proposed.threads))?;
    threads.iter().try_for_each(|thread| park(visit, thread))
}

fn park(visit: &mut Visit, thread: &Thread) -> Asked<()> {
    let mut record =
        Record { session: records::session_id(&visit.repo), ..thread.record(&visit.repo) };
    heading(&thread.title);
    for line in record.context.lines().filter(|line| !line.is_empty()).take(CONTEXT_LINES) {
        output::say(format_args!(
            "{DIM}{}{DIM:#}",
            prompt::fit(&format!("  {}", text::line(line)))
        ));
    }
    if !next_action::complete_in(Some(&visit.repo), &mut record)? {
        output::say(wrapped("Left unparked: ", &thread.title));
        return Ok(());
    }
    let mut outcome = noting(visit, || visit.store.park(&record, Secrets::Ask));
    if let Ok(Outcome::Held { path, question }) = &outcome
        && next_action::keeps_secret(question)?
    {
        written::list().pop();
        outcome = noting(visit, || visit.store.commit(path, Secrets::Allow));
    }
    match outcome {
        Ok(Outcome::Committed(entry)) => {
            output::say(wrapped("Parked ", &entry.name));
            visit.reflection.parked.push(entry.name);
        }
        Ok(Outcome::Held { path, .. }) => {
            output::say(format_args!(
                "Not committed. Edit the draft, then run:\n  {}",
                store::finishing(&path)
            ));
        }
        Err(error) => visit.report(&error),
    }
    Ok(())
}

/// Runs one write, and notes what it left.
fn noting(visit: &Visit, write: impl FnOnce() -> Result<Outcome>) -> Result<Outcome> {
    let mut written = written::list();
    let outcome = write();
    let draft = |path: &std::path::Path| format!("the draft {}", path.display());
    match &outcome {
        Ok(Outcome::Committed(entry)) => written.push(entry.name.clone()),
        Ok(Outcome::Held { path, .. }) => written.push(draft(path)),
        Err(error) => {
            let entries = visit.store.list().unwrap_or_default().entries;
            let left = entries
                .iter()
                .filter(|entry| !entry.committed && error.message.contains(&entry.name));
            written.extend(left.map(|entry| draft(&entry.path)));
        }
    }
    outcome
}

/// The records that were open before the ritual began, but for those that its first step has shown.
pub fn already_open(visit: &Visit) -> Vec<Entry> {
    let unshown =
        visit.survey.items.iter().filter(|item| item.kind == Kind::Record && item.action.is_none());
    let names: std::collections::HashSet<&str> = unshown.map(|item| item.name()).collect();
    let open = visit.facts.records.records.iter().flat_map(|records| records.open());
    open.filter(|entry| names.contains(&*entry.name)).cloned().collect()
}

pub fn open_records(visit: &mut Visit) -> Asked<()> {
    let open = already_open(visit);
    if open.is_empty() {
        return Ok(());
    }
    let row = |entry: &Entry| Row {
        label: text::line(&entry.name).into_owned(),
        detail: text::line(&entry.record.next_action).into_owned(),
        ticked: true,
    };
    let enter = |live: usize| match open.len() - live {
        0 => "keeps all".to_owned(),
        closing => format!("closes {closing}"),
    };
    output::say("");
    let live = prompt::tick(
        "Parked earlier. Untick any that is no longer live.",
        &open.iter().map(row).collect::<Vec<_>>(),
        enter,
    )?;
    for (entry, _) in open.iter().zip(&live).filter(|(_, live)| !**live) {
        let closed = noting(visit, || {
            let transition =
                visit.store.close(entry, "No longer live.", records::session_id(&visit.repo))?;
            Ok(Outcome::Committed(Box::new(transition)))
        });
        match closed {
            Ok(_) => {
                output::say(wrapped("Closed ", &entry.name));
                visit.reflection.parked.retain(|name| *name != entry.name);
                visit.reflection.closed.push(entry.name.clone());
            }
            Err(error) => visit.report(&error),
        }
    }
    let kept = live.iter().filter(|live| **live).count();
    if kept > 0 {
        output::say(format_args!("Still live: {} parked earlier.", text::count(kept, "record")));
    }
    Ok(())
}
