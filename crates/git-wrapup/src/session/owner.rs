//! Whose the branches, worktrees, stashes and changes are.
//!
//! A claim in a ledger decides. Failing that, a thing belongs to the one live session that began
//! before it appeared or moved; where there are several such, nobody can tell.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use coda::git::Repo;
use jiff::Timestamp;

use super::{
    baseline::{self, Baseline},
    dated,
    ledger::Claim,
    witness::{self, Standing, Witness},
};
use crate::{
    item::{Item, Kind, Owner, State},
    local::{Contents, Local, Worktree, reflog},
};

/// When things last changed, as far as a session's baseline does not already settle it.
#[derive(Debug, Default)]
pub struct Facts {
    common_dir: PathBuf,
    branches: HashMap<String, i64>,
    worktrees: HashMap<PathBuf, Timestamp>,
    changes: HashMap<PathBuf, Timestamp>,
}

pub fn look(repo: &Repo, local: &Local, witnesses: &[Witness]) -> Facts {
    let mut facts = Facts { common_dir: repo.common_dir.clone(), ..Facts::default() };
    let watching: Vec<_> = witnesses.iter().filter(|witness| is_watching(witness)).collect();
    if watching.is_empty() {
        return facts;
    }
    // Where a baseline settles it, git need not be asked for the reflog.
    let moved = local.refs.branches().filter(|(name, tip)| {
        watching.iter().any(|witness| match &witness.baseline {
            Some(before) if witness.session.stints.is_empty() => {
                witness.until.is_some() && has_moved(before, name, &tip.to_string())
            }
            _ => true,
        })
    });
    let moved: Vec<_> = moved.map(|(name, _)| format!("refs/heads/{name}")).collect();
    for (name, log) in reflog::read(repo.git(), &moved).unwrap_or_default() {
        facts.branches.extend(log.first().map(|last| (name, last.time)));
    }
    let modified = |path: PathBuf| dated(fs::symlink_metadata(path).ok()?.modified());
    for worktree in &local.worktrees {
        // git writes this file once, when it adds the worktree.
        facts.worktrees.extend(
            modified(worktree.git_dir.join("commondir")).map(|time| (worktree.path.clone(), time)),
        );
        if let Contents::Read(files) = &worktree.contents {
            let changed = files.changed.iter();
            let latest = changed.filter_map(|file| modified(worktree.path.join(&file.path))).max();
            facts.changes.extend(latest.map(|time| (worktree.path.clone(), time)));
        }
    }
    facts
}

fn is_watching(witness: &Witness) -> bool {
    witness.is_here && witness.standing != Standing::Over && witness.session.began.is_some()
}

fn has_moved(before: &Baseline, branch: &str, tip: &str) -> bool {
    before.branches.get(branch).map(String::as_str) != Some(tip)
}

/// Says whether a baseline lacks the thing.
type Lacks<'a> = Box<dyn Fn(&Baseline) -> bool + 'a>;

/// What there is to go by for one item.
#[derive(Default)]
struct Traces<'a> {
    claims: Vec<Claim>,
    lacks: Option<Lacks<'a>>,
    /// The latest moment at which it can have appeared or moved.
    time: Option<Timestamp>,
    /// The worktree that it is, or is checked out in.
    worktree: Option<&'a Worktree>,
}

impl Facts {
    fn traces<'a>(&'a self, item: &Item, local: &'a Local) -> Option<Traces<'a>> {
        let name = item.name();
        let worktree =
            || local.worktrees.iter().find(|worktree| worktree.path.to_string_lossy() == name);
        match item.kind {
            Kind::Branch => self.of_branch(name, local),
            Kind::Commits => {
                Some(Traces { time: item.touched.and_then(end_of), ..Traces::default() })
            }
            Kind::Trunk => self.of_branch(&local.trunk.as_ref().ok()?.name, local),
            Kind::RemoteBranch => {
                let copy = local.remote_branches.iter().find(|copy| {
                    let rest = name.strip_prefix(&copy.remote).and_then(|it| it.strip_prefix('/'));
                    rest == Some(&copy.name)
                })?;
                let claims = vec![Claim::Branch(copy.name.clone())];
                self.of_branch(&copy.name, local).or(Some(Traces {
                    claims,
                    time: end_of(copy.tip.time),
                    ..Traces::default()
                }))
            }
            Kind::Worktree => Some(self.of_worktree(worktree()?)),
            Kind::Changes => {
                let path = &worktree()?.path;
                Some(Traces {
                    claims: vec![Claim::Changes(path.clone())],
                    time: self.changes.get(path).copied(),
                    ..Traces::default()
                })
            }
            Kind::Stash => {
                let stash = local
                    .stashes
                    .iter()
                    .find(|stash| stash.tip.id.to_string().starts_with(name))?;
                let lacks: Lacks =
                    Box::new(|before| !before.stashes.contains(&stash.tip.id.to_string()));
                Some(Traces {
                    lacks: Some(lacks),
                    time: end_of(stash.tip.time),
                    ..Traces::default()
                })
            }
            _ => None,
        }
    }

