//! Whose the branches, worktrees, stashes and changes are.
//!
//! A claim decides, from a ledger or a transcript. Failing that, a thing belongs to the one live session
//! that began before it appeared or moved; where there are several such, nobody can tell.

use std::{cmp::Reverse, collections::HashMap, fs, path::PathBuf};

use coda::git::short;
use jiff::Timestamp;

use super::source::{Basis, Facts, Input};
use crate::{
    local::{Stash, Tip, Worktree},
    model::{Findings, Id, Kind, Owner},
    session::{
        baseline::{self, Baseline},
        entry::Claim,
        participant::{Participant, Relation},
        transcript::Claimed,
    },
    system::walk::{dated, last_change},
};

#[derive(Debug, Default)]
struct OwnerFacts {
    common_dir: PathBuf,
    /// When each was added.
    worktrees: HashMap<PathBuf, Timestamp>,
    /// By worktree: when each changed file was written, and when any was last written, moved or deleted.
    changes: HashMap<PathBuf, (Vec<Timestamp>, Option<Timestamp>)>,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let mut facts =
        Box::new(OwnerFacts { common_dir: repo.common_dir.clone(), ..OwnerFacts::default() });
    let modified = |path: PathBuf| dated(fs::symlink_metadata(path).ok()?.modified());
    for worktree in basis.local.worktrees.iter().filter(|_| !basis.participants.is_empty()) {
        // git writes this file once, when it adds the worktree.
        let added = modified(worktree.git_dir.join("commondir"));
        facts.worktrees.extend(added.map(|time| (worktree.path.clone(), time)));
        let changed = worktree.files().into_iter().flat_map(|files| &files.changed);
        let (mut written, mut latest) = (Vec::new(), None);
        for path in changed.map(|file| worktree.path.join(&file.path)) {
            let Some((nearest, found)) =
                path.ancestors().find_map(|it| Some((it, it.symlink_metadata().ok()?)))
            else {
                continue;
            };
            written.extend(dated(found.modified()).filter(|_| nearest == path));
            latest = latest.max(last_change(&found));
        }
        facts.changes.insert(worktree.path.clone(), (written, latest));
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

type Claimants<'a> = HashMap<&'a Claim, Vec<&'a Participant>>;

/// What there is to go by for one item.
#[derive(Default)]
struct Traces<'a> {
    claims: Vec<Claim>,
    lacks: Option<Lacks<'a>>,
    /// The latest moment at which it can have appeared or moved.
    time: Option<Timestamp>,
    /// An inferred claim from before this second is on an earlier thing of the same name.
    made: Option<i64>,
    /// An inferred claim on changes holds only if one of the files is still as it was written then.
    written: &'a [Timestamp],
    /// The worktree that it is, or is checked out in.
    worktree: Option<&'a Worktree>,
}

impl Facts for OwnerFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let mut findings = Findings::default();
        let moved =
            basis.reflogs.iter().map(|(name, (_, last))| (Kind::Branch.id(name), last.time));
        findings.touched.extend(moved);
        if basis.participants.is_empty() {
            return findings;
        }
        let mut claimants: Claimants = HashMap::new();
        for participant in &basis.participants {
            participant
                .claims()
                .for_each(|claim| claimants.entry(claim).or_default().push(participant));
        }
        claimants.values_mut().for_each(|all| all.dedup_by_key(|it| &it.session.id));
        for (id, traces) in self.traces(basis) {
            let (mut owner, participant) = traces.owner(basis, &claimants);
            let is_observed =
                |by: &Participant| traces.claims.iter().any(|claim| by.has_observed(claim));
            let maker = traces.claims(&claimants).min_by_key(|(_, at)| *at).map(|(by, _)| by);
            let labels =
                maker.into_iter().chain(participant).filter_map(|by| by.label(is_observed(by)));
            findings.sessions.extend(labels.map(|label| (id.clone(), label)));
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
    fn traces<'a>(&'a self, basis: &'a Basis) -> Vec<(Id, Traces<'a>)> {
        let local = basis.local;
        let dated = |tip: &Tip| Traces { time: end_of(tip.time), ..Traces::default() };
        let mut all = Vec::new();
        for (name, _) in local.refs.branches() {
            let is_trunk = local.trunk.as_ref().is_ok_and(|trunk| trunk.name == name);
            let id = if is_trunk { Kind::Trunk } else { Kind::Branch }.id(name);
            all.extend(of_branch(name, basis).map(|traces| (id, traces)));
        }
        for copy in &local.remote_branches {
            let alone =
                || Traces { claims: vec![Claim::Branch(copy.name.clone())], ..dated(&copy.tip) };
            all.push((copy.id(), of_branch(&copy.name, basis).unwrap_or_else(alone)));
        }
        for worktree @ Worktree { path, detached, .. } in &local.worktrees {
            let (written, time) =
                self.changes.get(path).map_or((&[][..], None), |(all, latest)| (all, *latest));
            let claims = vec![Claim::Changes(path.clone())];
            let changes =
                Traces { claims, time, written, worktree: Some(worktree), ..Traces::default() };
            all.push((Kind::Changes.id(path.display()), changes));
            all.push((worktree.id(), self.of_worktree(worktree)));
            all.extend(
                detached.iter().map(|head| (Kind::Commits.id(short(&head.id)), dated(head))),
            );
        }
        for Stash { tip, .. } in &local.stashes {
            let lacks: Lacks = Box::new(|before| !before.stashes.contains(&tip.id.to_string()));
            let claims = vec![Claim::Stash(tip.id.to_string())];
            all.push((Kind::Stash.id(tip.id), Traces { claims, lacks: Some(lacks), ..dated(tip) }));
        }
        all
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
            // git makes the folder first, and that file a moment later.
            made: self.worktrees.get(path).map(|added| added.as_second() - 1),
            worktree: Some(worktree),
            written: &[],
        }
    }
}

