//! Whether the work that a record is about has reached its target.

use super::Store;
use crate::git::{ObjectId, Refs};
use crate::landing::{self, How, Verdict};
use crate::target::{Landed, Targets};

impl Store {
    /// Where the work of `branch` has landed. If the branch is gone, `then` is where it stood.
    pub fn landed(
        &self,
        branch: &str,
        then: Option<ObjectId>,
        refs: &Refs,
        targets: &Targets,
    ) -> Option<Landed> {
        if targets.get(branch).is_some() {
            return None; // Work on a long-lived branch has no end that could be seen.
        }
        let tip = refs.branch(branch).or_else(|| then.filter(|tip| self.has_commit(tip)))?;
        let judged = landing::of(&self.repo, refs, targets, tip, Some(branch))?;
        let Verdict::Landed { commit, how } = judged.landing.verdict else { return None };
        // A branch that was made from its target and never moved had no work to land.
        let has_moved = || {
            let log = self.repo.git().args(["rev-list", "--walk-reflogs"]);
            let log = log.args([&format!("refs/heads/{branch}"), "--"]);
            log.text().is_ok_and(|log| log.is_empty() || log.lines().any(|id| id != tip))
        };
        (how != How::FastForward || has_moved()).then_some(Landed { commit, target: judged.target })
    }
}
