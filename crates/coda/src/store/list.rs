//! Reads the records that the index has found.

use std::collections::HashMap;

use rayon::prelude::*;

use super::index::Occurrences;
use super::{Entry, Records, Source, Store, bytes};
use crate::Result;
use crate::git::{Objects, Refs};
use crate::record::Record;

/// Fewer files than this are read sooner than threads are started.
const MIN_PARALLEL_FILES: usize = 200;

/// One row of the index.
pub(super) type Row<'a> = (&'a String, &'a Occurrences);

impl Store {
    pub fn list(&self) -> Result<Records> {
        self.list_at(&self.repo.refs()?)
    }

    /// As [`Self::list`], for a caller that has just read the refs.
    pub fn list_at(&self, refs: &Refs) -> Result<Records> {
        let objects = self.repo.objects()?;
        Ok(self.records(self.index(refs, &objects)?.iter().rev().collect(), &objects))
    }

    pub(super) fn records(&self, rows: Vec<Row>, objects: &Objects) -> Records {
        let read = |objects: &Objects, (name, found): Row| {
            let entry = self.entry(name, found, objects);
            let skipped = match &entry {
                Ok(entry) => namesakes(entry, found, objects),
                Err(why) => vec![format!("{name} {why}")],
            };
            (entry.ok(), Vec::from_iter(skipped.into_iter().map(|why| (name.clone(), why))))
        };
        let (entries, skipped): (Vec<_>, Vec<_>) = if rows.len() < MIN_PARALLEL_FILES {
            rows.into_iter().map(|row| read(objects, row)).unzip()
        } else {
            let shared = rows.into_par_iter().with_min_len(MIN_PARALLEL_FILES);
            shared.map_with(objects.clone(), |objects, row| read(objects, row)).unzip()
        };
        let mut entries: Vec<Entry> = entries.into_iter().flatten().collect();
        let mut closers = closers(&entries);
        for entry in &mut entries {
            entry.closed_by = closers.remove(&entry.name);
        }
        let (skipped_names, skipped) = skipped.into_iter().flatten().unzip();
        Records { entries, skipped, skipped_names }
    }

    fn entry(&self, name: &str, found: &Occurrences, objects: &Objects) -> Result<Entry> {
        let blob = found.blob();
        let (content, is_edited) = match (found.file.as_deref().map(bytes::of_file), blob) {
            (saved, None) => (saved.expect("a name is indexed because it was found")?, false),
            // Hashing a file is cheaper than unpacking its object, and shows whether it was edited.
            (Some(Ok(saved)), Some(blob)) if bytes::hash_to(&saved, blob) => (saved, false),
            (saved, Some(blob)) => {
                let committed = bytes::of_blob(objects, &blob)?;
                let is_edited =
                    matches!(saved, Some(Ok(it)) if !bytes::is_same_text(&it, &committed));
                (committed, is_edited)
            }
        };
        let (text, flaw) = bytes::decode(&content);
        let edited = "was edited after it was committed; only the committed text counts";
        Ok(Entry {
            name: name.to_owned(),
            path: found.file.clone().unwrap_or_else(|| match found.source() {
                Source::Branch(_) => self.repo.root().join(&self.tracked_folder).join(name),
                _ => self.own_folder().join(name),
            }),
            record: Record::parse(&text),
            committed: blob.is_some(),
            source: found.source().clone(),
            closed_by: None,
            caveat: is_edited.then_some(edited).or(flaw),
            blob,
        })
    }
}

/// From each name that one of `entries` supersedes to that entry's own.
pub(super) fn closers(entries: &[Entry]) -> HashMap<String, String> {
    let closed = entries.iter().flat_map(|entry| {
        let others = entry.record.supersedes.iter().filter(|name| **name != entry.name);
        others.map(|name| (name.clone(), entry.name.clone()))
    });
    closed.collect()
}

/// A sentence for each other record that `entry` hides by having its name. A mere edit of it is none.
fn namesakes(entry: &Entry, found: &Occurrences, objects: &Objects) -> Vec<String> {
    let Entry { name, record, .. } = entry;
    let hidden = found.versions.iter().skip(1).filter_map(|(blob, source)| {
        let Source::Branch(branch) = source else { return None };
        let other = Record::parse(&bytes::decode(&bytes::of_blob(objects, blob).ok()?).0);
        let why = format!("{name} on {branch} is another record by the same name; rename it there");
        (other.context != record.context && other.next_action != record.next_action).then_some(why)
    });
    hidden.collect()
}
