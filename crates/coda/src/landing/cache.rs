//! Remembers places and verdicts, so that a later survey reads only the targets' new commits.

use std::{collections::HashMap, fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{origin::Origin, places::Places, verdicts::Verdicts};
use crate::{
    Result, cache_file,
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
        let cache: Self = cache_file::read(&path(repo), VERSION).filter(|_| !is_shallow(repo))?;
        cache.verdicts.values().all(|it| it.trunk.kind() == repo.hash()).then_some(cache)
    }

    /// Fails where `.git` is read-only, which costs only time.
    pub fn save(&self, repo: &Repo) -> Result<()> {
        if is_shallow(repo) { Ok(()) } else { cache_file::write(&path(repo), VERSION, self) }
    }
}

/// Deletes the cache. The next survey makes it anew.
pub fn forget(repo: &Repo) {
    _ = fs::remove_file(path(repo));
}
