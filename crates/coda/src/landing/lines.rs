//! The first-parent lines of all targets, as one tree in which shared history is read once.

use gix_hashtable::HashMap;

use super::commits::Commits;
use crate::{git::ObjectId, time::DAY};

/// A commit on the tree.
#[derive(Clone, Copy)]
pub struct Spot {
    /// The target whose walk got to it first.
    owner: usize,
    /// How many commits it is below that target's tip.
    depth: usize,
}

/// The part of one target's line that no other walk had read before.
struct Stretch {
    length: usize,
    next: Option<ObjectId>,
    /// Where it runs into the rest of the tree.
    joins: Option<Spot>,
}

/// A target is its index among the tips that this was made from.
pub struct Lines {
    stretches: Vec<Stretch>,
    spots: HashMap<ObjectId, Spot>,
    /// For each commit that a line merged, the merges.
    merges: HashMap<ObjectId, Vec<Spot>>,
    /// The lines have been read back to this time.
    floor: i64,
}

impl Lines {
    pub fn new(tips: &[ObjectId]) -> Self {
        let stretches = tips.iter().map(|tip| Stretch { length: 0, next: Some(*tip), joins: None });
        let (spots, merges) = Default::default();
        Self { stretches: stretches.collect(), spots, merges, floor: i64::MAX }
    }

    /// Reads each line back to `time`, and a day past it for clocks that were wrong.
    pub fn read_back_to(&mut self, commits: &mut Commits, time: i64) {
        if time - DAY >= self.floor {
            return;
        }
        self.floor = time - 2 * DAY;
        for (owner, stretch) in self.stretches.iter_mut().enumerate() {
            while let Some(id) = stretch.next {
                if let Some(spot) = self.spots.get(&id) {
                    (stretch.joins, stretch.next) = (Some(*spot), None);
                    break;
                }
                let (header, spot) = (commits.header(id), Spot { owner, depth: stretch.length });
                self.spots.insert(id, spot);
                for merged in header.parents.iter().skip(1) {
                    self.merges.entry(*merged).or_default().push(spot);
                }
                stretch.length += 1;
                stretch.next = header.parents.first().copied();
                if header.time < self.floor
                    && stretch.next.is_none_or(|next| commits.header(next).time < self.floor)
                {
                    break;
                }
            }
        }
    }

    pub fn spot(&self, id: &ObjectId) -> Option<Spot> {
        self.spots.get(id).copied()
    }

    /// The spots at which a line enters each stretch, from `start` down.
    fn route(&self, start: Spot) -> impl Iterator<Item = Spot> {
        std::iter::successors(Some(start), |spot| self.stretches[spot.owner].joins)
    }

    /// How many commits `to` is below `from`, if it is on that line.
    fn distance(&self, from: Spot, to: Spot) -> Option<usize> {
        let mut passed = 0;
        for Spot { owner, depth } in self.route(from) {
            if owner == to.owner {
                return Some(passed + to.depth.checked_sub(depth)?);
            }
            passed += self.stretches[owner].length - depth;
        }
        None
    }

    /// The targets whose lines pass through a commit, in order.
    pub fn through(&self, spot: Spot) -> impl Iterator<Item = usize> {
        (0..self.stretches.len()).filter(move |target| self.distance(tip(*target), spot).is_some())
    }

    /// The targets that merged this very commit.
    pub fn merging(&self, id: &ObjectId) -> impl Iterator<Item = usize> {
        self.merges.get(id).into_iter().flatten().flat_map(|spot| self.through(*spot))
    }

    /// How many commits above `spot` the lines of two targets part.
    pub fn parting(&self, one: usize, other: usize, spot: Spot) -> Option<usize> {
        let last_shared = self.route(tip(one)).find_map(|ours| {
            let theirs = self.route(tip(other)).find(|theirs| theirs.owner == ours.owner)?;
            Some(Spot { depth: ours.depth.max(theirs.depth), ..ours })
        });
        self.distance(last_shared?, spot)
    }
}

fn tip(target: usize) -> Spot {
    Spot { owner: target, depth: 0 }
}
