//! The verdicts on many tips against one target, and how they stay true as the target moves on.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{
    commits::Commits,
    condition::{self, Condition},
    fit::Fit,
    history::History,
    index::Index,
    reader::{self, Reader},
    reverts::Reverts,
    verdict::{Caption, How, Landing, Subject, Verdict},
    work::Work,
};
use crate::git::ObjectId;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub landing: Landing,
    pub caption: Caption,
    /// The tip's oldest own commits. If the trunk gains one, the tip has a new base.
    roots: Vec<ObjectId>,
    /// The commits of which a revert could change the verdict.
    revertible: Vec<ObjectId>,
    /// `None` where any new commit might change the verdict.
    conditions: Option<Vec<Condition>>,
}

#[derive(Serialize, Deserialize)]
pub struct Verdicts {
    /// The trunk commit up to which the entries hold.
    pub trunk: ObjectId,
    pub entries: HashMap<Subject, Entry>,
}

impl Verdicts {
    /// Adds a verdict on each of `subjects`.
    pub fn judge(
        &mut self,
        commits: &mut Commits,
        readers: &mut [Reader],
        mut subjects: Vec<Subject>,
    ) {
        let tips: Vec<ObjectId> = subjects.iter().map(|subject| subject.id()).collect();
        let history = History::walk(commits, self.trunk, &tips);
        // Tips of one age share most of their objects.
        subjects.sort_by_key(|subject| std::cmp::Reverse(history.time(&subject.id())));
        let works =
            reader::in_parallel(readers, &subjects, |reader, it| Work::of(reader, &history, *it));

        let paths = works.iter().flatten().flat_map(|work| {
            let after = || history.contains_up_to(work.bases[0]);
            work.changes.iter().map(move |change| (change.path.as_slice(), after()))
        });
        let step = |rank| history.step(&history.id(rank), rank);
        let steps: Vec<_> = (0..=history.last()).filter_map(step).collect();
        let index = Index::build(readers, &steps, paths.collect());
        let oldest = works.iter().flatten().filter_map(|work| work.bases.first().copied()).min();
        let since = oldest.into_iter().flat_map(|oldest| oldest + 1..=history.last());
        let since = since.map(|rank| history.id(rank)).filter(|id| history.may_revert(id));
        let reverts = Reverts::among(&readers[0].objects, since);

        let jobs: Vec<_> = subjects.into_iter().zip(works).collect();
        self.entries.extend(reader::in_parallel(readers, &jobs, |reader, (subject, work)| {
            let (mut landing, roots, conditions) = match work {
                Ok(work) => {
                    let proof = Fit::new(reader, &history, &index, &reverts, work).verdict();
                    let (verdict, conditions) = proof
                        .unwrap_or_else(|cause| (Verdict::Unknown { why: cause.message }, None));
                    (Landing { verdict, ..work.landing.clone() }, work.roots.clone(), conditions)
                }
                Err(cause) => (Landing::unknown(&cause.message), Vec::new(), None),
            };
            let tip = subject.id();
            landing.is_indirect = is_indirect(&history, tip, &landing.verdict);
            let revertible = revertible(&history, tip, &landing.verdict);
            let caption = Caption::read(&reader.objects, tip, &landing.verdict);
            (*subject, Entry { landing, caption, roots, revertible, conditions })
        }));
    }

    /// Moves on to a new trunk tip, forgetting each verdict that the commits since could change.
    pub fn advance(&mut self, commits: &mut Commits, readers: &mut [Reader], trunk: ObjectId) {
        let old = std::mem::replace(&mut self.trunk, trunk);
        self.entries.retain(|_, entry| entry.conditions.is_some());
        if self.entries.is_empty() {
            return;
        }
        let history = History::ahead_of(commits, old, trunk);
        let new = history.fork(&trunk);
        let mut line =
            std::iter::successors(Some(trunk), |id| history.parents(id).first().copied());
        if new.cut || !line.any(|id| id == old) {
            return self.entries.clear(); // The old tip is no longer on the first-parent line.
        }
        let commits = new.own.iter().rev().zip(1..);
        let steps: Vec<_> = commits.filter_map(|(id, rank)| history.step(id, rank)).collect();
        let new: HashSet<ObjectId> = new.own.into_iter().collect();
        let objects = &readers[0].objects;
        let reverts =
            Reverts::among(objects, new.iter().copied().filter(|id| history.may_revert(id)));
        let mut entries: Vec<_> = self.entries.drain().collect();
        entries.retain(|(_, entry)| {
            !entry.roots.iter().any(|root| new.contains(root))
                && entry.revertible.iter().all(|id| reverts.naming(objects, id, None).is_empty())
        });
        let conditions = entries.iter().flat_map(|(_, entry)| &entry.conditions).flatten();
        let paths = conditions.map(|condition| (condition.path.as_slice(), 0)).collect();
        let index = Index::build(readers, &steps, paths);
        let rechecked = reader::in_parallel(readers, &entries, |reader, (_, entry)| {
            condition::recheck(reader, &index, entry.conditions.as_ref()?)
        });
        for ((subject, entry), conditions) in entries.into_iter().zip(rechecked) {
            if conditions.is_some() {
                self.entries.insert(subject, Entry { conditions, ..entry });
            }
        }
    }
}

fn is_indirect(history: &History, tip: ObjectId, verdict: &Verdict) -> bool {
    match verdict {
        Verdict::Landed { commit, how: How::Merge } => !history.parents(commit).contains(&tip),
        Verdict::Landed { commit, how: How::Content } => {
            history.parents(commit).len() > 1
                || history.rank(commit).is_some_and(|it| !history.is_on_line(it))
        }
        _ => false,
    }
}

fn revertible(history: &History, tip: ObjectId, verdict: &Verdict) -> Vec<ObjectId> {
    let joined = |id| history.rank(id).map(|rank| history.id(history.joined(rank)));
    let mut ids = match verdict {
        Verdict::Landed { commit, .. } => {
            [*commit].into_iter().chain(joined(commit)).chain([tip]).collect()
        }
        Verdict::Reverted { reverted, .. } => vec![*reverted],
        _ => Vec::new(),
    };
    ids.dedup();
    ids
}
