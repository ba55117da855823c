//! Where each tip was cut from the lines of the targets.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{commits::Commits, lines::Lines};
use crate::{git::ObjectId, time::DAY};

/// How many of a tip's own commits a [`Place`] lists.
const MAX_OWN: usize = 1000;

/// A target is an index into the list that the tip was placed among.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    /// The first commit of the tip's first-parent line that is on a target's, which is its fork.
    /// Then the commits that it has merged since.
    built_on: Vec<ObjectId>,
    /// The newest commits before the fork, tip first.
    pub own: Vec<ObjectId>,
    /// The oldest of all its own commits, and when that was made.
    pub root: Option<(ObjectId, i64)>,
    /// The targets whose lines pass through the fork, in order.
    pub candidates: Vec<Candidate>,
    /// Other targets, of which it has merged a commit.
    pub caught_up_with: Vec<usize>,
    /// The targets that merged this very tip.
    pub merged_by: Vec<usize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Candidate {
    pub target: usize,
    /// How many commits after the newest that the tip was built on it parts from the first candidate.
    pub parts_after: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Places {
    /// Where the targets stood.
    pub tips: Vec<ObjectId>,
    pub entries: HashMap<ObjectId, Place>,
}

impl Place {
    fn find(commits: &mut Commits, lines: &mut Lines, tip: ObjectId) -> Self {
        let (mut own, mut next) = (Vec::new(), Some(tip));
        while let Some(id) = next {
            let header = commits.header(id);
            let (time, parent) = (header.time, header.parents.first().copied());
            lines.read_back_to(commits, time);
            own.push(id);
            next = parent.filter(|_| lines.spot(&id).is_none());
        }
        let mut place = Self { merged_by: lines.merging(&tip).collect(), ..Self::default() };
        // Where a clock was wrong, the lines got to the fork only after the walk had passed it.
        let fork = own.iter().enumerate().find_map(|(nth, id)| Some((nth, lines.spot(id)?)));
        if let Some((nth, fork)) = fork {
            place.built_on.extend(own.drain(nth..).next());
            place
                .built_on
                .extend(own.iter().filter_map(|id| commits.header(*id).parents.get(1).copied()));
            // Work catches up with the branch that it is meant for, which narrows the choice.
            let mut targets = lines.through(fork).collect_vec();
            let spots = place.built_on.iter().filter_map(|id| lines.spot(id)).collect_vec();
            for &spot in &spots {
                let fewer = lines.through(spot).filter(|it| targets.contains(it)).collect_vec();
                match fewer.is_empty() {
                    true => place.caught_up_with.extend(lines.through(spot).next()),
                    false => targets = fewer,
                }
            }
            let parting =
                |target| spots.iter().filter_map(|it| lines.parting(target, targets[0], *it)).min();
            let parts_after = |target| parting(target).unwrap_or(0);
            let candidate = |&target| Candidate { target, parts_after: parts_after(target) };
            place.candidates = targets.iter().map(candidate).collect();
        }
        place.root = own.last().map(|root| (*root, commits.header(*root).time));
        own.truncate(MAX_OWN);
        Self { own, ..place }
    }
}

impl Places {
    pub fn place(&mut self, commits: &mut Commits, tips: Vec<ObjectId>) {
        let mut lines = Lines::new(&self.tips);
        self.entries
            .extend(tips.into_iter().map(|tip| (tip, Place::find(commits, &mut lines, tip))));
    }

    /// Moves on to new tips of the targets, forgetting each place that the commits since could change.
    pub fn advance(&mut self, commits: &mut Commits, tips: Vec<ObjectId>) {
        let (mut new, mut merged) = (HashSet::new(), HashSet::new());
        let old = std::mem::replace(&mut self.tips, tips);
        for (old, mut id) in old.into_iter().zip(self.tips.clone()) {
            while id != old {
                let floor = commits.header(old).time - DAY;
                let header = commits.header(id);
                let Some((parent, others)) =
                    header.parents.split_first().filter(|_| header.time >= floor)
                else {
                    return self.entries.clear(); // The old tip is no longer on the line.
                };
                new.insert(id);
                merged.extend(others.iter().copied());
                id = *parent;
            }
        }
        // A target that only catches up with another's line now parts from it elsewhere.
        if self.tips.iter().duplicates().any(|tip| new.contains(tip)) {
            return self.entries.clear();
        }
        self.entries.retain(|tip, place| {
            let mut ends = place.built_on.iter().copied().chain(place.root.map(|(root, _)| root));
            !merged.contains(tip) && !ends.any(|id| new.contains(&id))
        });
    }
}
