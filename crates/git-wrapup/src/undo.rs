//! Takes an operation back.

use coda::{Error, Result, fault, git::Repo};

use crate::{
    actions,
    journal::{self, Lock, Operation, Outcome, Step},
    keep,
};

impl Operation {
    /// The steps that undo would take back, last first.
    pub fn reversible(&self, repo: &Repo) -> Vec<usize> {
        let left_something = |nth: &usize| {
            let step = &self.steps[*nth];
            let has_files = || keep::exists(&self.place(repo, *nth).kept);
            match step.outcome {
                Outcome::Done | Outcome::Pending => step.undoable && step.action.is_some(),
                Outcome::Failed(_) => has_files(),
                Outcome::Skipped(_) | Outcome::Undone => false,
            }
        };
        (0..self.steps.len()).rev().filter(left_something).collect()
    }
}

/// The operation with this id, or else the last one that can be undone.
pub fn find(repo: &Repo, id: Option<u32>) -> Result<Operation> {
    let holding = journal::holding(repo);
    let last = || holding.intersection(&journal::ids(repo)).last().copied();
    let id = id.or_else(last).ok_or_else(|| {
        Error::new("there is nothing to undo").hint("`git wrapup log` lists what was done")
    })?;
    let operation = journal::read(repo, id)?;
    match holding.contains(&id) {
        true => Ok(operation),
        false => Err(Error::new(format!("operation {id} holds nothing to bring back"))
            .hint("it was undone or freed; see `git wrapup log`")),
    }
}

/// Reverses what can be reversed, and returns the undo as an operation of its own. What cannot
/// come back just now stays kept, so that undo can be run again.
pub fn undo(repo: &Repo, id: u32) -> Result<Operation> {
    let lock = Lock::take(repo, || {})?;
    let mut operation = find(repo, Some(id))?;
    let mut undo = Operation { undoes: Some(id), finished: true, ..Operation::new(repo, &lock) };
    operation.restore_commits(repo)?;
    operation.finished = false;
    operation.save(repo)?;
    for batch in actions::batches(&operation.steps, operation.reversible(repo)) {
        fault::point("before an undo step");
        for (nth, result) in batch.iter().zip(actions::reverse(repo, &mut operation, &batch)) {
            let step = &mut operation.steps[*nth];
            let outcome = result
                .map_or_else(|cause| Outcome::Failed(cause.with_hint()), |()| Outcome::Undone);
            if outcome == Outcome::Undone {
                step.outcome = Outcome::Undone;
            }
            undo.steps.push(Step {
                landed_as: None,
                outcome,
                undoable: false,
                action: None,
                item: step.item.clone(),
                summary: step.summary.clone(),
            });
        }
        fault::point("after an undo step");
        operation.save(repo)?;
    }
    undo.save(repo)?;
    operation.finished = true;
    operation.save(repo)?;
    if undo.is_whole() {
        journal::free(repo, id)?;
    }
    Ok(undo)
}
