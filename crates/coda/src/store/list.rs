//! Reads the union of the record ref, the folders, and the tracked folder on the trunk and on every branch.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Entry, RECORD_REF, Records, Source, Store, record_ref};
use crate::git::{ObjectId, Objects, Refs, Trunk};
use crate::record::{MAX_BYTES, Record, state_of};
use crate::{Context, Error, Result};

/// Fewer files than this are read sooner than threads are started.
const WORTH_THREADS: usize = 200;

/// Everywhere that one name occurs.
#[derive(Default)]
pub(super) struct Found {
    /// The first counts. Branches may hold older edits of it, or another record by the same name.
    versions: Vec<(ObjectId, Source)>,
    pub file: Option<PathBuf>,
}

impl Found {
    pub fn blob(&self) -> Option<ObjectId> {
        self.versions.first().map(|(blob, _)| *blob)
    }

    pub fn is_on_record_ref(&self) -> bool {
        matches!(self.versions.first(), Some((_, Source::RecordRef)))
    }
}

pub struct Shared(HashSet<ObjectId>);

impl Shared {
    pub fn holds(&self, entry: &Entry) -> bool {
        entry.blob.is_some_and(|blob| self.0.contains(&blob))
    }
}

impl Store {
    pub fn list(&self) -> Result<Records> {
        self.list_at(&self.repo.refs()?)
    }

    /// As [`Self::list`], for a caller that has just read the refs.
    pub fn list_at(&self, refs: &Refs) -> Result<Records> {
        let objects = self.repo.objects()?;
        let index: Vec<_> = self.index(refs, &objects)?.into_iter().rev().collect();
        let read = |objects: &mut Objects, (name, found): (String, Found)| {
            let mut skipped = Vec::new();
            let entry = self.entry(&name, found, objects, &mut skipped);
            (entry.map_err(|why| skipped.push(format!("{name} {why}"))).ok(), skipped)
        };
        let (entries, skipped): (Vec<_>, Vec<_>) = if index.len() < WORTH_THREADS {
            let mut objects = objects;
            index.into_iter().map(|named| read(&mut objects, named)).unzip()
        } else {
            index.into_par_iter().with_min_len(WORTH_THREADS).map_with(objects, read).unzip()
        };
        let mut entries: Vec<Entry> = entries.into_iter().flatten().collect();
        let mut closers = HashMap::new();
        for entry in &entries {
            let others = entry.record.supersedes.iter().filter(|name| **name != entry.name);
            closers.extend(others.map(|name| (name.clone(), entry.name.clone())));
        }
        for entry in &mut entries {
            entry.closed_by = closers.remove(&entry.name);
        }
        Ok(Records { entries, skipped: skipped.concat() })
    }

    /// Which of `records` a remote is known to have.
    pub fn shared(&self, records: &Records, refs: &Refs) -> Result<Shared> {
        let objects = self.repo.objects()?;
        let mut shared = HashSet::new();
        for (_, tip) in refs.under(record_ref::REMOTES) {
            shared.extend(record_ref::files(&objects, Some(tip))?.values().map(|file| file.id));
        }
        if records.entries.iter().any(|entry| matches!(entry.source, Source::Branch(_))) {
            self.each_tracked(&objects, refs.under("refs/remotes/"), |_, blob, _| {
                _ = shared.insert(blob)
            });
        }
        Ok(Shared(shared))
    }

    pub(super) fn index(&self, refs: &Refs, objects: &Objects) -> Result<BTreeMap<String, Found>> {
        let mut index: BTreeMap<String, Found> = record_ref::files(objects, refs.id(RECORD_REF))?
            .into_iter()
            .filter(|(name, file)| file.is_file() && state_of(name).is_some())
            .map(|(name, file)| {
                (name, Found { versions: vec![(file.id, Source::RecordRef)], file: None })
            })
            .collect();

        let working_folder = self.working_folder().filter(|folder| folder.is_dir());
        let head = match &refs.head {
            Some(branch) => refs.branch(branch).map(|tip| (branch.as_str(), tip)),
            None if working_folder.is_some() => self.head().map(|tip| ("HEAD", tip)),
            None => None,
        };
        let trunk =
            Trunk::find(&self.repo.config, refs, None).ok().map(|trunk| (trunk.label(), trunk.tip));
        let trunk = trunk.as_ref().map(|(label, tip)| (label.as_str(), *tip));
        self.each_tracked(
            objects,
            head.into_iter().chain(trunk).chain(refs.branches()),
            |name, blob, source| {
                let versions = &mut index.entry(name).or_default().versions;
                if versions.iter().all(|(known, _)| *known != blob) {
                    versions.push((blob, source.clone()));
                }
            },
        );

        for folder in [self.own_folder()].into_iter().chain(working_folder) {
            for (name, path) in files_in(&folder)? {
                index.entry(name).or_default().file.get_or_insert(path);
            }
        }
        Ok(index)
    }

