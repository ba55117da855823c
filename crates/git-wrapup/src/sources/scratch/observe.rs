//! Looks at each claimed path, and for what speaks against removing it.

use std::{cell::LazyCell, collections::BTreeSet, path::Path};

use super::{
    claims::{self, ClaimsByPath, PathClaim},
    facts::{ClaimedPath, Purpose, ScratchFacts},
    handoff,
};
use crate::{
    local::nested::Nested,
    model::{Effect, Hold, Holder},
    session::{
        birth::folder_birth,
        bounds::{Bounds, LocalRemotes, tracking},
        entry::{Claim, Origin, Scratch},
        participant::{Participant, Relation},
    },
    sources::{
        mentions::Mentions,
        source::{Basis, Facts, Input},
    },
    system::{checkout::Checkout, keep, walk},
};

pub fn observe(Input { repo, basis, cache, .. }: &Input) -> Box<dyn Facts> {
    let Basis { local, participants, .. } = basis;
    let claims = if participants.is_empty() {
        Vec::new()
    } else {
        claims::all(participants, cache.machine.temp_folders())
    };
    let (bounds, checkout) = (LazyCell::new(Bounds::read), Checkout::from(*repo));
    let mentions = LazyCell::new(|| Mentions::new(repo, basis));
    let remotes = LazyCell::new(|| LocalRemotes::of(repo));
    let claimants = ClaimsByPath::of(&claims);
    let mut all: Vec<ClaimedPath> = Vec::new();
    let mut folder: Option<&Path> = None;
    for PathClaim { path, claim, participant, at, is_inferred } in
        claims::strongest(&claims, participants)
    {
        let is_covered = folder.is_some_and(|folder| path.starts_with(folder))
            && !matches!(claim, Claim::Handoff(..));
        // A scratch folder that was made into a worktree is listed as that.
        let is_worktree = local.linked_worktrees().any(|one| one.path == *path);
        if is_covered || is_worktree || !keep::exists(path) {
            continue;
        }
        let purpose = match claim {
            Claim::Scratch(scratch) => Purpose::Scratch(scratch.clone()),
            Claim::Handoff(_, place) => Purpose::Handoff(handoff::observe(
                repo,
                basis,
                &mentions,
                path,
                place.as_ref(),
                *at,
            )),
            _ => Purpose::Written,
        };
        let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        let tally =
            cache.tallies.get(path.clone(), || walk::measure(std::slice::from_ref(path), &[]));
        if let Purpose::Scratch(scratch) = &purpose {
            folder = if is_folder { Some(path) } else { folder };
            if scratch.origin == Origin::Pad && tally.bytes == 0 {
                continue;
            }
        }
        let is_too_large =
            tally.bytes > keep::MAX_COPIED && keep::needs_copy(path, &repo.common_dir);
        let (path, participant, holds) = (path.clone(), *participant, Vec::new());
        let mut found = ClaimedPath {
            path,
            purpose,
            participant,
            is_inferred: *is_inferred,
            is_folder,
            tally,
            holds,
            is_too_large,
        };
        if !matches!(found.purpose, Purpose::Written) {
            let path = &found.path;
            let objection =
                bounds.objection(path, Some(&checkout)).or_else(|| remotes.objection(path));
            let obstacle = objection.map(|why| format!("it {why}")).or_else(|| found.obstacle());
            let change = found.change(&participants[participant]).map(str::to_owned);
            let work =
                change.or_else(|| cache.nested_work.get(path.clone(), || found.nested().work()));
            let own = |why| Hold::new(Holder::Work, why, "discard it").with(Effect::InUse);
            let fixed = |why| Hold::new(Holder::Location, why, "fix that, or remove it by hand");
            found.holds = found.other_users(&claimants.around(path), participants);
            found.holds.extend(work.filter(|work| Some(work) != obstacle.as_ref()).map(own));
            found.holds.extend(obstacle.map(fixed));
        }
        all.push(found);
    }
    Box::new(ScratchFacts(all))
}

impl ClaimedPath {
    /// Why a removal would reach files that are somebody else's.
    fn obstacle(&self) -> Option<String> {
        let parent = self.path.parent()?;
        if !parent.canonicalize().is_ok_and(|real| real == parent) {
            Some("a folder above it has become a symbolic link".into())
        } else if let Some(mount) = keep::mount_within(&self.path) {
            Some(format!("{} is a mount point", mount.display()))
        } else if let Some(worktree) = self.nested().foreign_worktree() {
            Some(format!("it holds the worktree {}", worktree.display()))
        } else {
            Some(format!("git tracks it in {}", tracking(&self.path)?.root.display()))
        }
    }

    /// The holds of the other live sessions that have something at, in or around this path.
    fn other_users(&self, claimants: &BTreeSet<usize>, participants: &[Participant]) -> Vec<Hold> {
        let users = participants.iter().enumerate().filter(|(at, other)| {
            other.relation == Relation::Other
                && (claimants.contains(at)
                    || other.session.touched.iter().any(|it| it.root.starts_with(&self.path)))
        });
        let hold = |(at, other): (usize, &Participant)| match at == self.participant {
            true => other.hold("kept until that session is over"),
            false => other.hold(format!("{} uses it", other.name())),
        };
        users.map(hold).collect()
    }

    fn nested(&self) -> Nested<'_> {
        Nested::new(std::slice::from_ref(&self.path), &self.tally)
    }

    /// A sign that it is no longer what its session left.
    fn change(&self, participant: &Participant) -> Option<&'static str> {
        let is_replaced = match &self.purpose {
            Purpose::Scratch(scratch) => {
                scratch.origin != Origin::Pad && scratch.born != folder_birth(&self.path)
            }
            _ => self.is_folder,
        };
        let Participant { session, relation, .. } = participant;
        let is_changed = match session.transcript.as_ref().filter(|_| self.is_inferred) {
            Some(transcript) => !transcript.was_busy(self.tally.modified),
            None => {
                *relation == Relation::Over
                    && session.quiet_since().is_some_and(|quiet| self.tally.modified > quiet)
            }
        };
        let has_older = matches!(&self.purpose, Purpose::Scratch(Scratch { origin: Origin::Created, born: Some(born), .. })
            if self.tally.first_born.is_some_and(|first| first < *born));
        (is_replaced.then_some("it has been replaced since"))
            .or(has_older.then_some("something older has been moved into it"))
            .or(is_changed.then_some("it has been changed since that session ended"))
    }
}
