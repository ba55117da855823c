//! The part of the commit graph that lies between a target and the places where tips left it.
//!
//! Here, and in the rest of the proof, "the trunk" is whichever target the tips are proved against.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashSet, VecDeque},
};

use super::{
    commits::{Commits, Header},
    diff::Trees,
};
use crate::{Error, git::ObjectId};

/// A trunk commit's place in an order in which parents come first.
pub type Rank = usize;

/// How many commits are read past the point where dates say that nothing more can matter, in case
/// a clock was wrong.
const SKEW_MARGIN: usize = 64;

/// An ancestor of the trunk.
const TRUNK: u8 = 1;
/// On the trunk's first-parent line.
const LINE: u8 = 2;
/// Reached from a tip without crossing that line.
const WANTED: u8 = 4;

struct Node {
    id: ObjectId,
    /// Its `parents` move to the field below when the walk gets here.
    header: Header,
    parents: Vec<usize>,
    flags: u8,
    rank: Option<Rank>,
}

struct TrunkCommit {
    node: usize,
    /// The first commit on the line that contains this one.
    joined: Rank,
    /// The last commit on the line that this one contains.
    reach: Option<Rank>,
}

/// One commit, as the trees of its first parent and of itself.
pub struct Step {
    pub rank: Rank,
    pub trees: Trees,
}

#[derive(Default)]
pub struct History {
    nodes: Vec<Node>,
    by_id: gix_hashtable::HashMap<ObjectId, usize>,
    trunk: Vec<TrunkCommit>,
    /// The last trunk commit whose parents are not in this clone.
    pub last_cut: Option<Rank>,
}

/// Where a tip that is no ancestor of the trunk left it.
#[derive(Default)]
pub struct Fork {
    /// The commits that the trunk lacks, tip first.
    pub own: Vec<ObjectId>,
    /// The oldest of them: if the trunk ever gains any, it gains one of these.
    pub roots: Vec<ObjectId>,
    /// The merge bases, newest first.
    pub bases: Vec<Rank>,
    /// Some of its history is not in this clone.
    pub cut: bool,
}

impl History {
    /// Walks back from `trunk` and `tips`, newest first, until every tip has met the trunk's line.
    pub fn walk(source: &mut Commits, trunk: ObjectId, tips: &[ObjectId]) -> Self {
        Self::walk_until(source, trunk, tips, LINE)
    }

    /// Walks only far enough to tell which commits `tip` has that `trunk` lacks.
    pub fn ahead_of(source: &mut Commits, trunk: ObjectId, tip: ObjectId) -> Self {
        Self::walk_until(source, trunk, &[tip], TRUNK)
    }

    fn walk_until(source: &mut Commits, trunk: ObjectId, tips: &[ObjectId], met: u8) -> Self {
        let mut history = Self::default();
        let mut queue = BinaryHeap::new();
        let mut oldest = i64::MAX;
        let tips = tips.iter().map(|tip| (*tip, WANTED));
        for (id, flags) in std::iter::once((trunk, TRUNK | LINE)).chain(tips) {
            let at = history.add(id, source);
            let node = &mut history.nodes[at];
            node.flags |= flags;
            oldest = oldest.min(node.header.time);
            queue.push((node.header.time, Reverse(at), node.flags));
        }

        let mut margin = SKEW_MARGIN;
        while let Some((time, Reverse(at), flags)) = queue.pop() {
            if flags != history.nodes[at].flags {
                continue; // It is in the queue again, with more flags.
            }
            margin = if time < oldest { margin - 1 } else { SKEW_MARGIN };
            if margin == 0 {
                break;
            }
            for id in std::mem::take(&mut history.nodes[at].header.parents) {
                let parent = history.add(id, source);
                history.nodes[at].parents.push(parent);
            }
            let wanted = flags & (WANTED | met) == WANTED;
            for nth in 0..history.nodes[at].parents.len() {
                let parent = history.nodes[at].parents[nth];
                let node = &mut history.nodes[parent];
                let inherited = flags & if nth == 0 { TRUNK | LINE } else { TRUNK }
                    | if wanted { WANTED } else { 0 };
                if wanted {
                    oldest = oldest.min(node.header.time);
                }
                if node.flags | inherited != node.flags {
                    node.flags |= inherited;
                    queue.push((node.header.time, Reverse(parent), node.flags));
                }
            }
        }
        history.rank_trunk();
        history.last_cut = (0..history.trunk.len()).rfind(|rank| history.at(*rank).header.cut);
        history
    }

    fn add(&mut self, id: ObjectId, source: &mut Commits) -> usize {
        *self.by_id.entry(id).or_insert_with(|| {
            let header = source.header(id).clone();
            self.nodes.push(Node { id, header, parents: Vec::new(), flags: 0, rank: None });
            self.nodes.len() - 1
        })
    }

