//! Which live work to ask about, and how it groups.

use std::{collections::HashSet, path::Path};

use coda::{
    Error, Result,
    git::Repo,
    record::Record,
    store::{Entry, Records},
    text,
    thread::{self, Thread, Work},
    time::DAY,
};

use super::work;
use crate::{
    item::{Item, Kind, Owner, State},
    local::Local,
    survey::{self, Options},
};

/// An offline survey has no items of these kinds, so their ids are taken on trust.
const ON_THE_FORGE: [Kind; 5] = [Kind::Pr, Kind::Issue, Kind::Ci, Kind::Comment, Kind::Release];

/// The live work that no open record covers.
#[derive(Debug, Clone, Default)]
pub struct Live {
    /// This session's, or else the last day's: what to ask about.
    pub threads: Vec<Thread>,
    pub older: Vec<Thread>,
}

/// Pure.
pub fn propose(records: &Records, local: &Local, items: &[Item]) -> Live {
    let open: Vec<&Entry> = records.open().collect();
    let trunk = local.trunk.as_ref().ok();
    let named: HashSet<&str> =
        open.iter().flat_map(|entry| entry.record.branches(&local.refs, trunk)).collect();
    let own_files: HashSet<&Path> = records.entries.iter().map(|entry| &*entry.path).collect();
    let uncovered = |item: &Item| {
        let mut work = work::of(local, item)?;
        if let Some(worktree) = work::worktree_of(local, item).filter(|_| !work.changed.is_empty())
        {
            work.changed.retain(|file| !own_files.contains(&*worktree.path.join(file)));
            if work.changed.is_empty() && item.kind == Kind::Changes {
                return None;
            }
        }
        if work.stash.is_none() && work.branch.as_deref().is_some_and(|name| named.contains(name)) {
            return None;
        }
        work.uncovered(open.iter().map(|entry| &entry.record.about))
    };
    let live = items.iter().filter(|item| is_live(local, item));
    let (items, works): (Vec<&Item>, Vec<Work>) =
        live.filter_map(|item| Some((item, uncovered(item)?))).unzip();

    let has_session = items.iter().any(|item| item.owner == Owner::ThisSession);
    let is_recent = |item: &&&Item| match has_session {
        true => item.owner == Owner::ThisSession,
        false => item.touched.is_none_or(|touched| local.now - touched < DAY),
    };
    let recent: HashSet<&String> = items.iter().filter(is_recent).map(|item| &item.id).collect();
    let (threads, older): (Vec<_>, Vec<_>) = thread::group(works)
        .into_iter()
        .partition(|thread| thread.items.iter().any(|id| recent.contains(id)));
    Live { threads, older }
}

fn is_live(local: &Local, item: &Item) -> bool {
    let branch = work::branch_named(local, item.name()).filter(|_| item.kind == Kind::Branch);
    matches!(item.state, State::InFlight | State::Unverified)
        && item.owner != Owner::OtherSession
        && branch.is_none_or(|branch| branch.long_lived.is_none())
}

/// A record, still without a next action, about the survey's items with these ids.
pub fn record_of(repo: &Repo, ids: &[String]) -> Result<Record> {
    let options = Options { offline: true, ..Options::default() };
    let facts = survey::Facts::gather(repo, &options)?;
    let items = facts.decide(&options).items;
    let (mut works, mut others) = (Vec::new(), Vec::new());
    for id in ids {
        let item = items.iter().find(|item| item.id == *id);
        let is_elsewhere = ON_THE_FORGE.iter().any(|kind| id.starts_with(&kind.id("")));
        match item.and_then(|item| work::of(&facts.local, item)) {
            Some(work) => works.push(work),
            // Other names may be paths of this machine, which a record never holds.
            None if item.is_some() || is_elsewhere => {
                others.extend(Some(id).filter(|id| !id.contains(":/")))
            }
            None => {
                return Err(Error::new(format!("there is no item {id}"))
                    .hint("`git wrapup survey --json` lists their ids"));
            }
        }
    }
    let has_work = !works.is_empty();
    let mut record = Thread::of(works).record(repo);
    if !others.is_empty() {
        let about = format!("About {}.", text::some_of(&others, usize::MAX));
        record.context = if has_work { format!("{about}\n{}", record.context) } else { about };
    }
    Ok(record)
}
