//! Long-lived branches, worktrees, branches and stashes.

mod branches;
mod copies;
mod stashes;
mod tip;
mod worktrees;

use crate::{
    local::{Local, Worktree},
    model::{Findings, Item},
    sources::source::{Basis, Facts, Input, ItemPath},
};

/// All that this source needs is in the basis.
struct GitFacts;

pub fn observe(_: &Input) -> Box<dyn Facts> {
    Box::new(GitFacts)
}

impl Facts for GitFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let local = basis.local;
        let mut items: Vec<Item> = copies::items(local).collect();
        items.extend(local.worktrees.iter().flat_map(|worktree| worktrees::items(local, worktree)));
        items.extend(branches::items(local));
        items.extend(stashes::items(local));
        let (unchecked, failed_fetches) = (local.unchecked.clone(), local.failed_fetches.clone());
        Findings { items, unchecked, failed_fetches, ..Findings::default() }
    }

    fn paths(&self, local: &Local) -> Vec<ItemPath> {
        let path =
            |it: &Worktree| ItemPath { id: it.id(), path: it.path.clone(), is_workplace: true };
        local.linked_worktrees().map(path).collect()
    }
}
