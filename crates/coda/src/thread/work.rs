//! One live item, and whether an open record covers it.

use std::path::PathBuf;

use crate::git::ObjectId;
use crate::record::About;

/// A record lists this many of its files, so that a stray build folder cannot swell it.
pub(super) const LISTED_FILES: usize = 100;

/// One live item: a branch, a worktree, a checkout's changes or a stash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The item's id in a survey.
    pub item: String,
    /// The branch that it is or is on, unless that is long-lived.
    pub branch: Option<String>,
    pub tip: Option<ObjectId>,
    /// The linked worktree that it is or is in.
    pub worktree: Option<PathBuf>,
    pub stash: Option<ObjectId>,
    /// Uncommitted, from the top of their checkout.
    pub changed: Vec<String>,
    /// Changed by its commits.
    pub committed: Vec<String>,
    /// What to call it where it has no branch, worktree or files to go by.
    pub label: String,
}

impl Work {
    /// The part of it that no open record covers, if any.
    pub fn uncovered<'a>(mut self, open: impl Iterator<Item = &'a About>) -> Option<Self> {
        let had_changes = !self.changed.is_empty();
        for about in open {
            let is_covered = match (&self.stash, &self.branch, &self.worktree) {
                (Some(stash), ..) => about.stashes.contains(&stash.to_string()),
                (None, Some(branch), _) => about.branches.contains(branch),
                (None, None, Some(worktree)) => about.names_worktree(worktree),
                _ if had_changes && about.branches.is_empty() && about.worktrees.is_empty() => {
                    self.changed.retain(|file| !about.files.contains(file));
                    self.changed.is_empty()
                        || (about.files.len() == LISTED_FILES && self.tip_is_in(about))
                }
                _ => !had_changes && self.tip_is_in(about),
            };
            if is_covered {
                return None;
            }
        }
        Some(self)
    }

    fn tip_is_in(&self, about: &About) -> bool {
        self.tip.is_some_and(|tip| about.tips.contains(&tip.to_string()))
    }
}
