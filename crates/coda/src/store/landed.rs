//! Whether the work that a record is about has reached the trunk.

use super::Store;
use crate::git::{ObjectId, Refs};
use crate::landing::{self, How, Verdict};

impl Store {
    /// The trunk commit that holds the work of `branch`. If the branch is gone, `then` is where it stood.
    pub fn landed(&self, branch: &str, then: Option<ObjectId>, refs: &Refs) -> Option<ObjectId> {
        let tip = refs.branch(branch).or_else(|| then.filter(|tip| self.has_commit(tip)))?;
        let verdict = landing::of(&self.repo, &self.trunk(refs)?, tip).verdict;
        let Verdict::Landed { commit, how } = verdict else { return None };
        // A branch that was made from the trunk and never moved had no work to land.
        let has_moved = || {
            let log = self.repo.git().args(["rev-list", "--walk-reflogs"]);
            let log = log.args([&format!("refs/heads/{branch}"), "--"]);
            log.text().is_ok_and(|log| log.is_empty() || log.lines().any(|id| id != tip))
        };
        (how != How::FastForward || has_moved()).then_some(commit)
    }
}
