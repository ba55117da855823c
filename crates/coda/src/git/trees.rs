//! Finds many paths in one commit.

use std::{collections::HashMap, path::Path};

use super::{Entry, ObjectId, Objects, Staged};
use crate::Result;

/// Reads each folder once.
pub struct Trees<'a> {
    objects: &'a Objects,
    root: Option<ObjectId>,
    read: HashMap<ObjectId, HashMap<bstr::BString, Entry>>,
}

impl<'a> Trees<'a> {
    /// With no commit, it finds nothing.
    pub fn of(objects: &'a Objects, commit: Option<ObjectId>) -> Result<Self> {
        let root = commit.map(|id| objects.commit(&id)).transpose()?.map(|commit| commit.tree);
        Ok(Self { objects, root, read: HashMap::new() })
    }

    pub fn entry(&mut self, path: &Path) -> Result<Option<Entry>> {
        let mut at = self.root.map(|id| Entry { mode: 0o040_000, id });
        for name in path {
            let Some(folder) = at.filter(Entry::is_tree) else { return Ok(None) };
            if !self.read.contains_key(&folder.id) {
                self.read.insert(folder.id, self.objects.tree(&folder.id)?.into_iter().collect());
            }
            at = self.read[&folder.id].get(bstr::BStr::new(name.as_encoded_bytes())).copied();
        }
        Ok(at)
    }

    /// What a clean index would have at `path`.
    pub fn file(&mut self, path: &Path) -> Result<Option<Staged>> {
        let file = self.entry(path)?.filter(|entry| !entry.is_tree());
        Ok(file.map(|Entry { mode, id }| Staged { stage: 0, mode, id }))
    }
}
