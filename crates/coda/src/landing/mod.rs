//! Proves by content that work has landed in the branch that it was meant for.
//!
//! A tip has landed when merging it into some commit of its target's history would change nothing.
//! Unlike a patch id, that sees whitespace, modes and merge commits, and survives drifted context
//! and later edits. A target is read once for all its tips, back to the oldest place where one left it.

mod cache;
mod choice;
mod commits;
mod condition;
mod diff;
mod fit;
mod history;
mod hunks;
mod index;
mod judge;
mod lines;
mod origin;
mod patch;
mod places;
mod prover;
mod reader;
mod rename;
mod reverts;
mod search;
mod tagged;
mod unreleased;
mod verdict;
mod verdicts;
mod work;

use std::sync::Arc;

pub use cache::forget;
pub use choice::Why;
pub use judge::{Judged, Question};
pub use reverts::{Reverts, is_revert};
pub use unreleased::Unreleased;
pub use verdict::{Caption, How, Landing, Subject, Verdict};

use self::{commits::Commits, history::History, prover::Prover};
use crate::{
    git::{ObjectId, Objects, Refs, Repo},
    target::{Target, Targets},
};

/// The target and the landing of one commit. It uses the cache, and leaves it as it is.
pub fn of(
    repo: &Repo,
    refs: &Refs,
    targets: &Targets,
    tip: ObjectId,
    branch: Option<&str>,
) -> Option<Judged> {
    let objects = targets.trunk().and_then(|_| repo.objects().ok())?;
    let questions = [(Subject::Commit(tip), branch)];
    judge::judge(&mut Prover::new(repo, &objects), targets, refs, &questions).pop()
}

/// The target of one commit. Where there is a choice, that takes a proof.
pub fn target_of(
    repo: &Repo,
    refs: &Refs,
    targets: &Targets,
    tip: ObjectId,
    branch: Option<&str>,
) -> Option<Arc<Target>> {
    match targets.iter().nth(1) {
        Some(_) => of(repo, refs, targets, tip, branch).map(|judged| judged.target),
        None => targets.trunk().cloned(),
    }
}

/// The answer to each question, in order, or none if there is no trunk. The cache then holds these
/// and no others. The targets gain the branches that release tags show to be long-lived.
pub fn prove(
    repo: &Repo,
    objects: &Objects,
    refs: &Refs,
    targets: &mut Targets,
    questions: &[Question],
) -> Vec<Judged> {
    if targets.trunk().is_none() {
        return Vec::new();
    }
    let mut prover = Prover::new(repo, objects);
    judge::add_tagged(&mut prover, targets, refs, questions);
    let judged = judge::judge(&mut prover, targets, refs, questions);
    prover.save();
    judged
}

/// The landing of each subject in the target that is given with it. It leaves the cache as it is.
pub fn against(
    repo: &Repo,
    objects: &Objects,
    asked: Vec<(Subject, Arc<Target>, Why)>,
) -> Vec<Judged> {
    if asked.is_empty() {
        Vec::new()
    } else {
        judge::against(&mut Prover::new(repo, objects), asked)
    }
}

/// How many commits `tip` has that `other` lacks.
pub fn ahead(repo: &Repo, objects: &Objects, tip: ObjectId, other: ObjectId) -> usize {
    History::ahead_of(&mut Commits::open(repo, objects), other, tip).fork(&tip).own.len()
}
