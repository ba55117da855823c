//! The two actions that may move a checkout: fast-forwarding the trunk, and leaving a landed branch.

use std::path::Path;

use coda::{
    Error, Result, fault,
    git::{Git, ObjectId, Repo, Status, short},
};

use super::act::{Act, StepContext};
use crate::{
    local::worktrees,
    model::action::{FastForward, LeaveBranch},
    system::transaction,
};

/// git takes an ignored file for expendable unless it is told otherwise.
fn switch(git: Git) -> Git {
    git.args(["switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"])
}

/// Runs a git command that moves the checkout in `worktree`. git changes the files first and the ref
/// last, and leaves them changed where it cannot write the ref, so this puts them back.
fn move_checkout(repo: &Repo, worktree: &Path, command: impl FnOnce(Git) -> Git) -> Result<()> {
    // A partial clone may have to fetch the files.
    let git = || Git::at(worktree).env("GIT_NO_LAZY_FETCH", "0");
    let head = || git().args(["rev-parse", "HEAD"]).text();
    let staged = || transaction::write_tree(repo, git()).map(|tree| tree.to_string());
    let (old_head, old_tree) = (head()?, staged()?);
    transaction::run(repo, command(git()), "").map(drop).or_else(|cause| {
        if head()? == old_head
            && let Ok(tree) = staged()
            && tree != old_tree
            && transaction::run(repo, git().args(["read-tree", "-m", "-u", &tree, &old_tree]), "")
                .is_err()
        {
            return Err(
                cause.hint(format!("`git read-tree -m -u {tree} {old_tree}` puts the files back"))
            );
        }
        Err(cause)
    })
}

impl FastForward {
    fn shift(
        &self,
        repo: &Repo,
        from: ObjectId,
        to: ObjectId,
        checked_out: impl Fn(Git) -> Git,
    ) -> Result<()> {
        let refs = repo.refs()?;
        match refs.branch(&self.name) {
            Some(tip) if tip == to => return Ok(()),
            Some(tip) if tip == from => {}
            _ => {
                return Err(Error::new(format!(
                    "{} has moved on from {}",
                    self.name,
                    short(&from)
                )));
            }
        }
        let name = format!("refs/heads/{}", self.name);
        match worktrees::list(repo, &refs)?
            .into_iter()
            .find(|worktree| worktree.branch.as_ref() == Some(&self.name))
        {
            Some(worktree) if worktree.operation.is_some() => {
                return Err(Error::new("an operation is under way on it"));
            }
            Some(worktree) => move_checkout(repo, &worktree.path, checked_out)?,
            None => {
                // Unlike `update_refs`, this follows a trunk that is another name for a branch.
                let git = repo.git().args(["update-ref", "-m", "wrapup", &name]);
                transaction::run(repo, git.args([to.to_string(), from.to_string()]), "")?;
            }
        }
        match repo.refs()?.id(&name) == Some(to) {
            true => Ok(()),
            false => Err(Error::new(format!("{} did not end up at {}", self.name, short(&to)))),
        }
    }
}

impl Act for FastForward {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let flags =
            ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
        self.shift(context.repo, self.from, self.to, |git| {
            git.arg("merge").args(flags).arg(self.to.to_string())
        })
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let back = |git| switch(git).args(["-C", &self.name, &self.from.to_string()]);
        self.shift(context.repo, self.to, self.from, back)
    }
}

impl Act for LeaveBranch {
    fn prepare(&mut self, context: &StepContext) -> Result<()> {
        self.branch.prepare(context)
    }

    fn pins(&self) -> Vec<ObjectId> {
        self.branch.pins()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        move_checkout(context.repo, &self.worktree, |git| match &self.track {
            Some(start) => switch(git).args(["-c", &self.trunk, start]),
            None => switch(git).args(["--", &self.trunk]),
        })?;
        fault::point("switched");
        self.branch.perform(context)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        self.branch.reverse(context)?;
        // Someone who has begun other work since is left where they are.
        let status = Status::read(Git::at(&self.worktree))?;
        if status.branch.as_ref() == Some(&self.trunk)
            && status.changed.iter().all(|changed| changed.untracked)
        {
            move_checkout(context.repo, &self.worktree, |git| {
                switch(git).args(["--", &self.branch.name])
            })?;
        }
        Ok(())
    }
}
