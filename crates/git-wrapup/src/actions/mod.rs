//! What the executor can do, and how each thing is taken back.

mod branch;
mod changes;
mod checkout;
mod moves;
mod remote_branch;
mod settings;
mod stash;
mod worktree;

use std::path::PathBuf;

use coda::{
    Result,
    git::{ObjectId, Repo},
};
use serde::{Deserialize, Serialize};

pub use self::{
    branch::DeleteBranch,
    changes::DiscardChanges,
    checkout::{LeaveBranch, LevelTrunk},
    remote_branch::DeleteRemoteBranch,
    stash::DropStash,
    worktree::RemoveWorktree,
};
use crate::{
    forge,
    journal::{self, Operation, Step},
    records, session,
};

/// What a reflog says of a move that undo made.
const UNDONE: &str = "wrapup: undo";

/// An action with all that it was decided on, such as the tip to delete. The executor decides again
/// and acts only if it gets an equal value. The journal stores it, so its JSON is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Record(records::Action),
    Session(session::Action),
    Forge(forge::Action),
    Dismiss(forge::Dismiss),
    DiscardChanges(DiscardChanges),
    RemoveWorktree(RemoveWorktree),
    LevelTrunk(LevelTrunk),
    LeaveBranch(LeaveBranch),
    DeleteBranch(DeleteBranch),
    DropStash(DropStash),
    DeleteRemoteBranch(DeleteRemoteBranch),
    Free(Free),
}

/// Where one step of an operation runs.
pub struct Place<'a> {
    pub repo: &'a Repo,
    /// A private folder, not yet made, for whatever this step has to keep for undo.
    pub kept: PathBuf,
}

pub trait Act {
    /// Notes in `self` whatever undo will need. It changes nothing: the journal is not written yet.
    fn prepare(&mut self, _place: &Place) -> Result<()> {
        Ok(())
    }

    /// Commits that have to survive `git gc` for as long as this can be undone.
    fn pins(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Acts, by compare-and-swap where it can, and verifies the result. What it adds to `self` is
    /// written to the journal afterwards.
    fn perform(&mut self, place: &Place) -> Result<()>;

    /// The address of what `perform` has made, where that could not be known beforehand.
    fn made(&self) -> Option<&str> {
        None
    }

    /// Takes it back, overwriting nothing that has appeared since. After a crash it is called
    /// whether `perform` ran wholly, partly or not at all, and perhaps a second time.
    fn reverse(&self, place: &Place) -> Result<()>;
}

impl Action {
    pub fn act(&mut self) -> &mut dyn Act {
        match self {
            Self::Record(action) => action,
            Self::Session(action) => action,
            Self::Forge(action) => action,
            Self::Dismiss(action) => action,
            Self::DiscardChanges(action) => action,
            Self::RemoveWorktree(action) => action,
            Self::LevelTrunk(action) => action,
            Self::LeaveBranch(action) => action,
            Self::DeleteBranch(action) => action,
            Self::DropStash(action) => action,
            Self::DeleteRemoteBranch(action) => action,
            Self::Free(action) => action,
        }
    }

    /// Steps run in this order: what holds a thing goes before the thing.
    pub fn stage(&self) -> (u8, std::cmp::Reverse<usize>) {
        let stage = match self {
            Self::Record(_) => 0,
            Self::Session(_) => 1,
            Self::Forge(_) | Self::Dismiss(_) => 2,
            Self::DiscardChanges(_) => 3,
            Self::RemoveWorktree(removal) => return (4, std::cmp::Reverse(removal.depth())),
            Self::LevelTrunk(_) => 5,
            Self::LeaveBranch(_) => 6,
            Self::DeleteBranch(_) => 7,
            Self::DropStash(_) | Self::DeleteRemoteBranch(_) | Self::Free(_) => 8,
        };
        (stage, std::cmp::Reverse(0))
    }
}

/// Lets go of what an earlier operation holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Free {
    pub id: u32,
}

impl Act for Free {
    fn perform(&mut self, place: &Place) -> Result<()> {
        journal::free(place.repo, self.id)
    }

    fn reverse(&self, _place: &Place) -> Result<()> {
        Err(coda::Error::new("what was freed cannot come back"))
    }
}

fn deletion(step: &Step) -> Option<&DeleteBranch> {
    match &step.action {
        Some(Action::DeleteBranch(deletion)) => Some(deletion),
        _ => None,
    }
}

/// Notes what is read for all steps at once. Each step's [`Act::prepare`] does the rest.
pub fn prepare(repo: &Repo, steps: &mut [Step]) -> Result<()> {
    let deletions = steps.iter_mut().filter_map(|step| match &mut step.action {
        Some(Action::DeleteBranch(branch) | Action::LeaveBranch(LeaveBranch { branch, .. })) => {
            Some(branch)
        }
        _ => None,
    });
    branch::prepare_all(repo, deletions.collect())
}

/// Those of the steps that have an action, grouped so that all branches go in one transaction.
pub fn batches(steps: &[Step], which: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let which: Vec<usize> = which.into_iter().filter(|nth| steps[*nth].action.is_some()).collect();
    which
        .chunk_by(|a, b| deletion(&steps[*a]).and(deletion(&steps[*b])).is_some())
        .map(<[_]>::to_vec)
        .collect()
}

/// Performs one of the [`batches`].
pub fn perform(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    run(repo, operation, batch, branch::delete_all, |action, place| action.perform(place))
}

/// Reverses one of the [`batches`].
pub fn reverse(repo: &Repo, operation: &mut Operation, batch: &[usize]) -> Vec<Result<()>> {
    // A step that works on files is alone in its batch.
    let is_on_files = match &operation.steps[batch[0]].action {
        Some(Action::Forge(action)) => action.writes_files(),
        Some(
            Action::DiscardChanges(_)
            | Action::RemoveWorktree(_)
            | Action::LeaveBranch(_)
            | Action::Session(_),
        ) => true,
        _ => false,
    };
    if is_on_files && operation.home != repo.common_dir {
        let kept = operation.place(repo, batch[0]).kept;
        let moved =
            coda::Error::new(format!("this clone was at {} then", operation.home.display()));
        return vec![Err(
            moved.hint(format!("move it back there, or take the files from {}", kept.display()))
        )];
    }
    run(repo, operation, batch, branch::restore_all, |action, place| action.reverse(place))
}

fn run(
    repo: &Repo,
    operation: &mut Operation,
    batch: &[usize],
    together: fn(&Repo, &[&DeleteBranch]) -> Result<()>,
    alone: fn(&mut dyn Act, &Place) -> Result<()>,
) -> Vec<Result<()>> {
    let branches: Vec<&DeleteBranch> =
        batch.iter().filter_map(|nth| deletion(&operation.steps[*nth])).collect();
    // A transaction is all or nothing. If it fails, going one by one finds the branch that is why.
    if branches.len() > 1 && together(repo, &branches).is_ok() {
        return vec![Ok(()); batch.len()];
    }
    let one = |nth: &usize| {
        let place = operation.place(repo, *nth);
        operation.steps[*nth].action.as_mut().map_or(Ok(()), |action| alone(action.act(), &place))
    };
    batch.iter().map(one).collect()
}
