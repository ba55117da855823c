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
mod stash_list;
mod tracker;
mod worktree;

use std::collections::{BTreeSet, HashSet};

use coda::{
    Error, Result,
    git::{ObjectId, Repo},
};

use self::act::{Act, StepContext};
use crate::{
    journal::{self, Operation, Outcome, Step},
    model::{
        Action,
        action::{DeleteBranch, DropStash, Free, SessionAction},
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

fn dropping(step: &Step) -> Option<&DropStash> {
    match &step.action {
        Some(Action::DropStash(stash)) => Some(stash),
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

/// Those of the steps that have an action, in groups, after each of which the journal is written.
/// Branches, stashes and scratch paths come by the thousand, so each of those kinds is one group.
pub fn batches(steps: &[Step], which: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let which: Vec<usize> = which.into_iter().filter(|nth| steps[*nth].action.is_some()).collect();
    let are_alike = |one: &usize, other: &usize| {
        use {Action::*, SessionAction::PutAway};
        matches!(
            (&steps[*one].action, &steps[*other].action),
            (Some(DeleteBranch(_)), Some(DeleteBranch(_)))
                | (Some(DropStash(_)), Some(DropStash(_)))
                | (Some(Session(PutAway { .. })), Some(Session(PutAway { .. })))
        )
    };
    which.chunk_by(are_alike).map(<[_]>::to_vec).collect()
}

/// How to take, or take back, the steps of a batch.
struct StepRunner {
    branches: fn(&Repo, &[&DeleteBranch]) -> Result<()>,
    stashes: fn(&Repo, &[&DropStash]) -> Option<HashSet<ObjectId>>,
    alone: fn(&mut dyn Act, &StepContext) -> Result<()>,
}

const FORWARD: StepRunner = StepRunner {
    branches: branch::delete_all,
    stashes: stash::drop_many,
    alone: |action, context| action.perform(context),
};
const BACK: StepRunner = StepRunner {
    branches: branch::restore_all,
    stashes: stash::restore_many,
    alone: |action, context| action.reverse(context),
};

/// Performs one of the [`batches`].
pub fn perform(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    run(repo, operation, batch, FORWARD)
}

/// Reverses one of the [`batches`].
pub fn reverse(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    let is_on_files = match &operation.steps[batch[0]].action {
        Some(Action::Forge(action)) => action.writes.iter().any(Write::is_local),
        Some(Action::DiscardChanges(_) | Action::RemoveWorktree(_)) => true,
        Some(Action::LeaveBranch(_) | Action::Session(_)) => true,
        Some(Action::PutAside(_) | Action::RestoreWork(_)) => true,
        _ => false,
    };
    if is_on_files && operation.home != repo.common_dir {
        let moved = Error::new(format!("this clone was at {} then", operation.home.display()));
        let refusal = |nth: &usize| {
            let kept = operation.kept_for(repo, *nth);
            let hint = format!("move it back there, or take the files from {}", kept.display());
            Err(moved.clone().hint(hint))
        };
        return batch.iter().map(refusal).collect();
    }
    run(repo, operation, batch, BACK)
}

fn run(
    repo: &Repo,
    operation: &mut Operation,
    batch: &[usize],
    how: StepRunner,
) -> Vec<Result<()>> {
    let branches: Vec<_> =
        batch.iter().filter_map(|nth| deletion(&operation.steps[*nth])).collect();
    // A transaction is all or nothing. If it fails, going one by one finds the branch that caused it.
    if branches.len() > 1 && (how.branches)(repo, &branches).is_ok() {
        return vec![Ok(()); batch.len()];
    }
    let stashes: Vec<_> = batch.iter().filter_map(|nth| dropping(&operation.steps[*nth])).collect();
    let done =
        (stashes.len() > 1).then(|| (how.stashes)(repo, &stashes)).flatten().unwrap_or_default();
    let one = |nth: &usize| {
        let (context, step) = (context(repo, operation, *nth), &mut operation.steps[*nth]);
        if dropping(step).is_some_and(|stash| done.contains(&stash.id)) {
            return Ok(());
        }
        let Some(action) = step.action.as_mut().map(act) else { return Ok(()) };
        let was_known = action.made().is_some();
        let result = (how.alone)(action, &context);
        step.summary.extend(action.made().filter(|_| !was_known).map(|made| format!(": {made}")));
        result
    };
    batch.iter().map(one).collect()
}
