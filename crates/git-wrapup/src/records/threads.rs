//! Which live work to ask about, and how it groups.

use std::{collections::HashSet, path::Path};

use coda::{
    Error, Result,
    git::{Repo, Trunk},
    landing::Verdict,
    record::Record,
    thread::{self, Thread, Work},
};

use super::{DAY, Facts};
use crate::{
    item::{Item, Kind, Owner, State},
    local::{Branch, Contents, Local, Stash, Tip, Worktree},
    survey::{self, Options},
};

/// The live work that no open record covers.
#[derive(Debug, Clone, Default)]
pub struct Live {
    /// This session's, or else the last day's: what to ask about.
    pub threads: Vec<Thread>,
    pub older: Vec<Thread>,
}

/// Pure.
pub fn propose(facts: &Facts, local: &Local, items: &[Item]) -> Live {
    let open: Vec<_> = facts.records.iter().flat_map(|records| records.open()).collect();
    let trunk = local.trunk.as_ref().ok();
    let named: HashSet<&str> =
        open.iter().flat_map(|entry| entry.record.branches(&local.refs, trunk)).collect();
    let drafts: HashSet<&Path> = facts
        .records
        .iter()
        .flat_map(|records| &records.entries)
        .map(|entry| &*entry.path)
        .collect();

    let long_lived = local.branches.iter().filter(|branch| branch.long_lived.is_some());
    let long_lived: HashSet<&str> = long_lived.map(|branch| branch.name.as_str()).collect();

    let is_live = |item: &&Item| {
        matches!(item.state, State::InFlight | State::Unverified)
            && item.owner != Owner::OtherSession
            && !(item.kind == Kind::Branch && long_lived.contains(item.name()))
    };
    let live = items.iter().filter(is_live).filter_map(|item| {
        let mut work = work(local, item)?;
        if let (false, Some(worktree)) = (work.changed.is_empty(), worktree_of(local, item)) {
            work.changed.retain(|file| !drafts.contains(&*worktree.path.join(file)));
            if work.changed.is_empty() && item.kind == Kind::Changes {
                return None;
            }
        }
        let is_named = work.stash.is_none()
            && work.branch.as_deref().is_some_and(|branch| named.contains(branch));
        Some((
            item,
            work.uncovered(open.iter().map(|entry| &entry.record.about)).filter(|_| !is_named)?,
        ))
    });
    let (items, works): (Vec<&Item>, Vec<Work>) = live.unzip();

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

/// A record, still without a next action, about the survey's items with these ids.
pub fn record_of(repo: &Repo, ids: &[String]) -> Result<Record> {
    let options = Options { offline: true, ..Options::default() };
    let facts = survey::Facts::gather(repo, &options)?;
    let items = facts.decide(&options).items;
    let (mut works, mut others) = (Vec::new(), Vec::new());
    for id in ids {
        let item = items.iter().find(|item| item.id == *id);
        // An offline survey has no items of the forge's, so those are taken on trust.
        let is_elsewhere = [Kind::Pr, Kind::Issue, Kind::Ci, Kind::Comment, Kind::Release]
            .iter()
            .any(|kind| id.starts_with(&kind.id("")));
        match item.and_then(|item| work(&facts.local, item)) {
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
    let mut record = thread::with_commits(repo, Thread::of(works)).record(repo);
    if !others.is_empty() {
        let about = format!("About {}.", coda::text::some_of(&others, usize::MAX));
        record.context = if has_work { format!("{about}\n{}", record.context) } else { about };
    }
    Ok(record)
}

/// The item as work that can be parked, if it is of such a kind.
fn work(local: &Local, item: &Item) -> Option<Work> {
    let is_trunk =
        |branch: &String| local.trunk.as_ref().is_ok_and(|trunk: &Trunk| trunk.name == *branch);
    let blank = Work { item: item.id.clone(), label: item.id.clone(), ..Work::default() };
    let at = |tip: &Tip| Work {
        tip: Some(tip.id),
        label: tip.subject.clone(),
        committed: if let Verdict::Missing { paths } = &tip.landing.verdict {
            paths.clone()
        } else {
            Vec::new()
        },
        ..blank.clone()
    };
    match item.kind {
        Kind::Branch => {
            let branch = branch_named(local, item.name())?;
            Some(Work { branch: Some(branch.name.clone()), ..at(&branch.tip) })
        }
        Kind::Trunk => local
            .local_trunk
            .as_ref()
            .filter(|trunk| trunk.tip.landing.ahead > 0)
            .map(|trunk| at(&trunk.tip)),
        Kind::Stash => {
            let stash = stash_of(local, item)?;
            // git words it "WIP on BRANCH: ..." or "On BRANCH: MESSAGE".
            let (place, message) =
                stash.tip.subject.split_once(": ").unwrap_or(("", &stash.tip.subject));
            let branch = place.rsplit(' ').next().and_then(|name| branch_named(local, name));
            let (branch, tip) = branch.map(|branch| (branch.name.clone(), branch.tip.id)).unzip();
            Some(Work {
                stash: Some(stash.tip.id),
                branch,
                tip,
                label: message.to_owned(),
                ..blank
            })
        }
        Kind::Worktree | Kind::Changes | Kind::Commits => {
            let worktree = worktree_of(local, item)?;
            Some(Work {
                branch: worktree
                    .branch
                    .clone()
                    .filter(|branch| !is_trunk(branch) && worktree.head.is_some()),
                tip: worktree
                    .branch
                    .as_ref()
                    .and_then(|branch| local.refs.branch(branch))
                    .or(worktree.head),
                worktree: (!worktree.is_main).then(|| worktree.path.clone()),
                changed: if item.kind == Kind::Commits {
                    Vec::new()
                } else {
                    changed_files(worktree).collect()
                },
                ..worktree.detached.as_ref().map_or(blank.clone(), at)
            })
        }
        _ => None,
    }
}

/// The branches are in the order of their refs.
pub(super) fn branch_named<'a>(local: &'a Local, name: &str) -> Option<&'a Branch> {
    local
        .branches
        .binary_search_by(|branch| branch.name.as_str().cmp(name))
        .ok()
        .map(|at| &local.branches[at])
}

pub(super) fn worktree_of<'a>(local: &'a Local, item: &Item) -> Option<&'a Worktree> {
    let name = item.name();
    let is_at = |tip: &Tip| item.kind == Kind::Commits && tip.id.to_string().starts_with(name);
    local.worktrees.iter().find(|worktree| {
        worktree.path.to_string_lossy() == name || worktree.detached.as_ref().is_some_and(is_at)
    })
}

pub(super) fn stash_of<'a>(local: &'a Local, item: &Item) -> Option<&'a Stash> {
    local.stashes.iter().find(|stash| stash.tip.id.to_string().starts_with(item.name()))
}

pub(super) fn changed_files(worktree: &Worktree) -> impl Iterator<Item = String> {
    let files = if let Contents::Read(files) = &worktree.contents { Some(files) } else { None };
    let paths = files
        .into_iter()
        .flat_map(|files| files.changed.iter().map(|file| &file.path).chain(&files.hidden));
    paths.map(|path| path.to_string_lossy().into_owned())
}
