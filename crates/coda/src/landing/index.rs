//! Every version that the trunk has had of the files that matter, from one pass over its commits.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex},
};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    diff::{self, Diff, FileChange},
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

/// Folders, each with the rank after which it matters. No other folder is opened.
#[derive(Default)]
pub struct Watched(HashMap<Vec<u8>, Rank>);

impl Watched {
    pub fn add(&mut self, path: &[u8], after: Rank) {
        for end in path.rfind_iter("/").map(|slash| slash + 1).chain([0]) {
            if self.covers(&path[..end], after + 1) {
                break;
            }
            self.0.insert(path[..end].to_vec(), after);
        }
    }

    fn covers(&self, folder: &[u8], rank: Rank) -> bool {
        self.0.get(folder).is_some_and(|after| rank > *after)
    }
}

#[derive(Default)]
pub struct Index<'a> {
    steps: &'a [Step],
    watched: Watched,
    versions: HashMap<Vec<u8>, Vec<Version>>,
    /// The newest commit that could not be read, and why.
    gap: Option<(Rank, Error)>,
    /// All that a commit changed, read once for all tips that follow a rename through it.
    changes: Mutex<HashMap<Rank, Arc<Vec<FileChange>>>>,
}

impl<'a> Index<'a> {
    /// `steps` are in order of rank.
    pub fn build(readers: &mut [Reader], steps: &'a [Step], watched: Watched) -> Self {
        let needed = &steps[steps.partition_point(|step| !watched.covers(b"", step.rank))..];
        // Newest first, since a pack stores an older tree as a delta on a newer one.
        let runs: Vec<&[Step]> = needed.rchunks(RUN).collect();
        let read = reader::in_parallel(readers, &runs, |reader, run| {
            let (mut seen, mut gap) = (Vec::new(), None);
            for step in run.iter().rev() {
                let enter = &|folder: &[u8]| watched.covers(folder, step.rank);
                let visit = &mut |path: &[u8], _, entry| {
                    seen.push((path.to_vec(), Version { rank: step.rank, entry }))
                };
                if let Err(cause) = (Diff { reader, path: Vec::new(), enter, visit })
                    .trees(step.before, Some(step.after))
                {
                    gap.get_or_insert((step.rank, cause));
                }
            }
            (seen, gap)
        });
        let mut index = Self { steps, watched, ..Self::default() };
        for (seen, gap) in read.into_iter().rev() {
            index.gap = gap.or(index.gap);
            for (path, version) in seen.into_iter().rev() {
                index.versions.entry(path).or_default().push(version);
            }
        }
        index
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
        let changes =
            read.map_or_else(|| diff::changes(reader, step.before, step.after).map(Arc::new), Ok)?;
        known().insert(rank, changes.clone());
        let deleted = changes.iter().find(|change| change.path == path);
        let Some(old) = deleted.and_then(|change| change.before) else { return Ok(None) };
        let added = changes.iter().filter(|it| it.before.is_none() && eligible(&it.path));
        let added: Vec<_> = added.filter_map(|it| Some((it.path.as_slice(), it.after?))).collect();
        Ok(rename::closest(reader, path, old, &added)?.map(|(path, _)| path.to_vec()))
    }

    /// The versions of `path` after a rank, oldest first.
    pub fn versions(
        &self,
        reader: &mut Reader,
        path: &[u8],
        after: Rank,
    ) -> Result<Cow<'_, [Version]>> {
        let folder = &path[..path.rfind("/").map_or(0, |slash| slash + 1)];
        if !self.watched.covers(folder, after + 1) {
            // A rename has led to a folder that no tip touches.
            let mut watched = Watched::default();
            watched.add(path, after);
            let alone = Self::build(std::slice::from_mut(reader), self.steps, watched);
            return Ok(alone.versions(reader, path, after)?.into_owned().into());
        }
        if let Some((_, cause)) = self.gap.as_ref().filter(|(rank, _)| *rank > after) {
            return Err(cause.clone());
        }
        let all = self.versions.get(path).map_or(&[][..], Vec::as_slice);
        Ok(all[all.partition_point(|version| version.rank <= after)..].into())
    }
}