    pub(super) fn head(&self) -> Option<ObjectId> {
        self.repo.git().args(["rev-parse", "--verify", "HEAD"]).text().ok()?.parse().ok()
    }

    /// Visits the records in the tracked folder of each tip, reading each version of the folder once.
    fn each_tracked<'a>(
        &self,
        objects: &Objects,
        tips: impl Iterator<Item = (&'a str, ObjectId)>,
        mut visit: impl FnMut(String, ObjectId, &Source),
    ) {
        let (mut seen_tips, mut seen_folders) = (HashSet::new(), HashSet::new());
        for (branch, tip) in tips.filter(|(_, tip)| seen_tips.insert(*tip)) {
            // A branch whose trees this clone lacks has no records that could be read either.
            let files = objects.commit(&tip).ok().and_then(|commit| {
                let folder = objects.entry(&commit.tree, self.tracked_folder.as_bytes()).ok()??;
                (folder.is_tree() && seen_folders.insert(folder.id))
                    .then(|| objects.tree(&folder.id).ok())?
            });
            let source = Source::Branch(branch.into());
            for (name, file) in files.into_iter().flatten() {
                let name = name.to_string();
                if file.is_file() && state_of(&name).is_some() {
                    visit(name, file.id, &source);
                }
            }
        }
    }

    fn entry(
        &self,
        name: &str,
        found: Found,
        objects: &Objects,
        skipped: &mut Vec<String>,
    ) -> Result<Entry> {
        let blob = found.blob();
        let committed = |blob: &ObjectId| limited(objects.blob(blob).context("cannot be read")?);
        let mut caveat = None;
        let bytes = match (found.file.as_deref().map(read_file), &blob) {
            (Some(saved), None) => saved?,
            // Hashing a file is cheaper than unpacking its object, and shows whether it was edited.
            (Some(Ok(saved)), Some(blob)) if record_ref::hash(objects, &saved) == Some(*blob) => {
                saved
            }
            (saved, Some(blob)) => {
                let bytes = committed(blob)?;
                if let Some(Ok(saved)) = saved
                    && !is_same_text(&saved, &bytes)
                {
                    caveat =
                        Some("was edited after it was committed; only the committed text counts");
                }
                bytes
            }
            (None, None) => unreachable!("a name is indexed because it was found"),
        };
        let (text, flaw) = decode(&bytes);
        let record = Record::parse(&text);
        let mut versions = found.versions.into_iter();
        let source = versions.next().map_or(Source::Draft, |(_, source)| source);
        for (blob, source) in versions {
            if let (Source::Branch(branch), Ok(bytes)) = (source, committed(&blob))
                && let other = Record::parse(&decode(&bytes).0)
                && other.context != record.context
                && other.next_action != record.next_action
            {
                skipped.push(format!(
                    "{name} on {branch} is another record by the same name; rename it there"
                ));
            }
        }
        let path = found.file.unwrap_or_else(|| match source {
            Source::Branch(_) => self.repo.root().join(&self.tracked_folder).join(name),
            _ => self.own_folder().join(name),
        });
        let (name, committed, caveat) = (name.to_owned(), blob.is_some(), caveat.or(flaw));
        Ok(Entry { name, path, record, committed, source, closed_by: None, caveat, blob })
    }
}

pub(super) fn files_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let files = match std::fs::read_dir(folder) {
        Err(_) if !folder.is_dir() => return Ok(Vec::new()),
        listed => listed.context(format_args!("cannot read {}", folder.display()))?,
    };
    // A link is left alone: in a cloned repository it could point at any file of the reader's.
    let files = files.flatten().filter(|file| file.file_type().is_ok_and(|kind| kind.is_file()));
    let named = files.map(|file| (file.file_name().to_string_lossy().into_owned(), file.path()));
    Ok(named.filter(|(name, _)| state_of(name).is_some()).collect())
}

/// git may change line endings on the way to and from a working tree.
pub(super) fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    decode(one).0.lines().eq(decode(other).0.lines())
}

/// The text, and what is wrong with it if some of it could not be read.
pub(super) fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<&'static str>) {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    let flaw = (damaged || text.contains('\0')).then_some("is not UTF-8 text; save it as UTF-8");
    (text, flaw)
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_limited(std::fs::File::open(path).context("cannot be read")?)
}

pub(super) fn read_limited(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(2048);
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot be read")?;
    limited(bytes)
}

fn limited(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.len() > MAX_BYTES {
        Err(Error::new("is over 1 MB, too large for a record"))
    } else {
        Ok(bytes)
    }
}