    fn of_branch<'a>(&self, name: &str, local: &'a Local) -> Option<Traces<'a>> {
        let (branch, tip) = (name.to_owned(), local.refs.branch(name)?.to_string());
        Some(Traces {
            claims: vec![Claim::Branch(branch.clone())],
            time: self.branches.get(name).and_then(|time| end_of(*time)),
            worktree: local
                .worktrees
                .iter()
                .find(|worktree| worktree.branch.as_deref() == Some(name)),
            lacks: Some(Box::new(move |before| has_moved(before, &branch, &tip))),
        })
    }

    fn of_worktree<'a>(&self, worktree: &'a Worktree) -> Traces<'a> {
        let path = &worktree.path;
        let name = baseline::worktree_name(&worktree.git_dir);
        Traces {
            claims: vec![Claim::Worktree(path.clone()), Claim::Changes(path.clone())],
            lacks: Some(Box::new(move |before| {
                !worktree.is_main && !before.worktrees.contains(&name)
            })),
            time: self.worktrees.get(path).copied(),
            worktree: Some(worktree),
        }
    }

    /// The owner, and the witness that it is if it is one.
    fn judge<'a>(&self, traces: &Traces, witnesses: &'a [Witness]) -> (Owner, Option<&'a Witness>) {
        let claimed_at = |witness: &Witness| {
            traces.claims.iter().filter_map(|claim| witness.claimed_at(claim)).max()
        };
        let this = witness::this(witnesses);
        let is_new_to_this = this.and_then(|this| is_new(traces, this));
        if let Some((witness, at)) =
            witnesses.iter().find_map(|witness| Some((witness, claimed_at(witness)?)))
        {
            let was_taken_over = is_new_to_this == Some(true)
                && this.is_some_and(|this| this.session.began > Some(at));
            if witness.standing != Standing::Over || !was_taken_over {
                return (witness.owner(), Some(witness));
            }
        }
        let other = witnesses.iter().find(|witness| {
            witness.standing == Standing::Other && is_new(traces, witness) == Some(true)
        });
        match (is_new_to_this, other) {
            (Some(true), None) => (Owner::ThisSession, this),
            (Some(true), Some(_)) | (None, None) => (Owner::Unknown, None),
            (_, Some(_)) => (Owner::OtherSession, other),
            (Some(false), None) => (Owner::Earlier, None),
        }
    }

    /// Another live session that was last seen working in `worktree`.
    fn occupant<'a>(&self, worktree: &Path, witnesses: &'a [Witness]) -> Option<&'a Witness> {
        witnesses.iter().filter(|witness| witness.standing == Standing::Other).find(|witness| {
            let mut positions = witness.session.positions.iter().rev();
            positions
                .find(|position| position.common_dir == self.common_dir)
                .is_some_and(|last| last.worktree == worktree)
        })
    }
}

/// git gives whole seconds, and something from the second in which a session began may be its own.
fn end_of(second: i64) -> Option<Timestamp> {
    Timestamp::new(second, 999_999_999).ok()
}

fn is_new(traces: &Traces, witness: &Witness) -> Option<bool> {
    if !is_watching(witness) {
        return None;
    }
    if traces.time.zip(witness.until).is_some_and(|(time, until)| time.as_second() > until) {
        return Some(false);
    }
    let is_within = |(began, ended): &(Timestamp, Timestamp)| {
        traces.time.is_some_and(|time| time >= *began && Some(time) <= end_of(ended.as_second()))
    };
    if witness.session.stints.iter().any(is_within) {
        return Some(true);
    }
    match traces.lacks.as_ref().zip(witness.baseline.as_ref()) {
        Some((lacks, before)) => Some(lacks(before)),
        None => Some(traces.time? >= witness.session.began?),
    }
}

pub fn sort(facts: &Facts, witnesses: &[Witness], local: &Local, items: &mut [Item]) {
    if witnesses.is_empty() {
        return;
    }
    for item in items {
        let Some(traces) = facts.traces(item, local) else { continue };
        let (owner, witness) = facts.judge(&traces, witnesses);
        item.owner = owner;
        // Levelling the trunk takes nothing from anybody.
        if item.kind == Kind::Trunk {
            continue;
        }
        let occupant =
            traces.worktree.and_then(|worktree| facts.occupant(&worktree.path, witnesses));
        if let Some(other) = witness.filter(|witness| witness.standing == Standing::Other) {
            keep_for(item, other, "it belongs to");
        } else if let Some(other) = occupant {
            keep_for(item, other, "it is in use by");
            if owner != Owner::ThisSession {
                item.owner = Owner::OtherSession;
            }
        }
    }
}

fn keep_for(item: &mut Item, other: &Witness, how: &str) {
    if item.state == State::Debris || item.action.is_some() {
        super::keep_in_flight(item, format_args!("{how} {}", other.name()), other.name());
    }
    item.discard = None;
}
