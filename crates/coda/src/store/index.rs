//! Where each record is: on the record ref, in a folder, or in the tracked folder of the trunk or a branch.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::record_ref::{self, RECORD_REF};
use super::tip_folders::TipFolders;
use super::{Entry, Source, Store};
use crate::git::{ObjectId, Objects, Refs};
use crate::record::state_of;
use crate::target::{Role, Targets};
use crate::{Context, Result};

/// By file name.
pub(super) type Index = BTreeMap<String, Occurrences>;

/// Everywhere that one name occurs.
#[derive(Default)]
pub(super) struct Occurrences {
    /// The first counts. Branches may hold older edits of it, or another record by the same name.
    pub versions: Vec<(ObjectId, Source)>,
    pub file: Option<PathBuf>,
}

impl Occurrences {
    pub fn blob(&self) -> Option<ObjectId> {
        self.versions.first().map(|(blob, _)| *blob)
    }

    pub fn source(&self) -> &Source {
        self.versions.first().map_or(&Source::Draft, |(_, source)| source)
    }
}

/// The records that a remote is known to have.
pub struct Shared(HashSet<ObjectId>);

impl Shared {
    pub fn holds(&self, entry: &Entry) -> bool {
        entry.blob.is_some_and(|blob| self.0.contains(&blob))
    }
}

impl Store {
    pub(super) fn index(&self, refs: &Refs, objects: &Objects) -> Result<Index> {
        let on_ref = record_ref::files(objects, refs.id(RECORD_REF))?.into_iter();
        let on_ref = on_ref.filter(|(name, file)| file.is_file() && state_of(name).is_some());
        let only = |blob| Occurrences { versions: vec![(blob, Source::RecordRef)], file: None };
        let mut index: Index = on_ref.map(|(name, file)| (name, only(file.id))).collect();

        let working_folder = self.working_folder().filter(|folder| folder.is_dir());
        let head = match &refs.head {
            Some(branch) => refs.branch(branch).map(|tip| (branch.as_str(), tip)),
            None if working_folder.is_some() => self.head().map(|tip| ("HEAD", tip)),
            None => None,
        };
        // A release line may have records that have since been cleared away.
        let targets = Targets::as_fetched(&self.repo.config, refs);
        let lines = targets.iter().filter(|it| it.is_trunk || it.role == Role::Development);
        let lines: Vec<_> = lines.map(|line| (line.label(), line.tip)).collect();
        let lines = lines.iter().map(|(label, tip)| (label.as_str(), *tip));
        let tips = head.into_iter().chain(lines).chain(refs.branches());
        for (name, blob, source) in self.tracked(objects, tips, "cache-of-branches") {
            let versions = &mut index.entry(name).or_default().versions;
            if versions.iter().all(|(known, _)| *known != blob) {
                versions.push((blob, source));
            }
        }

        for folder in [self.own_folder()].into_iter().chain(working_folder) {
            for (name, path) in files_in(&folder)? {
                if index.contains_key(&name) || !self.is_discarded(&name) {
                    index.entry(name).or_default().file.get_or_insert(path);
                }
            }
        }
        Ok(index)
    }

    /// What the remotes had of `entries` when they were last heard from.
    pub fn shared(&self, entries: &[Entry], refs: &Refs) -> Result<Shared> {
        let objects = self.repo.objects()?;
        let mut shared = HashSet::new();
        for (_, tip) in refs.under(record_ref::REMOTES) {
            shared.extend(record_ref::files(&objects, Some(tip))?.values().map(|file| file.id));
        }
        if entries.iter().any(|entry| matches!(entry.source, Source::Branch(_))) {
            let tracked = self.tracked(&objects, refs.under("refs/remotes/"), "cache-of-remotes");
            shared.extend(tracked.into_iter().map(|(_, blob, _)| blob));
        }
        Ok(Shared(shared))
    }

    /// The records in the tracked folder of each tip. Each version of the folder is read once.
    fn tracked<'a>(
        &self,
        objects: &Objects,
        tips: impl Iterator<Item = (&'a str, ObjectId)>,
        cache: &str,
    ) -> Vec<(String, ObjectId, Source)> {
        let mut folders = TipFolders::load(&self.repo, cache, &self.tracked_folder);
        let mut seen = HashSet::new();
        // A branch whose trees this clone lacks has no records that could be read either.
        let mut files_at = |tip: ObjectId| {
            let folder = folders.of(objects, tip).ok()??;
            seen.insert(folder).then(|| objects.tree(&folder).ok())?
        };
        let files = tips.flat_map(|(branch, tip)| {
            let source = Source::Branch(branch.into());
            let files = files_at(tip).into_iter().flatten().filter(|(_, file)| file.is_file());
            files.map(move |(name, file)| (name.to_string(), file.id, source.clone()))
        });
        let records = files.filter(|(name, ..)| state_of(name).is_some()).collect();
        folders.save();
        records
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
