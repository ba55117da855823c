//! Merges two clones' records by union. Where a name is taken twice the remote's record keeps it,
//! since others may have seen that one, and ours takes the next number.

use std::collections::BTreeMap;

use super::bytes::decode;
use super::index::Index;
use super::record_ref::{self, Files};
use crate::Result;
use crate::git::Repo;
use crate::record::{self, name};

/// From our old name to the new one.
pub type Renamed = BTreeMap<String, String>;

/// `index` has the names that are in use outside the two trees.
pub fn of(repo: &Repo, ours: &Files, theirs: &Files, index: &Index) -> Result<(Files, Renamed)> {
    let objects = repo.objects()?;
    let mut renamed = Renamed::new();
    // A file that supersedes a renamed record gets the new name. That changes it, so it may collide too.
    let mut rounds = 0..=ours.len();
    loop {
        let mut union = theirs.clone();
        let mut now_renamed = Renamed::new();
        for (name, file) in ours {
            let mut file = *file;
            let is_record = file.is_file() && record::state_of(name).is_some();
            if is_record
                && !renamed.is_empty()
                && let Some(text) = retargeted(&objects.blob(&file.id)?, &renamed)
            {
                file = record_ref::write_file(&objects, &text)?;
            }
            let fits = |other: &String| match union.get(other) {
                // Another clone may have moved this same record to a numbered name already.
                Some(there) => there.id == file.id,
                None => other == name || !(ours.contains_key(other) || index.contains_key(other)),
            };
            let target = name::first_free(name, fits);
            if target != *name {
                now_renamed.insert(name.clone(), target.clone());
            }
            union.insert(target, file);
        }
        if now_renamed == renamed || rounds.next().is_none() {
            return Ok((union, now_renamed));
        }
        renamed = now_renamed;
    }
}

/// A record's text with the new names in its `supersedes:`, if that changes it.
pub fn retargeted(bytes: &[u8], renamed: &Renamed) -> Option<String> {
    let (text, _) = decode(bytes);
    Some(record::retarget(&text, |name| Some(renamed.get(name).unwrap_or(name).clone())))
        .filter(|changed| *changed != text)
}
