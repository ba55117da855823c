//! Proves by content that work has landed.
//!
//! A tip has landed when merging it into some commit of the trunk's history would change nothing.
//! Unlike a patch id, that sees whitespace, modes and merge commits, and survives drifted context
//! and later edits. The trunk is read once for all tips, back to the oldest place where one left it.

mod cache;
mod commits;
mod condition;
mod diff;
mod fit;
mod history;
mod index;
mod patch;
mod reader;
mod rename;
mod search;
mod verdict;
mod work;

use std::collections::HashSet;

pub use cache::forget;
pub use verdict::{Caption, How, Landing, Subject, Verdict};

use self::{
    cache::{Cache, CacheEntry},
    fit::Fit,
    history::History,
    index::Index,
    reader::Reader,
    work::Work,
};
use crate::git::{ObjectId, Objects, Repo, Trunk};

type Judged = (Landing, Caption);

/// The landing of one commit. It uses the cache, and leaves it as it is.
pub fn of(repo: &Repo, trunk: &Trunk, tip: ObjectId) -> Landing {
    match repo.objects() {
        Ok(objects) => look_up(repo, &objects, trunk.tip, &[Subject::Commit(tip)]).0.remove(0).0,
        Err(cause) => Landing::unknown(cause.message),
    }
}

/// The landing of each subject, in order. The cache then holds these and no others.
pub fn prove(repo: &Repo, objects: &Objects, trunk: &Trunk, subjects: &[Subject]) -> Vec<Judged> {
    let (landings, changed) = look_up(repo, objects, trunk.tip, subjects);
    _ = changed.map(|cache| cache.save(repo));
    landings
}

/// How many commits `tip` has that `other` lacks.
pub fn ahead(repo: &Repo, objects: &Objects, tip: ObjectId, other: ObjectId) -> usize {
    History::walk(repo, objects, other, &[tip]).fork(&tip).own.len()
}

/// The landings, from the cache or newly proved, and the cache if it changed.
fn look_up(
    repo: &Repo,
    objects: &Objects,
    trunk: ObjectId,
    subjects: &[Subject],
) -> (Vec<Judged>, Option<Cache>) {
    let verdict = Verdict::Landed { commit: trunk, how: How::FastForward };
    let caption = Caption::read(objects, trunk, &verdict);
    let at_trunk = (Landing::of(verdict), caption);
    let mut wanted: HashSet<Subject> = subjects.iter().copied().collect();
    wanted.retain(|subject| subject.id() != trunk);
    if wanted.is_empty() {
        return (vec![at_trunk; subjects.len()], None);
    }
    // Deepening a shallow clone changes verdicts and no tip, so nothing about one is remembered.
    let is_complete = !repo.common_dir.join("shallow").exists();
    let saved = if is_complete { Cache::load(repo) } else { None };
    let mut cache = saved.unwrap_or_else(|| Cache::new(trunk));
    cache.entries.retain(|subject, _| wanted.contains(subject));
    let changed = cache.trunk != trunk || cache.entries.len() < wanted.len();
    if changed {
        let mut readers = reader::readers(objects);
        if cache.trunk != trunk {
            cache.advance(repo, &mut readers, trunk);
        }
        wanted.retain(|subject| !cache.entries.contains_key(subject));
        if !wanted.is_empty() {
            judge(repo, &mut readers, Vec::from_iter(wanted), &mut cache);
        }
    }
    let landing = |subject| match cache.entries.get(subject) {
        Some(entry) => (entry.landing.clone(), entry.caption.clone()),
        None => at_trunk.clone(),
    };
    let landings = subjects.iter().map(landing).collect();
    cache.entries.retain(|_, entry| !matches!(entry.landing.verdict, Verdict::Unknown { .. }));
    (landings, (changed && is_complete).then_some(cache))
}

/// Adds a verdict on each of `subjects` to the cache.
fn judge(repo: &Repo, readers: &mut [Reader], mut subjects: Vec<Subject>, cache: &mut Cache) {
    let tips: Vec<ObjectId> = subjects.iter().map(|subject| subject.id()).collect();
    let history = History::walk(repo, &readers[0].objects, cache.trunk, &tips);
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

    let jobs: Vec<_> = subjects.into_iter().zip(works).collect();
    cache.entries.extend(reader::in_parallel(readers, &jobs, |reader, (subject, work)| {
        let (landing, roots, conditions) = match work {
            Ok(work) => {
                let proof = Fit::new(reader, &history, &index, work).verdict();
                let (verdict, conditions) =
                    proof.unwrap_or_else(|cause| (Verdict::Unknown { why: cause.message }, None));
                (Landing { verdict, ..work.landing.clone() }, work.roots.clone(), conditions)
            }
            Err(cause) => (Landing::unknown(&cause.message), Vec::new(), None),
        };
        let caption = Caption::read(&reader.objects, subject.id(), &landing.verdict);
        (*subject, CacheEntry { landing, caption, roots, conditions })
    }));
}
