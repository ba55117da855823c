//! Sets saved changes beside what a checkout has at the same paths now.

use std::{collections::HashMap, path::Path};

use super::{
    disk::{self, Blobs, OnDisk},
    snapshot::{Change, MAX_BYTES},
};
use crate::{
    Result,
    git::{Changed, Repo, Staged, Status, Trees},
};

/// One saved change, and the checkout's state at its path.
pub struct Compared<'a> {
    pub change: &'a Change,
    pub now: OnDisk,
    /// The index is as it was saved.
    pub has_index: bool,
    pub has_file: bool,
    /// The index is as in HEAD, so that setting it loses nothing.
    pub index_is_clean: bool,
    index_is_empty: bool,
    /// The file is as in the index, so that replacing it loses nothing.
    pub file_is_clean: bool,
}

impl Compared<'_> {
    /// Whether the change can be put in place without overwriting anything.
    pub fn fits(&self) -> bool {
        (self.has_index || self.index_is_clean) && (self.has_file || self.file_is_clean)
    }

    /// Whether the index lacks only the mark of `git add -N`, which takes a step of its own.
    pub fn is_half_marked(&self) -> bool {
        self.change.intended && self.index_is_empty
    }
}

/// `status` is that of the checkout at `top`.
pub fn compare<'a>(
    repo: &Repo,
    top: &Path,
    status: &Status,
    changes: &'a [Change],
) -> Result<Vec<Compared<'a>>> {
    let objects = repo.objects()?;
    let mut head = Trees::of(&objects, status.head)?;
    let rows = |untracked| status.changed.iter().filter(move |row| row.untracked == untracked);
    let [tracked, untracked]: [HashMap<&Path, &Changed>; 2] =
        [false, true].map(|kind| rows(kind).map(|row| (&*row.path, row)).collect());
    let is_small = |path: &&Path| disk::find(top, path).is_none_or(|it| it.len() <= MAX_BYTES);
    let wanted = changes.iter().filter(|change| change.file != OnDisk::Unread);
    let paths: Vec<&Path> = wanted.map(|change| &*change.path).filter(is_small).collect();
    let found = disk::read(repo, top, &paths, Blobs::OnlyHash)?;
    let found: HashMap<&Path, OnDisk> = paths.into_iter().zip(found).collect();
    let one = |change: &'a Change| {
        let (path, committed) = (&*change.path, head.file(&change.path)?);
        let row = tracked.get(path);
        let (index, intended) = match row {
            Some(row) => index_of(row, committed),
            None => (Vec::from_iter(committed), false),
        };
        let now = found.get(path).copied().unwrap_or(OnDisk::Unread);
        let is_unlisted = index.is_empty() && !intended && !untracked.contains_key(path);
        Ok(Compared {
            change,
            now,
            has_file: match change.file {
                OnDisk::Unread => true,
                OnDisk::Submodule => top.join(path).is_dir(),
                // An ignored file may stand there.
                OnDisk::Missing if is_unlisted => true,
                saved => saved.is_same(&now),
            },
            index_is_clean: !intended && row.is_none_or(|row| !row.is_staged),
            file_is_clean: match index.is_empty() && !intended {
                true => now == OnDisk::Missing,
                false => row.is_none_or(|row| !row.is_edited),
            },
            index_is_empty: index.is_empty(),
            has_index: (&index, intended) == (&change.index, change.intended),
        })
    };
    changes.iter().map(one).collect()
}

/// What the index has at a row's path, and whether that is marked with `git add -N`.
pub(super) fn index_of(row: &Changed, committed: Option<Staged>) -> (Vec<Staged>, bool) {
    // Only such a mark makes a path that HEAD lacks look unstaged.
    let intended = row.is_intended || (!row.is_staged && committed.is_none());
    (if intended { Vec::new() } else { row.index.clone() }, intended)
}
