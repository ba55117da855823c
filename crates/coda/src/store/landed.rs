//! Whether the work that a record is about has reached the trunk.

use super::Store;
use crate::git::{ObjectId, Refs, Trunk};

impl Store {
    /// The trunk commit that holds the work of `tip`.
    pub(super) fn landed(&self, tip: ObjectId, refs: &Refs) -> Option<ObjectId> {
        let trunk = Trunk::find(&self.repo.config, refs, None).ok()?.tip;
        let pair = [trunk.to_string(), tip.to_string()];
        if self.repo.git().arg("merge-base").args(&pair).text().ok()? == pair[1] {
            return Some(tip);
        }
        let merged =
            self.repo.git().args(["merge-tree", "--write-tree"]).args(&pair).text().ok()?;
        (merged == self.repo.objects().ok()?.commit(&trunk).ok()?.tree).then_some(trunk)
    }

    /// As [`Self::landed`]. A branch that was made from the trunk and never moved has no work to land.
    pub(super) fn branch_landed(&self, branch: &str, refs: &Refs) -> Option<ObjectId> {
        let tip = refs.branch(branch)?;
        let landed = self.landed(tip, refs)?;
        let never_moved = || {
            let log = self
                .repo
                .git()
                .args(["rev-list", "--walk-reflogs", &format!("refs/heads/{branch}"), "--"])
                .text();
            log.is_ok_and(|log| !log.is_empty() && log.lines().all(|id| id == tip))
        };
        (landed != tip || !never_moved()).then_some(landed)
    }
}