fn of_branch<'a>(name: &str, Basis { local, reflogs, .. }: &'a Basis) -> Option<Traces<'a>> {
    let (branch, tip) = (name.to_owned(), local.refs.branch(name)?.to_string());
    let log = reflogs.get(name);
    // Everybody moves a long-lived branch, so it is only ever the last one's.
    let made = log.and_then(|(first, last)| match local.targets.get(name) {
        Some(_) => Some(last.time),
        None if last.message.starts_with("Branch: renamed") => Some(last.time),
        None => first.made_from().map(|_| first.time),
    });
    Some(Traces {
        claims: vec![Claim::Branch(branch.clone())],
        time: log.and_then(|(_, last)| end_of(last.time)),
        worktree: local.worktree_on(name),
        lacks: Some(Box::new(move |before| has_moved(before, &branch, &tip))),
        made,
        written: &[],
    })
}

impl Traces<'_> {
    fn is_about_it(&self, made: &Claimed) -> bool {
        !made.is_inferred
            || match made.claim {
                Claim::Changes(_) => self.written.contains(&made.at),
                _ => self.made.is_none_or(|second| made.at.as_second() >= second),
            }
    }

    /// Each claim on it, by whom and when.
    fn claims<'a>(
        &self,
        claimants: &Claimants<'a>,
    ) -> impl Iterator<Item = (&'a Participant, Timestamp)> {
        let claims = self.claims.iter().flat_map(move |claim| {
            let by = claimants.get(claim).into_iter().flatten();
            by.flat_map(move |by| by.claims_on(claim).map(move |made| (*by, made)))
        });
        claims.filter(|(_, made)| self.is_about_it(made)).map(|(by, made)| (by, made.at))
    }

    /// Whose it is, and that session if it takes part.
    fn owner<'a>(
        &self,
        basis: &'a Basis,
        claimants: &Claimants<'a>,
    ) -> (Owner, Option<&'a Participant>) {
        let this = basis.this_session();
        let is_new_to_this = this.and_then(|this| is_new(self, this));
        if let Some((by, at)) =
            self.claims(claimants).min_by_key(|(by, at)| (by.relation, Reverse(*at)))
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
        // The person works beside an agent, so its transcript shows only what is too old to be its own.
        return (traces.time? < participant.session.transcript.as_ref()?.started).then_some(false);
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
