//! What the executor can do, and how each thing is taken back.

mod act;
mod branch;
mod changes;
mod checkout;
mod decision;
mod moves;
mod placing;
mod record;
mod remote_branch;
mod restore;
mod saved_work;
mod session;
mod settings;
mod stash;
mod tracker;
mod worktree;

use std::collections::BTreeSet;

use coda::{
    Error, Result,
    git::{ObjectId, Repo},
};

use self::act::{Act, StepContext};
use crate::{
    journal::{self, Operation, Outcome, Step},
    model::{
        Action,
        action::{DeleteBranch, Free, SessionAction},
        tracker::Write,
    },
};

fn act(action: &mut Action) -> &mut dyn Act {
    match action {
        Action::Record(action) => action,
        Action::Session(action) => action,
        Action::Forge(action) => action,
        Action::Dismiss(action) => action,
        Action::DiscardChanges(action) => action,
        Action::RemoveWorktree(action) => action,
        Action::FastForward(action) => action,
        Action::LeaveBranch(action) => action,
        Action::DeleteBranch(action) => action,
        Action::DropStash(action) => action,
        Action::DeleteRemoteBranch(action) => action,
        Action::Free(action) => action,
        Action::PutAside(action) => action,
        Action::RestoreWork(action) => action,
        Action::RestoreStash(action) => action,
        Action::DeleteSentWork(action) => action,
        Action::FreeWork(action) => action,
    }
}

/// Steps run in this order, so that what holds a thing goes before the thing.
pub fn stage(action: &Action) -> u8 {
    match action {
        Action::Record(_) => 0,
        Action::Session(SessionAction::Stop { .. }) => 1,
        Action::Session(_) => 2,
        Action::Forge(_) | Action::Dismiss(_) => 3,
        Action::DiscardChanges(_) => 4,
        Action::RemoveWorktree(_) => 5,
        Action::FastForward(_) => 6,
        Action::LeaveBranch(_) => 7,
        Action::DeleteBranch(_) => 8,
        Action::DropStash(_) | Action::DeleteRemoteBranch(_) | Action::Free(_) => 9,
        Action::DeleteSentWork(_) | Action::FreeWork(_) => 9,
        Action::PutAside(_) | Action::RestoreWork(_) | Action::RestoreStash(_) => 10,
    }
}

fn context<'a>(repo: &'a Repo, operation: &Operation, nth: usize) -> StepContext<'a> {
    StepContext { repo, kept: operation.kept_for(repo, nth) }
}

impl Act for Free {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        journal::free(context.repo, self.id)
    }

    fn reverse(&self, _context: &StepContext) -> Result<()> {
        Err(Error::new("what was freed cannot come back"))
    }
}

fn deletion(step: &Step) -> Option<&DeleteBranch> {
    match &step.action {
        Some(Action::DeleteBranch(deletion)) => Some(deletion),
        _ => None,
    }
}

/// Notes in each step what undo will need, and skips any for which that fails. Returns the commits to keep.
pub fn prepare(repo: &Repo, operation: &mut Operation) -> Result<BTreeSet<ObjectId>> {
    let deletions = operation.steps.iter_mut().filter_map(|step| match &mut step.action {
        Some(Action::DeleteBranch(branch)) => Some(branch),
        Some(Action::LeaveBranch(leaving)) => Some(&mut leaving.branch),
        _ => None,
    });
    branch::prepare_all(repo, deletions.collect())?;
    let mut pins = BTreeSet::new();
    for nth in 0..operation.steps.len() {
        let (context, step) = (context(repo, operation, nth), &mut operation.steps[nth]);
        let Some(action) = step.action.as_mut().map(act) else { continue };
        match action.prepare(&context) {
            Ok(()) => pins.extend(action.pins()),
            Err(cause) => (step.outcome, step.action) = (Outcome::Skipped(cause.with_hint()), None),
        }
    }
    Ok(pins)
}

/// Those of the steps that have an action, grouped so that all branches go in one transaction.
pub fn batches(steps: &[Step], which: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let which: Vec<usize> = which.into_iter().filter(|nth| steps[*nth].action.is_some()).collect();
    let deletes = |nth: &usize| deletion(&steps[*nth]).is_some();
    which.chunk_by(|a, b| deletes(a) && deletes(b)).map(<[_]>::to_vec).collect()
}

/// Performs one of the [`batches`].
pub fn perform(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    run(repo, operation, batch, branch::delete_all, |action, context| action.perform(context))
}

/// Reverses one of the [`batches`].
pub fn reverse(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    // A step that works on files is alone in its batch.
    let is_on_files = match &operation.steps[batch[0]].action {
        Some(Action::Forge(action)) => action.writes.iter().any(Write::is_local),
        Some(Action::DiscardChanges(_) | Action::RemoveWorktree(_)) => true,
        Some(Action::LeaveBranch(_) | Action::Session(_)) => true,
        Some(Action::PutAside(_) | Action::RestoreWork(_)) => true,
        _ => false,
    };
    if is_on_files && operation.home != repo.common_dir {
        let kept = operation.kept_for(repo, batch[0]);
        let moved = Error::new(format!("this clone was at {} then", operation.home.display()));
        let hint = format!("move it back there, or take the files from {}", kept.display());
        return vec![Err(moved.hint(hint))];
    }
    run(repo, operation, batch, branch::restore_all, |action, context| action.reverse(context))
}

fn run(
    repo: &Repo,
    operation: &mut Operation,
    batch: &[usize],
    together: fn(&Repo, &[&DeleteBranch]) -> Result<()>,
    alone: fn(&mut dyn Act, &StepContext) -> Result<()>,
) -> Vec<Result<()>> {
    let branches: Vec<_> =
        batch.iter().filter_map(|nth| deletion(&operation.steps[*nth])).collect();
    // A transaction is all or nothing. If it fails, going one by one finds the branch that caused it.
    if branches.len() > 1 && together(repo, &branches).is_ok() {
        return vec![Ok(()); batch.len()];
    }
    let one = |nth: &usize| {
        let (context, step) = (context(repo, operation, *nth), &mut operation.steps[*nth]);
        let Some(action) = step.action.as_mut().map(act) else { return Ok(()) };
        let was_known = action.made().is_some();
        let result = alone(action, &context);
        step.summary.extend(action.made().filter(|_| !was_known).map(|made| format!(": {made}")));
        result
    };
    batch.iter().map(one).collect()
}
