//! Which live work to ask about, and how it groups.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use coda::{
    git::Repo,
    store::{Entry, Records},
    thread::{
        Work, {self},
    },
    time::DAY,
    written,
};

use super::work;
use crate::{
    local::Local,
    model::{Item, Kind, Live, Owner, State, Survey},
    session::wrap_up,
};

/// How far back to ask in a clone that was never wrapped up: over a long weekend.
const FIRST_REACH: i64 = 4 * DAY;

pub fn propose(repo: &Repo, records: &Records, local: &Local, survey: &Survey) -> Live {
    let (items, wrapped_up, written) =
        (&survey.items, wrap_up::Last::read(repo).time, written::files(repo));
    let open: Vec<&Entry> = records.open().collect();
    let named: HashSet<&str> =
        open.iter().flat_map(|entry| entry.record.branches(&local.refs, &local.targets)).collect();
    let own_files: HashSet<&Path> = records
        .entries
        .iter()
        .map(|entry| &entry.path)
        .chain(&written)
        .map(PathBuf::as_path)
        .collect();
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
    let since = match (has_session, wrapped_up) {
        (true, last) => last,
        (false, Some(last)) => Some(last.min(local.now - DAY)),
        (false, None) => Some(local.now - FIRST_REACH),
    };
    let is_recent = |item: &&&Item| {
        // A transcript does not show all that its session did.
        let is_touched =
            |touched| since.into_iter().chain(survey.session_start).any(|time| touched > time);
        item.owner == Owner::ThisSession || item.touched.map_or(!has_session, is_touched)
    };
    let recent: HashSet<String> =
        items.iter().filter(is_recent).map(|item| item.id.to_string()).collect();
    let (threads, older): (Vec<_>, Vec<_>) = thread::group(works)
        .into_iter()
        .partition(|thread| thread.items.iter().any(|id| recent.contains(id)));
    Live { threads, older }
}

fn is_live(local: &Local, item: &Item) -> bool {
    let branch = local.branch(&item.id.name).filter(|_| item.kind == Kind::Branch);
    matches!(item.state, State::InFlight | State::Unverified)
        && item.owner != Owner::OtherSession
        && !item.is_finished_worktree()
        && branch.is_none_or(|branch| !branch.is_long_lived)
}
