//! Every version that the trunk has had of the files that matter, from one pass over its commits.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex},
};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    diff::{self, FileChange},
    history::{Rank, Step},
    reader::{self, Reader},
    rename,
};
use crate::{Error, Result, git::Entry};

/// Neighbouring commits share most of their trees, so a thread takes a run of them.
const RUN: usize = 128;

/// What a commit changed a file to.
#[derive(Clone, Copy)]
pub struct Version {
    pub rank: Rank,
    pub entry: Option<Entry>,
}

pub type Versions<'a> = Cow<'a, [Version]>;

#[derive(Default)]
pub struct Index<'a> {
    steps: &'a [Step],
    /// Folders, each with the rank after which it matters. No other folder is opened.
    watched: HashMap<Vec<u8>, Rank>,
    versions: HashMap<Vec<u8>, Vec<Version>>,
    /// The newest commit that could not be read, and why.
    gap: Option<(Rank, Error)>,
    /// All that a commit changed, read once for all tips that follow a rename through it.
    changes: Mutex<HashMap<Rank, Arc<Vec<FileChange>>>>,
}

impl<'a> Index<'a> {
    /// `steps` are in order of rank. Each of `paths` comes with the rank after which it matters.
    pub fn build(readers: &mut [Reader], steps: &'a [Step], paths: Vec<(&[u8], Rank)>) -> Self {
        let mut index = Self { steps, ..Self::default() };
        for (path, after) in paths {
            for end in path.rfind_iter("/").map(|slash| slash + 1).chain([0]) {
                if index.watches(&path[..end], after + 1) {
                    break;
                }
                index.watched.insert(path[..end].to_vec(), after);
            }
        }
        let needed = &steps[steps.partition_point(|step| !index.watches(b"", step.rank))..];
        // Newest first, since a pack stores an older tree as a delta on a newer one.
        let runs: Vec<&[Step]> = needed.rchunks(RUN).collect();
        let read = reader::in_parallel(readers, &runs, |reader, run| {
            let changes = |step: &Step| {
                diff::changes(reader, step.trees, &|folder| index.watches(folder, step.rank))
            };
            Vec::from_iter(run.iter().rev().map(changes))
        });
        for (&Step { rank, .. }, changes) in needed.iter().zip(read.into_iter().flatten().rev()) {
            let changes = changes.map_err(|cause| index.gap = Some((rank, cause)));
            for FileChange { path, after: entry, .. } in changes.unwrap_or_default() {
                index.versions.entry(path).or_default().push(Version { rank, entry });
            }
        }
        index
    }

    fn watches(&self, folder: &[u8], rank: Rank) -> bool {
        self.watched.get(folder).is_some_and(|after| rank > *after)
    }

    /// The name that the commit at `rank`, which deleted `path`, moved it to, if that is `eligible`.
    pub fn renamed(
        &self,
        reader: &mut Reader,
        rank: Rank,
        path: &[u8],
        eligible: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Vec<u8>>> {
        let step = &self.steps[self.steps.partition_point(|step| step.rank < rank)];
        let known = || self.changes.lock().expect("no thread panics while it holds this");
        let read = known().get(&rank).cloned();
        let diff = || diff::changes(reader, step.trees, &|_| true).map(Arc::new);
        let changes = read.map_or_else(diff, Ok)?;
        known().insert(rank, changes.clone());
        let deleted = changes.iter().find(|change| change.path == path);
        let Some(old) = deleted.and_then(|change| change.before) else { return Ok(None) };
        let added = changes.iter().filter(|it| it.before.is_none() && eligible(&it.path));
        let added: Vec<_> = added.filter_map(|it| Some((it.path.as_slice(), it.after?))).collect();
        Ok(rename::closest(reader, (path, old), &added)?.map(|(path, _)| path.to_vec()))
    }

    /// The versions of `path` after a rank, oldest first.
    pub fn versions(&self, reader: &mut Reader, path: &[u8], after: Rank) -> Result<Versions<'_>> {
        let folder = &path[..path.rfind("/").map_or(0, |slash| slash + 1)];
        if !self.watches(folder, after + 1) {
            // A rename has led to a folder that no tip touches.
            let alone = Self::build(std::slice::from_mut(reader), self.steps, vec![(path, after)]);
            return Ok(alone.versions(reader, path, after)?.into_owned().into());
        }
        if let Some((_, cause)) = self.gap.as_ref().filter(|(rank, _)| *rank > after) {
            return Err(cause.clone());
        }
        let all = self.versions.get(path).map_or(&[][..], Vec::as_slice);
        Ok(all[all.partition_point(|version| version.rank <= after)..].into())
    }
}
