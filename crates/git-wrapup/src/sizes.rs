//! Measures worktrees. That reads every file's size, so a survey leaves it to whoever shows them.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::Instant,
};

use crate::{
    model::{Action, Id, Item, Kind},
    system::walk,
};

/// The sizes that have been measured so far. Dropping it ends the measuring.
pub struct Sizes {
    known: HashMap<Id, u64>,
    results: Receiver<(Id, u64)>,
    missing: HashSet<Id>,
}

/// The folder of a worktree whose size is not known yet.
fn unmeasured(item: &Item) -> Option<&Path> {
    match &item.action.as_ref().or(item.discard.as_ref())?.action {
        Action::RemoveWorktree(it) if it.has_files && item.bytes.is_none() => Some(&it.path),
        _ => None,
    }
}

/// Gives `bytes` to each worktree that has a proposal.
pub fn fill(items: &mut [Item]) -> Sizes {
    let mut sizes = Sizes::start(items, |item| item.action.is_some());
    sizes.wait(None);
    items.iter_mut().for_each(|item| item.bytes = sizes.of(item));
    sizes
}

impl Sizes {
    /// Measures the `wanted` worktrees in the background, those with a proposal first.
    pub fn start(items: &[Item], wanted: impl Fn(&Item) -> bool) -> Self {
        let worktrees = items.iter().filter(|item| item.kind == Kind::Worktree);
        let all: Vec<PathBuf> =
            worktrees.clone().map(|item| PathBuf::from(&item.id.name)).collect();
        let job = |item: &Item| {
            Some((item.action.is_none(), item.id.clone(), unmeasured(item)?.to_owned()))
        };
        let mut jobs: Vec<_> = worktrees.filter(|item| wanted(item)).filter_map(job).collect();
        jobs.sort();
        let ((sender, results), missing) =
            (mpsc::channel(), HashSet::from_iter(jobs.iter().map(|(_, id, _)| id.clone())));
        // It has threads of its own, so that a clean-up never waits in a queue behind it.
        let pool =
            (!jobs.is_empty()).then(|| rayon::ThreadPoolBuilder::new().build().ok()).flatten();
        if let Some(pool) = pool {
            pool.spawn(move || {
                _ = jobs.into_iter().try_for_each(|(_, id, top)| {
                    // A worktree inside another is an item of its own.
                    let inner = all.iter().filter(|it| it.starts_with(&top) && **it != top);
                    let inner: Vec<_> = inner.cloned().collect();
                    sender.send((id, walk::measure(&[top], &inner).on_disk))
                });
            });
        }
        Self { known: HashMap::new(), results, missing }
    }

    /// Takes in results until all are there, or until `deadline`. Returns whether any came.
    pub fn wait(&mut self, deadline: Option<Instant>) -> bool {
        let before = self.missing.len();
        while !self.missing.is_empty() {
            let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
            let result = match left {
                Some(left) => self.results.recv_timeout(left).ok(),
                None => self.results.recv().ok(),
            };
            let Some((id, bytes)) = result else { break };
            self.missing.remove(&id);
            self.known.insert(id, bytes);
        }
        self.missing.len() < before
    }

    /// Gives up on those that are still missing.
    pub fn stop(&mut self) {
        self.missing.clear();
    }

    pub fn is_measuring(&self, item: &Item) -> bool {
        item.kind == Kind::Worktree && self.missing.contains(&item.id)
    }

    pub fn of(&self, item: &Item) -> Option<u64> {
        item.bytes.or_else(|| self.known.get(&item.id).copied())
    }

    /// What removing these items would do to the disk.
    pub fn of_removing<'a>(&self, items: impl IntoIterator<Item = &'a Item>) -> Disk {
        let mut disk = Disk::default();
        for item in items {
            let Some(proposal) = item.action.as_ref().or(item.discard.as_ref()) else { continue };
            match self.of(item) {
                Some(bytes) if proposal.undoable => disk.kept += bytes,
                Some(bytes) => disk.freed += bytes,
                None => disk.is_partial |= self.is_measuring(item),
            }
        }
        disk
    }
}

/// What a clean-up does to the disk, in bytes.
#[derive(Debug, Default, Clone, Copy)]
pub struct Disk {
    pub freed: u64,
    /// It moves into the git directory, and takes up as much room as before until `free`.
    pub kept: u64,
    /// Some of it is still being measured.
    pub is_partial: bool,
}
