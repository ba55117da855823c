//! Whether a version of one file holds a tip's change to it, or takes that change back.

use foldhash::{HashMap, HashSet};

use super::{
    diff::FileChange,
    history::{History, Rank, shallow},
    index::{Index, Versions},
    patch::Patch,
    reader::Reader,
    rename,
    reverts::Reverts,
    work::Work,
};
use crate::{Error, Result, git::Entry};

/// How many versions of a file are tried in order of age.
const EARLY_VERSIONS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Goal {
    Held,
    Undone,
}

/// A `file` is an index into the work's changes.
pub struct Fit<'a> {
    pub reader: &'a mut Reader,
    pub history: &'a History,
    index: &'a Index<'a>,
    pub reverts: &'a Reverts,
    pub work: &'a Work,
    paths: HashSet<&'a [u8]>,
    /// The patch with which each file has been tried.
    pub patches: HashMap<(usize, Goal), Patch>,
    /// For a file that the tip added: the one that it deleted and that this is a rename of.
    origins: HashMap<usize, Option<(Entry, Patch)>>,
    /// Why a version could not be read. If set, a search that finds nothing is inconclusive.
    pub doubt: Option<Error>,
    pub met_rename: bool,
}

impl<'a> Fit<'a> {
    pub fn new(
        reader: &'a mut Reader,
        history: &'a History,
        index: &'a Index,
        reverts: &'a Reverts,
        work: &'a Work,
    ) -> Self {
        let paths = work.changes.iter().map(|change| change.path.as_slice()).collect();
        let (patches, origins, doubt, met_rename) = Default::default();
        Self { reader, history, index, reverts, work, paths, patches, origins, doubt, met_rename }
    }

    pub fn versions(&mut self, name: &[u8], after: Rank) -> Result<Versions<'a>> {
        self.index.versions(self.reader, name, after)
    }

    /// What a commit has under a name.
    pub fn entry(&mut self, name: &[u8], rank: Rank) -> Result<Option<Entry>> {
        let tree = self.history.tree(&self.history.id(rank)).ok_or_else(shallow)?;
        self.reader.file(tree, name)
    }

    /// The first version of a file that meets the goal, and the names under which it was sought.
    pub fn first_fit(
        &mut self,
        goal: Goal,
        file: usize,
        name: &[u8],
        after: Rank,
    ) -> Result<(Option<Rank>, Vec<Vec<u8>>)> {
        let mut names = vec![(name.to_vec(), after)];
        let (mut first, mut nth) = (None, 0);
        while let Some((name, after)) = names.get(nth).cloned() {
            nth += 1;
            let versions = self.versions(&name, after)?;
            // Most work lands in one of the first versions. The rest is read newest first, since a
            // pack stores an older version as a delta on a newer one.
            let (early, rest) = versions.split_at(versions.len().min(EARLY_VERSIONS));
            for version in early.iter().chain(rest.iter().rev()) {
                if first.is_some_and(|first| version.rank >= first) {
                    continue;
                }
                if version.entry.is_none()
                    && let Some(new) = self.renamed(version.rank, &name)?
                {
                    match names.iter_mut().find(|(known, _)| *known == new) {
                        Some((_, since)) => *since = (*since).min(version.rank - 1),
                        None => names.push((new, version.rank - 1)),
                    }
                } else if self.meets(goal, file, version.entry) {
                    first = Some(version.rank);
                }
            }
        }
        Ok((first, names.into_iter().map(|(name, _)| name).collect()))
    }

    /// A file that does not meet the goal at a commit, trying `first` first.
    pub fn failing(&mut self, goal: Goal, rank: Rank, first: usize) -> Result<Option<usize>> {
        for file in (first..self.work.changes.len()).chain(0..first) {
            if !self.meets_at(goal, file, rank)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    pub fn meets_at(&mut self, goal: Goal, file: usize, rank: Rank) -> Result<bool> {
        let (_, entry) = self.locate(file, rank)?;
        Ok(self.meets(goal, file, entry))
    }

    /// What a file is called at a commit, after the trunk's renames since the base, and what it is.
    pub fn locate(&mut self, file: usize, rank: Rank) -> Result<(Vec<u8>, Option<Entry>)> {
        let (history, base) = (self.history, self.work.bases[0]);
        let mut path = self.work.changes[file].path.clone();
        let mut since = history.contains_up_to(base);
        let is_between =
            |at| at <= rank && history.contains(rank, at) && !history.contains(base, at);
        loop {
            if let Some(entry) = self.entry(&path, rank)? {
                return Ok((path, Some(entry)));
            }
            let versions = self.versions(&path, since)?;
            let deleted = versions.iter().rfind(|it| it.entry.is_none() && is_between(it.rank));
            let Some(deleted) = deleted else { return Ok((path, None)) };
            let Some(new) = self.renamed(deleted.rank, &path)? else { return Ok((path, None)) };
            (path, since) = (new, deleted.rank);
        }
    }

    pub fn meets(&mut self, goal: Goal, file: usize, version: Option<Entry>) -> bool {
        let FileChange { before, after, .. } = self.work.changes[file];
        let patch = self.patches.entry((file, goal)).or_insert_with(|| match goal {
            Goal::Held => Patch::new(before, after),
            Goal::Undone => Patch::new(after, before),
        });
        let met = match (patch.is_in(self.reader, version), goal, before, version) {
            (Ok(false), Goal::Held, None, Some(version)) => self.holds_as_rename(file, version),
            (met, ..) => met,
        };
        met.unwrap_or_else(|cause| {
            self.doubt = Some(cause);
            false
        })
    }

    /// The tip renamed a file that the trunk went on editing under its old name.
    fn holds_as_rename(&mut self, file: usize, version: Entry) -> Result<bool> {
        let FileChange { ref path, after: Some(added), .. } = self.work.changes[file] else {
            return Ok(false);
        };
        if !self.origins.contains_key(&file) {
            let deleted = self.work.changes.iter().filter(|change| change.after.is_none());
            let deleted = deleted.filter_map(|it| Some((it.path.as_slice(), it.before?)));
            let origin = rename::closest(self.reader, (path, added), &Vec::from_iter(deleted))?;
            let origin = origin.map(|(_, old)| (old, Patch::new(Some(old), Some(added))));
            self.origins.insert(file, origin);
        }
        let Some(Some((old, patch))) = self.origins.get_mut(&file) else { return Ok(false) };
        Ok(patch.is_in(self.reader, Some(version))?
            && rename::closest(self.reader, (path, *old), &[(path, version)])?.is_some())
    }

    /// A move to a name that the tip changes too is the tip's own rename, and is not followed.
    fn renamed(&mut self, rank: Rank, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let new = self.index.renamed(self.reader, rank, path, |new| !self.paths.contains(new))?;
        self.met_rename |= new.is_some();
        Ok(new)
    }
}
