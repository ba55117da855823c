//! Remembers verdicts, so that a later survey reads only the trunk's new commits.
//!
//! The file is a checksum and then the entries. One that is damaged, or from another version, is
//! ignored and replaced.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{
    condition::{self, Condition},
    history::History,
    index::Index,
    reader::{self, Reader},
    verdict::{Caption, Landing, Subject},
};
use crate::{
    Context, Result, file,
    git::{ObjectId, Repo},
};

/// Raise it when the layout changes, or any verdict could.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct CacheEntry {
    pub landing: Landing,
    pub caption: Caption,
    /// The tip's oldest own commits. If the trunk gains one, the tip has a new base.
    pub roots: Vec<ObjectId>,
    /// `None` where any new commit might change the verdict.
    pub conditions: Option<Vec<Condition>>,
}

#[derive(Serialize, Deserialize)]
pub struct Cache {
    version: u32,
    /// The trunk commit up to which the entries hold.
    pub trunk: ObjectId,
    pub entries: HashMap<Subject, CacheEntry>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache")
}

impl Cache {
    pub fn new(trunk: ObjectId) -> Self {
        Self { version: VERSION, trunk, entries: HashMap::new() }
    }

    pub fn load(repo: &Repo) -> Option<Self> {
        let bytes = fs::read(path(repo)).ok()?;
        let (sum, entries) = bytes.split_first_chunk()?;
        let is_intact = *sum == crc32fast::hash(entries).to_le_bytes();
        let cache: Self = is_intact.then(|| postcard::from_bytes(entries))?.ok()?;
        (cache.version == VERSION && cache.trunk.kind() == repo.hash()).then_some(cache)
    }

    /// Fails where `.git` is read-only, which costs only time. It is private, as it holds the subjects
    /// and file names of commits that may since have been removed.
    pub fn save(&self, repo: &Repo) -> Result<()> {
        let entries = postcard::to_stdvec(self).context("cannot write the cache")?;
        let sum = crc32fast::hash(&entries).to_le_bytes();
        file::replace(&path(repo), &[&sum, entries.as_slice()].concat())?;
        file::make_private(&path(repo))
    }

    /// Moves on to a new trunk tip, forgetting each verdict that the commits since could change.
    pub fn advance(&mut self, repo: &Repo, readers: &mut [Reader], trunk: ObjectId) {
        let old = std::mem::replace(&mut self.trunk, trunk);
        self.entries.retain(|_, entry| entry.conditions.is_some());
        if self.entries.is_empty() {
            return;
        }
        let history = History::walk(repo, &readers[0].objects, old, &[trunk]);
        let new = history.fork(&trunk);
        let mut line =
            std::iter::successors(Some(trunk), |id| history.parents(id).first().copied());
        if new.cut || !line.any(|id| id == old) {
            return self.entries.clear(); // The old tip is no longer on the first-parent line.
        }
        let commits = new.own.iter().rev().zip(1..);
        let steps: Vec<_> = commits.filter_map(|(id, rank)| history.step(id, rank)).collect();
        let new: HashSet<ObjectId> = new.own.into_iter().collect();
        let mut entries: Vec<_> = self.entries.drain().collect();
        entries.retain(|(_, entry)| !entry.roots.iter().any(|root| new.contains(root)));
        let conditions = entries.iter().flat_map(|(_, entry)| &entry.conditions).flatten();
        let paths = conditions.map(|condition| (condition.path.as_slice(), 0)).collect();
        let index = Index::build(readers, &steps, paths);
        let rechecked = reader::in_parallel(readers, &entries, |reader, (_, entry)| {
            condition::recheck(reader, &index, entry.conditions.as_ref()?)
        });
        for ((subject, entry), conditions) in entries.into_iter().zip(rechecked) {
            if conditions.is_some() {
                self.entries.insert(subject, CacheEntry { conditions, ..entry });
            }
        }
    }
}

/// Deletes the cache. The next survey makes it anew.
pub fn forget(repo: &Repo) {
    _ = fs::remove_file(path(repo));
}
