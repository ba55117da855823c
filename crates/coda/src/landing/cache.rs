//! Remembers places and verdicts, so that a later survey reads only the targets' new commits.
//!
//! The file is a checksum and then the entries. One that is damaged, or from another version, is
//! ignored and replaced.

use std::{collections::HashMap, fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{origin::Origin, places::Places, verdicts::Verdicts};
use crate::{
    Context, Result, file,
    git::{ObjectId, Repo},
};

/// Raise it when the layout changes, or any verdict could.
const VERSION: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Cache {
    /// By the label of a target.
    pub verdicts: HashMap<String, Verdicts>,
    /// By the labels of all the targets among which the tips were placed.
    pub places: HashMap<Vec<String>, Places>,
    /// By the name of a local branch, with the tip that it had then.
    pub origins: HashMap<String, (ObjectId, Origin)>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache")
}

/// Deepening a shallow clone changes verdicts and no tip, so nothing about one is remembered.
fn is_shallow(repo: &Repo) -> bool {
    repo.common_dir.join("shallow").exists()
}

impl Cache {
    pub fn load(repo: &Repo) -> Option<Self> {
        let bytes = fs::read(path(repo)).ok().filter(|_| !is_shallow(repo))?;
        let (sum, rest) = bytes.split_first_chunk()?;
        let is_intact = *sum == crc32fast::hash(rest).to_le_bytes();
        let (version, entries) = is_intact.then(|| postcard::take_from_bytes::<u32>(rest))?.ok()?;
        let cache: Self = (version == VERSION).then(|| postcard::from_bytes(entries))?.ok()?;
        cache.verdicts.values().all(|it| it.trunk.kind() == repo.hash()).then_some(cache)
    }

    /// Fails where `.git` is read-only, which costs only time. It is private, as it holds the subjects
    /// and file names of commits that may since have been removed.
    pub fn save(&self, repo: &Repo) -> Result<()> {
        if is_shallow(repo) {
            return Ok(());
        }
        let entries = postcard::to_vec(&(VERSION, self)).context("cannot write the cache")?;
        let sum = crc32fast::hash(&entries).to_le_bytes();
        file::replace(&path(repo), &[&sum, entries.as_slice()].concat())?;
        file::make_private(&path(repo))
    }
}

/// Deletes the cache. The next survey makes it anew.
pub fn forget(repo: &Repo) {
    _ = fs::remove_file(path(repo));
}
