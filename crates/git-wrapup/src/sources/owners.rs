//! Whose the branches, worktrees, stashes and changes are.
//!
//! A claim in a ledger decides. Failing that, a thing belongs to the one live session that began
//! before it appeared or moved; where there are several such, nobody can tell.

use std::{collections::HashMap, fs, path::PathBuf};

use coda::git::{reflog, short};
use jiff::Timestamp;

use super::source::{Basis, Facts, Input};
use crate::{
    local::{Local, Stash, Tip, Worktree},
    model::{Findings, Id, Kind, Owner},
    session::{
        baseline::{self, Baseline},
        entry::Claim,
        participant::{Participant, Relation},
    },
    system::walk::dated,
};

/// When things last changed, as far as a session's baseline does not already settle it.
#[derive(Debug, Default)]
struct OwnerFacts {
    common_dir: PathBuf,
    branches: HashMap<String, i64>,
    worktrees: HashMap<PathBuf, Timestamp>,
    changes: HashMap<PathBuf, Timestamp>,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let Basis { local, participants, .. } = basis;
    let mut facts =
        Box::new(OwnerFacts { common_dir: repo.common_dir.clone(), ..OwnerFacts::default() });
    let watching: Vec<_> = participants.iter().filter(|it| is_watching(it)).collect();
    if watching.is_empty() {
        return facts;
    }
    // Where a baseline settles it, git need not be asked for the reflog.
    let moved = local.refs.branches().filter(|(name, tip)| {
        watching.iter().any(|it| match &it.baseline {
            Some(before) if it.session.earlier_runs.is_empty() => {
                it.until.is_some() && has_moved(before, name, &tip.to_string())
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
        let added = modified(worktree.git_dir.join("commondir"));
        facts.worktrees.extend(added.map(|time| (worktree.path.clone(), time)));
        if let Some(files) = worktree.files() {
            let changed = files.changed.iter();
            let latest = changed.filter_map(|file| modified(worktree.path.join(&file.path))).max();
            facts.changes.extend(latest.map(|time| (worktree.path.clone(), time)));
        }
    }
    facts
}

fn is_watching(participant: &Participant) -> bool {
    participant.is_here
        && participant.relation != Relation::Over
        && participant.session.began.is_some()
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

impl Facts for OwnerFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let mut findings = Findings::default();
        if basis.participants.is_empty() {
            return findings;
        }
        for (id, traces) in self.traces(basis.local) {
            let (mut owner, participant) = traces.owner(basis);
            let path = traces.worktree.map(|it| &*it.path);
            let occupant = basis
                .others()
                .find(|it| path.is_some() && it.session.worktree_in(&self.common_dir) == path);
            let hold = match (participant.filter(|it| it.relation == Relation::Other), occupant) {
                // Fast-forwarding the trunk takes nothing from anybody.
                _ if id.kind == Kind::Trunk => None,
                (Some(other), _) => Some(other.hold(format!("it belongs to {}", other.name()))),
                // Two sessions may share a checkout, and each may drop its own changes.
                _ if id.kind == Kind::Changes && owner == Owner::ThisSession => None,
                (None, Some(other)) => {
                    if owner != Owner::ThisSession && id.kind != Kind::Changes {
                        owner = Owner::OtherSession;
                    }
                    Some(other.hold(format!("it is in use by {}", other.name())))
                }
                (None, None) => None,
            };
            findings.holds.extend(hold.map(|hold| (id.clone(), hold)));
            findings.owners.push((id, owner));
        }
        findings
    }
}

impl OwnerFacts {
    fn traces<'a>(&'a self, local: &'a Local) -> Vec<(Id, Traces<'a>)> {
        let dated = |tip: &Tip| Traces { time: end_of(tip.time), ..Traces::default() };
        let mut all = Vec::new();
        for (name, _) in local.refs.branches() {
            let is_trunk = local.trunk.as_ref().is_ok_and(|trunk| trunk.name == name);
            let id = if is_trunk { Kind::Trunk } else { Kind::Branch }.id(name);
            all.extend(self.of_branch(name, local).map(|traces| (id, traces)));
        }
        for copy in &local.remote_branches {
            let alone =
                || Traces { claims: vec![Claim::Branch(copy.name.clone())], ..dated(&copy.tip) };
            all.push((copy.id(), self.of_branch(&copy.name, local).unwrap_or_else(alone)));
        }
        for worktree @ Worktree { path, detached, .. } in &local.worktrees {
            let (claims, time) =
                (vec![Claim::Changes(path.clone())], self.changes.get(path).copied());
            let changes = Traces { claims, time, worktree: Some(worktree), lacks: None };
            all.push((Kind::Changes.id(path.display()), changes));
            all.push((worktree.id(), self.of_worktree(worktree)));
            all.extend(
                detached.iter().map(|head| (Kind::Commits.id(short(&head.id)), dated(head))),
            );
        }
        for Stash { tip, .. } in &local.stashes {
            let lacks: Lacks = Box::new(|before| !before.stashes.contains(&tip.id.to_string()));
            all.push((Kind::Stash.id(tip.id), Traces { lacks: Some(lacks), ..dated(tip) }));
        }
        all
    }

    fn of_branch<'a>(&self, name: &str, local: &'a Local) -> Option<Traces<'a>> {
        let (branch, tip) = (name.to_owned(), local.refs.branch(name)?.to_string());
        Some(Traces {
            claims: vec![Claim::Branch(branch.clone())],
            time: self.branches.get(name).and_then(|time| end_of(*time)),
            worktree: local.worktree_on(name),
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
}

impl Traces<'_> {
    /// Whose it is, and that session if it takes part.
    fn owner<'a>(&self, basis: &'a Basis) -> (Owner, Option<&'a Participant>) {
        let claimed_at =
            |by: &Participant| self.claims.iter().filter_map(|it| by.claimed_at(it)).max();
        let this = basis.this_session();
        let is_new_to_this = this.and_then(|this| is_new(self, this));
        if let Some((by, at)) = basis.participants.iter().find_map(|it| Some((it, claimed_at(it)?)))
        {
            let was_taken_over = is_new_to_this == Some(true)
                && this.is_some_and(|this| this.session.began > Some(at));
            if by.relation != Relation::Over || !was_taken_over {
                return (by.owner(), Some(by));
            }
        }
        let other = basis.others().find(|other| is_new(self, other) == Some(true));
        match (is_new_to_this, other) {
            (Some(true), None) => (Owner::ThisSession, this),
            (Some(true), Some(_)) | (None, None) => (Owner::Unknown, None),
            (_, Some(_)) => (Owner::OtherSession, other),
            (Some(false), None) => (Owner::Earlier, None),
        }
    }
}

/// git gives whole seconds, and something from the second in which a session began may be its own.
fn end_of(second: i64) -> Option<Timestamp> {
    Timestamp::new(second, 999_999_999).ok()
}

fn is_new(traces: &Traces, participant: &Participant) -> Option<bool> {
    if !is_watching(participant) {
        return None;
    }
    if traces.time.zip(participant.until).is_some_and(|(time, until)| time.as_second() > until) {
        return Some(false);
    }
    let is_within = |(began, ended): &(Timestamp, Timestamp)| {
        traces.time.is_some_and(|time| time >= *began && Some(time) <= end_of(ended.as_second()))
    };
    if participant.session.earlier_runs.iter().any(is_within) {
        return Some(true);
    }
    match traces.lacks.as_ref().zip(participant.baseline.as_ref()) {
        Some((lacks, before)) => Some(lacks(before)),
        None => Some(traces.time? >= participant.session.began?),
    }
}
