//! Remembers which version of the tracked folder each branch tip has.
//!
//! Finding that out takes a commit and a few trees for each tip, which adds up over hundreds of branches.

use std::{collections::HashMap, path::PathBuf};

use crate::{
    Result, cache_file,
    git::{ObjectId, Objects, Repo},
};

/// Raise it when the layout changes.
const VERSION: u32 = 1;
/// Reading fewer tips than this again is as quick as writing the file.
const MIN_NEW_TIPS: usize = 32;

type ByTip = HashMap<ObjectId, Option<ObjectId>>;

pub(super) struct TipFolders<'a> {
    file: PathBuf,
    folder: &'a str,
    known: ByTip,
    asked: ByTip,
}

impl<'a> TipFolders<'a> {
    /// A file that is damaged, or is about another folder, is ignored.
    pub fn load(repo: &Repo, name: &str, folder: &'a str) -> Self {
        let file = repo.state_dir().join(name);
        let stored = cache_file::read::<(String, ByTip)>(&file, VERSION);
        let known = stored.filter(|(about, _)| about == folder).unwrap_or_default().1;
        Self { file, folder, known, asked: ByTip::new() }
    }

    pub fn of(&mut self, objects: &Objects, tip: ObjectId) -> Result<Option<ObjectId>> {
        let read = || -> Result<_> {
            let entry = objects.entry(&objects.commit(&tip)?.tree, self.folder.as_bytes())?;
            Ok(entry.map(|entry| entry.id))
        };
        let folder =
            self.asked.get(&tip).or(self.known.get(&tip)).copied().map_or_else(read, Ok)?;
        self.asked.insert(tip, folder);
        Ok(folder)
    }

    /// Keeps the tips that were asked for. Failing to costs only time.
    pub fn save(self) {
        if self.asked.keys().filter(|tip| !self.known.contains_key(*tip)).count() >= MIN_NEW_TIPS {
            _ = cache_file::write(&self.file, VERSION, &(self.folder, self.asked));
        }
    }
}
