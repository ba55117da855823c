//! Parked records, as the survey sees them: what they keep, when they are done with, and what is
//! still to be parked.

mod action;
pub mod boundary;
mod closing;
mod holds;
mod threads;

use std::collections::HashMap;

pub use action::Action;
pub use closing::{landed, next_now, parked};
use coda::{
    Result,
    git::{ObjectId, Repo},
    store::{Records, Store},
};
pub use threads::{Live, record_of};

use crate::{
    item::{Evidence, Item, Kind, State},
    local::Local,
    survey::{Survey, Thread, Unchecked},
};

const DAY: i64 = 24 * 60 * 60;

pub struct Facts {
    records: Result<Records>,
    events: Vec<boundary::Event>,
    /// What a killed command left undone.
    unfinished: Option<String>,
    /// For the branches that open records are about and that are gone: from the tip to where it landed.
    gone_and_landed: HashMap<String, ObjectId>,
    session: Option<String>,

    newest: Option<String>,
}

pub fn look(repo: &Repo, local: &Local) -> Facts {
    let store = Store::open(repo);
    let unfinished = store.as_ref().ok().and_then(Store::unfinished);
    let records = store.as_ref().map_err(Clone::clone).and_then(|store| store.list_at(&local.refs));
    let read = records.as_ref().ok().filter(|records| !records.entries.is_empty());
    Facts {
        events: boundary::events(repo),
        unfinished,
        gone_and_landed: store
            .ok()
            .zip(read)
            .map(|(store, records)| holds::gone_and_landed(&store, records, local))
            .unwrap_or_default(),
        session: read.and_then(|_| session_id(repo)),
        newest: read.and_then(closing::newest),
        records,
    }
}

/// Pure. Adds this source's items and what it could not check, and holds what it needs kept.
pub fn sort(facts: &Facts, local: &Local, survey: &mut Survey) {
    match &facts.records {
        Ok(records) => {
            holds::sort(facts, records, local, &mut survey.items);
            let skipped = records.skipped.iter().chain(&facts.unfinished);
            let unchecked = |why: &String| Unchecked {
                what: "a record".into(),
                why: why.clone(),
                routine: false,
            };
            survey.unchecked.extend(skipped.map(unchecked));
        }
        Err(error) => {
            survey.unchecked.push(Unchecked::failed("records", error));
            holds::hold_all(&mut survey.items);
        }
    }
    for event in &facts.events {
        let item = Item::new(Kind::Event, &event.time, State::Unrecorded, &event.fact);
        survey.items.push(Item { evidence: Evidence::Asked, ..item });
    }
}

/// Pure. Once the items are final, sets the threads and the closing lines.
pub fn conclude(facts: &Facts, local: &Local, survey: &mut Survey) {
    survey.live = threads::propose(facts, local, &survey.items);
    let threads = survey.live.threads.iter().cloned().map(|thread| Thread {
        title: thread.title,
        items: thread.items,
        files: thread.files,
        reason: thread.reason,
        evidence: Evidence::Asked,
    });
    survey.threads = threads.collect();
    let none = Records::default();
    survey.next = closing::next(
        facts.records.as_ref().unwrap_or(&none),
        facts.newest.as_deref(),
        &survey.items,
    );
}

/// What a record's `session:` says.
pub fn session_id(repo: &Repo) -> Option<String> {
    crate::session::current(repo).map(|session| session.id)
}