    /// Depth first and first parent first, so that each commit of the line comes right after the
    /// commits that it merged.
    fn rank_trunk(&mut self) {
        let line: Vec<usize> =
            std::iter::successors(Some(0), |at| self.nodes[*at].parents.first().copied()).collect();
        for top in line.into_iter().rev() {
            let first = self.trunk.len();
            let mut stack = vec![top];
            while let Some(&at) = stack.last() {
                let parents = &self.nodes[at].parents;
                if let Some(parent) = parents.iter().find(|it| self.nodes[**it].rank.is_none()) {
                    stack.push(*parent);
                    continue;
                }
                let reach = self.parent_ranks(at).filter_map(|rank| self.trunk[rank].reach).max();
                self.nodes[at].rank = Some(self.trunk.len());
                self.trunk.push(TrunkCommit { node: at, joined: 0, reach });
                stack.pop();
            }
            let joined = self.trunk.len() - 1;
            self.trunk[first..].iter_mut().for_each(|commit| commit.joined = joined);
            self.trunk[joined].reach = Some(joined);
        }
    }

    /// The ranks of those parents of a node that are ancestors of the trunk.
    fn parent_ranks(&self, node: usize) -> impl Iterator<Item = Rank> {
        self.nodes[node].parents.iter().filter_map(|parent| self.nodes[*parent].rank)
    }

    fn at(&self, rank: Rank) -> &Node {
        &self.nodes[self.trunk[rank].node]
    }

    /// `None` for a commit that is no ancestor of the trunk.
    pub fn rank(&self, id: &ObjectId) -> Option<Rank> {
        self.nodes[*self.by_id.get(id)?].rank
    }

    pub fn last(&self) -> Rank {
        self.trunk.len() - 1
    }

    pub fn id(&self, rank: Rank) -> ObjectId {
        self.at(rank).id
    }

    pub fn joined(&self, rank: Rank) -> Rank {
        self.trunk[rank].joined
    }

    pub fn is_on_line(&self, rank: Rank) -> bool {
        self.joined(rank) == rank
    }

    /// Where the work that ends at an ancestor of the trunk began, as far as the graph shows.
    pub fn start_of(&self, rank: Rank) -> Option<Rank> {
        let commit = &self.trunk[rank];
        if self.is_on_line(rank) { self.parent_ranks(commit.node).next() } else { commit.reach }
    }

    /// The rank up to which a commit contains every other. Off the line, that is before its own.
    pub fn contains_up_to(&self, rank: Rank) -> Rank {
        self.trunk[rank].reach.unwrap_or(0)
    }

    pub fn time(&self, id: &ObjectId) -> i64 {
        self.nodes[self.by_id[id]].header.time
    }

    pub fn may_revert(&self, id: &ObjectId) -> bool {
        self.nodes[self.by_id[id]].header.may_revert
    }

    pub fn tree(&self, id: &ObjectId) -> Option<ObjectId> {
        self.nodes[*self.by_id.get(id)?].header.tree
    }

    pub fn parents(&self, id: &ObjectId) -> Vec<ObjectId> {
        self.nodes[self.by_id[id]].parents.iter().map(|parent| self.nodes[*parent].id).collect()
    }

    /// `None` if the walk stopped short of the commit's parents.
    pub fn step(&self, id: &ObjectId, rank: Rank) -> Option<Step> {
        let node = &self.nodes[self.by_id[id]];
        let before = node.parents.first().and_then(|parent| self.nodes[*parent].header.tree);
        let after = node.header.tree.filter(|_| node.header.parents.is_empty())?;
        Some(Step { rank, trees: (before, after) })
    }

    /// Whether the trunk commit `later` is, or descends from, `earlier`.
    pub fn contains(&self, later: Rank, earlier: Rank) -> bool {
        if self.trunk[later].reach >= Some(self.joined(earlier)) {
            return true;
        }
        if self.is_on_line(earlier) {
            return false;
        }
        let mut seen = HashSet::new();
        let mut stack = vec![later];
        while let Some(at) = stack.pop() {
            if at == earlier {
                return true;
            }
            if at > earlier && seen.insert(at) {
                stack.extend(self.parent_ranks(self.trunk[at].node));
            }
        }
        false
    }

    pub fn fork(&self, tip: &ObjectId) -> Fork {
        let mut fork = Fork::default();
        let mut met = Vec::new();
        let mut seen = HashSet::new();
        let mut queue = VecDeque::from([self.by_id[tip]]);
        while let Some(at) = queue.pop_front() {
            let node = &self.nodes[at];
            if let Some(rank) = node.rank {
                met.push(rank);
                continue;
            }
            fork.own.push(node.id);
            fork.cut |= node.header.cut;
            if node.parents.iter().all(|parent| self.nodes[*parent].rank.is_some()) {
                fork.roots.push(node.id);
            }
            queue.extend(node.parents.iter().filter(|parent| seen.insert(**parent)));
        }
        met.sort_unstable();
        for rank in met.into_iter().rev() {
            if !fork.bases.iter().any(|base| self.contains(*base, rank)) {
                fork.bases.push(rank);
            }
        }
        fork
    }
}

pub fn shallow() -> Error {
    Error::new("this clone lacks part of the history")
}
