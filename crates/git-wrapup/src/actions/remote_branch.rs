//! Deletes a branch on a remote, with a lease.

use coda::{
    Result,
    git::{ObjectId, Repo, network},
};
use serde::{Deserialize, Serialize};

use super::{Act, Place};
use crate::stored::hex;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteRemoteBranch {
    pub remote: String,
    pub name: String,
    #[serde(with = "hex")]
    pub tip: ObjectId,
}

impl DeleteRemoteBranch {
    /// Sets the branch to `new` only if the remote has it at `old`. Empty means that there is none.
    fn swap(&self, repo: &Repo, old: &str, new: &str) -> Result<()> {
        let name = format!("refs/heads/{}", self.name);
        let push = repo
            .git()
            .args(["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"])
            .args([
                &format!("--force-with-lease={name}:{old}"),
                "--",
                &self.remote,
                &format!("{new}:{name}"),
            ]);
        network::run(repo, push).map(drop)
    }
}

impl Act for DeleteRemoteBranch {
    fn pins(&self) -> Vec<ObjectId> {
        vec![self.tip]
    }

    fn perform(&mut self, place: &Place) -> Result<()> {
        // A push that timed out may have gone through. This folder makes undo try even then.
        crate::stored::private_dir(&place.kept)?;
        self.swap(place.repo, &self.tip.to_string(), "")
    }

    fn reverse(&self, place: &Place) -> Result<()> {
        self.swap(place.repo, "", &self.tip.to_string())
    }
}
