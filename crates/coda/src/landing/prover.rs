//! Places tips and proves them, from the cache where that still holds.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use itertools::Itertools;

use super::{
    cache::Cache,
    commits::Commits,
    origin::{self, Origins},
    places::{Place, Places},
    reader::{self, Reader},
    verdict::{Caption, How, Landing, Subject, Verdict},
    verdicts::Verdicts,
};
use crate::{
    git::{ObjectId, Objects, Refs, Repo},
    target::Target,
};

pub struct Prover<'a> {
    pub repo: &'a Repo,
    pub objects: &'a Objects,
    commits: Commits<'a>,
    readers: Vec<Reader>,
    cache: Cache,
    is_changed: bool,
    /// What has been asked for, by the keys of the cache.
    proved: HashMap<String, HashSet<Subject>>,
    placed: HashMap<Vec<String>, HashSet<ObjectId>>,
}

impl<'a> Prover<'a> {
    pub fn new(repo: &'a Repo, objects: &'a Objects) -> Self {
        let (commits, cache) =
            (Commits::open(repo, objects), Cache::load(repo).unwrap_or_default());
        let (readers, is_changed, proved, placed) = Default::default();
        Self { repo, objects, commits, readers, cache, is_changed, proved, placed }
    }

    /// The place of each tip among `targets`, in order.
    pub fn place(&mut self, targets: &[Arc<Target>], tips: &[ObjectId]) -> Vec<Place> {
        let (labels, at): (Vec<_>, Vec<_>) = targets.iter().map(|it| (it.label(), it.tip)).unzip();
        self.placed.entry(labels.clone()).or_default().extend(tips);
        let empty = || Places { tips: at.clone(), entries: HashMap::new() };
        let places = self.cache.places.entry(labels).or_insert_with(empty);
        if places.tips != at {
            places.advance(&mut self.commits, at);
            self.is_changed = true;
        }
        let new = tips
            .iter()
            .copied()
            .filter(|tip| !places.entries.contains_key(tip))
            .unique()
            .collect_vec();
        self.is_changed |= !new.is_empty();
        places.place(&mut self.commits, new);
        tips.iter().map(|tip| places.entries[tip].clone()).collect()
    }

    /// The origins of the local branches among `wanted`, and of any others that are in the cache.
    pub fn origins(&mut self, refs: &Refs, wanted: &[&str]) -> Origins {
        let known = &mut self.cache.origins;
        known.retain(|name, (tip, _)| refs.branch(name) == Some(*tip));
        let is_new = |name: &&str| refs.branch(name).is_some() && !known.contains_key(*name);
        let new = wanted.iter().copied().filter(is_new).collect_vec();
        self.is_changed |= !new.is_empty();
        let mut read = origin::read(self.repo, &new);
        for (name, tip) in new.into_iter().filter_map(|name| Some((name, refs.branch(name)?))) {
            known.insert(name.to_owned(), (tip, read.remove(name).unwrap_or_default()));
        }
        known.iter().map(|(name, (_, origin))| (name.clone(), origin.clone())).collect()
    }

    /// The landing of each subject in `target`, in order.
    pub fn prove(&mut self, target: &Target, subjects: &[Subject]) -> Vec<(Landing, Caption)> {
        let trunk = target.tip;
        let mut wanted: HashSet<_> =
            subjects.iter().copied().filter(|it| it.id() != trunk).collect();
        self.proved.entry(target.label()).or_default().extend(&wanted);
        let empty = || Verdicts { trunk, entries: HashMap::new() };
        let verdicts = self.cache.verdicts.entry(target.label()).or_insert_with(empty);
        let is_known = |subject| verdicts.trunk == trunk && verdicts.entries.contains_key(subject);
        if !wanted.iter().all(is_known) {
            self.is_changed = true;
            if self.readers.is_empty() {
                self.readers = reader::readers(self.objects);
            }
            if verdicts.trunk != trunk {
                verdicts.advance(&mut self.commits, &mut self.readers, trunk);
            }
            wanted.retain(|subject| !verdicts.entries.contains_key(subject));
            if !wanted.is_empty() {
                verdicts.judge(&mut self.commits, &mut self.readers, Vec::from_iter(wanted));
            }
        }
        let landing = |subject: &Subject| match subject.id() == trunk {
            true => {
                let verdict = Verdict::Landed { commit: trunk, how: How::FastForward };
                let caption = Caption::read(self.objects, trunk, &verdict);
                (Landing::of(verdict), caption)
            }
            false => {
                let entry = &verdicts.entries[subject];
                (entry.landing.clone(), entry.caption.clone())
            }
        };
        subjects.iter().map(landing).collect()
    }

    /// The cache then holds what was asked for, and nothing else.
    pub fn save(mut self) {
        if !self.is_changed {
            return;
        }
        self.cache.verdicts.retain(|label, verdicts| {
            verdicts.entries.retain(|subject, entry| {
                self.proved.get(label).is_some_and(|asked| asked.contains(subject))
                    && !matches!(entry.landing.verdict, Verdict::Unknown { .. })
            });
            !verdicts.entries.is_empty()
        });
        self.cache.places.retain(|labels, places| {
            places
                .entries
                .retain(|tip, _| self.placed.get(labels).is_some_and(|it| it.contains(tip)));
            !places.entries.is_empty()
        });
        _ = self.cache.save(self.repo);
    }
}
