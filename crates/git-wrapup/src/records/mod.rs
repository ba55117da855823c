//! Parked records, as the survey sees them: what they keep, when they are done with, and what is
//! still to be parked.

mod action;
pub mod boundary;
mod closing;
mod holds;
mod items;
mod threads;
mod work;

use std::collections::HashMap;

pub use action::Action;
pub use closing::{landed, next_now, parked};
use coda::{
    Error, Result,
    git::{ObjectId, Refs, Repo},
    store::{Records, Store},
};
pub use threads::{Live, record_of};

use crate::{
    item::{Evidence, Item, Kind, State},
    local::Local,
    survey::{Options, Survey, Thread, Unchecked},
};

#[derive(Default)]
pub struct Facts {
    records: Records,
    /// Why the records could not be read.
    failure: Option<Error>,
    events: Vec<boundary::Event>,
    /// What a killed command left undone.
    unfinished: Option<String>,
    gone_and_landed: HashMap<ObjectId, ObjectId>,
    session: Option<String>,
    /// The record that the closing lines would rather name.
    foremost: Option<String>,
}

/// The part of [`look`] that can run while the history is read.
pub fn list(repo: &Repo, refs: &Refs) -> Result<Records> {
    Store::open(repo)?.list_at(refs)
}

pub fn look(repo: &Repo, local: &Local, listed: Result<Records>) -> Facts {
    let read = || {
        let (store, records) = (Store::open(repo)?, listed?);
        let is_any_open = records.open().next().is_some();
        Ok(Facts {
            unfinished: store.unfinished(),
            gone_and_landed: items::gone_and_landed(&store, &records, local),
            session: is_any_open.then(|| session_id(repo)).flatten(),
            foremost: closing::foremost(&records, &local.refs),
            records,
            ..Facts::default()
        })
    };
    let facts = read().unwrap_or_else(|error| Facts { failure: Some(error), ..Facts::default() });
    Facts { events: boundary::events(repo), ..facts }
}

/// Pure. Adds this source's items and what it could not check, and holds what it needs kept.
pub fn sort(facts: &Facts, local: &Local, survey: &mut Survey) {
    if let Some(error) = &facts.failure {
        survey.unchecked.push(Unchecked::failed("records", error));
        holds::hold_all(&mut survey.items);
    }
    holds::sort(facts, local, &mut survey.items);
    for why in facts.records.skipped.iter().chain(&facts.unfinished).cloned() {
        survey.unchecked.push(Unchecked { what: "a record".into(), why, routine: false });
    }
    for event in &facts.events {
        let item = Item::new(Kind::Event, &event.time, State::Unrecorded, &event.fact);
        survey.items.push(Item { evidence: Evidence::Asked, ..item });
    }
}

/// Pure. Once the items are final, sets the threads and the closing lines.
pub fn conclude(facts: &Facts, local: &Local, options: &Options, survey: &mut Survey) {
    survey.live = threads::propose(&facts.records, local, &survey.items);
    let threads = survey.live.threads.iter().cloned().map(|thread| Thread {
        title: thread.title,
        items: thread.items,
        files: thread.files,
        reason: thread.reason,
        evidence: Evidence::Asked,
    });
    survey.threads = threads.collect();
    let is_any_swept = !survey.swept().is_empty();
    let sweep = is_any_swept.then(|| format!("git wrapup apply --debris{}", options.flags()));
    survey.next = closing::next(&facts.records, facts.foremost.as_deref(), &survey.items, sweep);
}

/// What a record's `session:` says.
pub fn session_id(repo: &Repo) -> Option<String> {
    crate::session::current(repo).map(|session| session.id)
}
