//! Takes an operation back.

use std::{collections::BTreeSet, path::Path};

use coda::{Error, Result, fault, git::Repo, landing, store::Store};

use itertools::Itertools;

use super::actions;
use crate::{
    across::{Covered, labelled},
    journal::{self, Lock, Operation, Outcome, Step},
    model::{Action, Id, action::SessionAction},
};

/// The operation with this id, or else the last one that can be undone.
pub fn find(repo: &Repo, id: Option<u32>) -> Result<Operation> {
    let undoable = journal::undoable(repo);
    let last = || undoable.intersection(&journal::ids(repo)).last().copied();
    let id = id.or_else(last).ok_or_else(nothing_to_undo)?;
    let operation = journal::read(repo, id)?;
    match undoable.contains(&id) {
        true => Ok(operation),
        false => Err(Error::new(format!("operation {id} holds nothing to bring back"))
            .hint("it was undone or freed; see `git wrapup log`")),
    }
}

/// The steps of one operation that are to be taken back.
pub struct Undoing<'a> {
    pub covered: &'a Covered,
    pub operation: Operation,
    wanted: BTreeSet<usize>,
}

impl<'a> Undoing<'a> {
    pub fn whole(covered: &'a Covered, operation: Operation) -> Self {
        Self { covered, wanted: BTreeSet::from_iter(operation.reversible(&covered.0)), operation }
    }

    /// All that can be undone in these repositories, the newest first.
    fn all(covered: &'a [Covered]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for one @ (repo, _) in covered {
            for id in (&journal::undoable(repo) & &journal::ids(repo)).into_iter().rev() {
                all.push(Self::whole(one, journal::read(repo, id)?));
            }
        }
        all.sort_by_key(|it| std::cmp::Reverse(it.operation.time));
        Ok(all)
    }

    /// The last clean-up in any of these repositories, with its share in each of the others.
    pub fn of_last_run(covered: &'a [Covered]) -> Result<Vec<Self>> {
        let mut all = Self::all(covered)?.into_iter();
        let last = all.next().ok_or_else(nothing_to_undo)?;
        let run = last.operation.run.clone();
        Ok([last]
            .into_iter()
            .chain(all.filter(|it| run.is_some() && it.operation.run == run))
            .collect())
    }

    /// Each item from the operation with this id, or else from the last that has it, with what it needs.
    pub fn of_items(
        covered: &'a [Covered],
        id: Option<u32>,
        typed: &[String],
    ) -> Result<Vec<Self>> {
        let mut all = match (id, covered) {
            (Some(_), [only]) => vec![Self::whole(only, find(&only.0, id)?)],
            _ => Self::all(covered)?,
        };
        let mut wanted = vec![BTreeSet::new(); all.len()];
        for typed in typed {
            let steps = all.iter().enumerate().flat_map(|(at, it)| {
                it.wanted.iter().map(move |nth| (it.id(&it.operation.steps[*nth]), at, *nth))
            });
            let found =
                steps.filter(|(id, ..)| id.answers_to(typed)).unique_by(|(id, ..)| id.clone());
            match &found.collect_vec()[..] {
                [(_, at, nth)] => wanted[*at].extend(all[*at].with_needs(*nth)),
                [] => {
                    return Err(Error::new(format!(
                        "nothing that is kept for undo is called {typed}"
                    ))
                    .hint("`git wrapup log OP` lists the items of one clean-up"));
                }
                [(one, ..), (other, ..), ..] => {
                    return Err(Error::new(format!("{typed} could be {one} or {other}"))
                        .hint("give the whole id"));
                }
            }
        }
        all.iter_mut().zip(wanted).for_each(|(it, wanted)| it.wanted = wanted);
        all.retain(|it| !it.wanted.is_empty());
        Ok(all)
    }

    fn with_needs(&self, nth: usize) -> Vec<usize> {
        let (steps, mut found, mut done) = (&self.operation.steps, vec![nth], 0);
        while let Some(&nth) = found.get(done) {
            let needed = self.wanted.iter().filter(|it| is_needed_by(&steps[**it], &steps[nth]));
            let new = needed.filter(|it| !found.contains(it)).collect_vec();
            found.extend(new);
            done += 1;
        }
        found
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.wanted.iter().map(|nth| &self.operation.steps[*nth])
    }

    /// The step's item, with its repository where that is another.
    pub fn id(&self, step: &Step) -> Id {
        labelled(&step.item, &self.covered.1)
    }

    /// Returns the undo as an operation of its own.
    pub fn carry_out(&self) -> Result<Operation> {
        undo(&self.covered.0, self.operation.id, &self.wanted)
    }
}

fn nothing_to_undo() -> Error {
    Error::new("there is nothing to undo").hint("`git wrapup log` lists what was done")
}

/// Whether undoing `step` gives `other` a place to come back to: a worktree's branch, or the folder
/// that it was in.
fn is_needed_by(step: &Step, other: &Step) -> bool {
    match (&step.action, &other.action) {
        (Some(Action::DeleteBranch(branch)), Some(Action::RemoveWorktree(worktree))) => {
            worktree.branch.as_ref() == Some(&branch.name)
                && worktree.head == Some(branch.tip.to_string())
        }
        (Some(Action::DiscardChanges(_)), _) => false,
        _ => folder(step).zip(folder(other)).is_some_and(|(outer, inner)| {
            inner.starts_with(outer) && (inner != outer || step.item.kind != other.item.kind)
        }),
    }
}

fn folder(step: &Step) -> Option<&Path> {
    match step.action.as_ref()? {
        Action::RemoveWorktree(worktree) => Some(&worktree.path),
        Action::DiscardChanges(changes) => Some(&changes.worktree),
        Action::Session(SessionAction::PutAway { path, .. }) => Some(path),
        _ => None,
    }
}

/// Reverses the steps with these numbers, as far as they can be, and returns the undo as an operation
/// of its own. All else stays kept, so that undo can be run again.
fn undo(repo: &Repo, id: u32, steps: &BTreeSet<usize>) -> Result<Operation> {
    let lock = Lock::take(repo, || {})?;
    let mut operation = find(repo, Some(id))?;
    let mut undo = Operation { undoes: Some(id), finished: true, ..Operation::new(repo, &lock) };
    operation.restore_commits(repo)?;
    operation.finished = false;
    operation.save(repo)?;
    let (wanted, others): (Vec<_>, Vec<_>) =
        operation.reversible(repo).into_iter().partition(|nth| steps.contains(nth));
    for batch in actions::batches(&operation.steps, wanted) {
        fault::point("before an undo step");
        for (nth, result) in batch.iter().zip(actions::reverse(repo, &mut operation, &batch)) {
            let step = &mut operation.steps[*nth];
            let outcome = Outcome::of(result, Outcome::Undone);
            if outcome == Outcome::Undone {
                step.outcome = Outcome::Undone;
            }
            let undone = Step::new(step.item.clone(), &step.summary, false, outcome);
            undo.steps.push(Step { subject: step.subject.clone(), ..undone });
        }
        fault::point("after an undo step");
        operation.save(repo)?;
    }
    undo.save(repo)?;
    operation.finished = true;
    operation.measure(repo);
    operation.save(repo)?;
    if undo.is_whole() && others.is_empty() {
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
