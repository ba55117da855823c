//! Merges two clones' records by union. Where a name is taken twice the remote's record keeps it,
//! since others may have seen that one, and ours takes the next number.

use std::collections::BTreeMap;

use super::bytes::decode;
use super::record_ref::{self, Files};
use crate::Result;
use crate::git::{Entry, Objects, Repo};
use crate::record::{self, name};

/// From our old name to the new one.
pub type Renamed = BTreeMap<String, String>;

/// `is_taken` says which names are in use outside the two trees.
pub fn of(
    repo: &Repo,
    ours: &Files,
    theirs: &Files,
    is_taken: impl Fn(&str) -> bool,
) -> Result<(Files, Renamed)> {
    let objects = repo.objects()?;
    let mut renamed = Renamed::new();
    // What supersedes a renamed record has to follow it, which changes that file, which may then collide in turn.
    let mut rounds = 0..=ours.len();
    loop {
        let mut union = theirs.clone();
        let mut now_renamed = Renamed::new();
        for (name, file) in ours {
            let file = following(repo, &objects, name, *file, &renamed)?;
            let fits = |other: &String| match union.get(other) {
                // Another clone may have moved this same record to a numbered name already.
                Some(there) => there.id == file.id,
                None => other == name || !(ours.contains_key(other) || is_taken(other)),
            };
            let target = name::first_that(name, fits);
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

/// `file`, with its `supersedes:` following any predecessor that was renamed.
fn following(
    repo: &Repo,
    objects: &Objects,
    name: &str,
    file: Entry,
    renamed: &Renamed,
) -> Result<Entry> {
    if renamed.is_empty() || !file.is_file() || record::state_of(name).is_none() {
        return Ok(file);
    }
    match retargeted(&objects.blob(&file.id)?, renamed) {
        Some(text) => record_ref::write_file(repo, &text),
        None => Ok(file),
    }
}

pub fn retargeted(bytes: &[u8], renamed: &Renamed) -> Option<String> {
    let (text, _) = decode(bytes);
    Some(record::retarget(&text, |name| Some(renamed.get(name).unwrap_or(name).clone())))
        .filter(|changed| *changed != text)
}
