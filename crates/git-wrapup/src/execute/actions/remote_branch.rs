//! Deletes a branch on a remote, with a lease.

use coda::{
    Result,
    git::{ObjectId, Repo, network},
};

use super::act::{Act, StepContext};
use crate::{model::action::DeleteRemoteBranch, system::stored};

impl DeleteRemoteBranch {
    /// Sets the branch to `new` only if the remote has it at `old`. Empty means that there is none.
    fn swap(&self, repo: &Repo, old: &str, new: &str) -> Result<()> {
        let name = format!("refs/heads/{}", self.name);
        let lease = format!("--force-with-lease={name}:{old}");
        let push = network::push(repo).args([&lease, "--", &self.remote, &format!("{new}:{name}")]);
        network::run(repo, push).map(drop)
    }
}

impl Act for DeleteRemoteBranch {
    fn pins(&self) -> Vec<ObjectId> {
        vec![self.tip]
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        // A push that timed out may have gone through. This folder makes undo try even then.
        stored::private_dir(&context.kept)?;
        self.swap(context.repo, &self.tip.to_string(), "")
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        self.swap(context.repo, "", &self.tip.to_string())
    }
}
