//! Takes an operation back.

use std::collections::BTreeSet;

use coda::{Error, Result, fault, git::Repo, landing, store::Store};

use super::actions;
use crate::journal::{self, Lock, Operation, Outcome, Step};

/// The operation with this id, or else the last one that can be undone.
pub fn find(repo: &Repo, id: Option<u32>) -> Result<Operation> {
    let undoable = journal::undoable(repo);
    let last = || undoable.intersection(&journal::ids(repo)).last().copied();
    let id = id.or_else(last).ok_or_else(|| {
        Error::new("there is nothing to undo").hint("`git wrapup log` lists what was done")
    })?;
    let operation = journal::read(repo, id)?;
    match undoable.contains(&id) {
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
            let outcome = Outcome::of(result, Outcome::Undone);
            if outcome == Outcome::Undone {
                step.outcome = Outcome::Undone;
            }
            undo.steps.push(Step::new(step.item.clone(), &step.summary, false, outcome));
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

/// Makes these operations final. It also clears whatever else may still hold a secret, and lets
/// go of the closed records' saved work that has these keys.
pub fn free(repo: &Repo, ids: &BTreeSet<u32>, keys: &BTreeSet<String>) -> Result<()> {
    let _lock = Lock::take(repo, || {})?;
    landing::forget(repo);
    // One that cannot be deleted does not keep the others.
    let mut results: Vec<_> = ids.iter().map(|id| journal::free(repo, *id)).collect();
    results.push(journal::finish_freeing(repo));
    results.push(Store::open(repo).and_then(|store| store.clear_closed_drafts()));
    if !keys.is_empty() {
        results.push(Store::open(repo).and_then(|store| store.let_go(|it| keys.contains(&it.key))));
    }
    results.into_iter().collect()
}
