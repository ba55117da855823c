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

/// git overwrites ignored files unless it is told not to.
pub(super) fn switch(git: Git) -> Git {
    git.args(["switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"])
}

/// Runs a git command that moves the checkout in `worktree`. git changes the files first and the ref
/// last, and leaves them changed where it cannot write the ref, so this puts them back.
pub(super) fn move_checkout(
    repo: &Repo,
    worktree: &Path,
    command: impl FnOnce(Git) -> Git,
) -> Result<()> {
    // A partial clone may have to fetch the files.
    let git = || Git::at(worktree).env("GIT_NO_LAZY_FETCH", "0");
    let head = || git().args(["rev-parse", "HEAD"]).text();
    let staged = || transaction::write_tree(repo, git()).map(|tree| tree.to_string());
    let (old_head, old_tree) = (head()?, staged()?);
    let run = |git| transaction::run(repo, git, "");
    let Err(cause) = run(command(git())) else { return Ok(()) };
    if head()? == old_head
        && let Ok(tree) = staged()
        && tree != old_tree
        && run(git().args(["read-tree", "-m", "-u", &tree, &old_tree])).is_err()
    {
        let hint = format!("`git read-tree -m -u {tree} {old_tree}` puts the files back");
        return Err(cause.hint(hint));
    }
    Err(cause)
}

impl FastForward {
    /// Moves the branch to `to`. Where it is checked out, `command` does so.
    fn shift(&self, repo: &Repo, to: ObjectId, command: impl Fn(Git) -> Git) -> Result<()> {
        let from = if to == self.to { self.from } else { self.to };
        let (refs, branch) = (repo.refs()?, &self.name);
        match refs.branch(branch) {
            Some(tip) if tip == to => return Ok(()),
            Some(tip) if tip == from => {}
            _ => return Err(Error::new(format!("{branch} has moved on from {}", short(&from)))),
        }
        let name = format!("refs/heads/{branch}");
        match worktrees::list(repo, &refs)?.iter().find(|it| it.branch.as_ref() == Some(branch)) {
            Some(worktree) if worktree.operation.is_some() => {
                return Err(Error::new("an operation is under way on it"));
            }
            Some(worktree) => move_checkout(repo, &worktree.path, command)?,
            None => {
                // Unlike `update_refs`, this follows a trunk that is another name for a branch.
                let git = repo.git().args(["update-ref", "-m", "wrapup", &name]);
                transaction::run(repo, git.args([to.to_string(), from.to_string()]), "")?;
            }
        }
        match repo.refs()?.id(&name) == Some(to) {
            true => Ok(()),
            false => Err(Error::new(format!("{branch} did not end up at {}", short(&to)))),
        }
    }
}

impl Act for FastForward {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let flags =
            ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
        let merge = |git: Git| git.arg("merge").args(flags).arg(self.to.to_string());
        self.shift(context.repo, self.to, merge)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let back = |git| switch(git).args(["-C", &self.name, &self.from.to_string()]);
        self.shift(context.repo, self.from, back)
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
            let back = |git| switch(git).args(["--", &self.branch.name]);
            move_checkout(context.repo, &self.worktree, back)?;
        }
        Ok(())
    }
}
