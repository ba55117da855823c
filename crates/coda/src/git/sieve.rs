//! Narrows down where a worktree can differ from HEAD, at a third of the cost of `git status`.
//!
//! It decides nothing. A file is skipped only if all of its metadata matches the index, which is
//! stricter than git. Every other file is a suspect, which git then checks.

use std::{
    fs::{self, DirEntry},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use foldhash::{HashMap, HashMapExt};
use gix_index::{Entry, State, entry::Flags};
use rayon::prelude::*;

use super::{ObjectId, path};

/// git tries every suspect against every file, so a folder with more is a suspect as a whole.
const MAX_SUSPECTS: usize = 32;

/// The files and folders, relative to `top`, outside which the worktree is exactly `tree`.
///
/// `None` unless the index is known to equal `tree` and marks no file in any special way.
pub fn suspects(top: &Path, git_dir: &Path, tree: ObjectId) -> Option<Vec<PathBuf>> {
    let index =
        gix_index::File::at(git_dir.join("index"), tree.kind(), true, Default::default()).ok()?;
    let marks =
        Flags::STAGE_MASK | Flags::ASSUME_VALID | Flags::SKIP_WORKTREE | Flags::INTENT_TO_ADD;
    let is_plain = index.tree().is_some_and(|root| root.num_entries.is_some() && root.id == tree)
        && !index.entries().iter().any(|entry| entry.flags.intersects(marks));
    is_plain
        .then(|| Directory { index: &index, top, prefix: b"", entries: index.entries() }.suspects())
}

#[derive(Clone, Copy)]
struct Directory<'a> {
    index: &'a State,
    top: &'a Path,
    /// Empty, or ending in `/`.
    prefix: &'a [u8],
    entries: &'a [Entry],
}

enum Child<'a> {
    File(&'a Entry),
    Directory(Directory<'a>),
}

impl<'a> Directory<'a> {
    fn suspects(self) -> Vec<PathBuf> {
        let whole = || vec![Path::new(".").join(path(self.prefix))];
        self.sift().ok().filter(|suspects| suspects.len() <= MAX_SUSPECTS).unwrap_or_else(whole)
    }

    fn sift(self) -> std::io::Result<Vec<PathBuf>> {
        let here = path(self.prefix);
        let mut unseen = self.children();
        let (mut suspects, mut folders) = (Vec::new(), Vec::new());
        for found in fs::read_dir(self.top.join(&here))? {
            let found = found?;
            let name = found.file_name();
            match unseen.remove(name.as_encoded_bytes()) {
                Some(Child::File(entry)) if matches_index(&found, entry, self.index) => {}
                Some(Child::Directory(folder)) if found.file_type()?.is_dir() => {
                    folders.push(folder)
                }
                None if name == ".git" && self.prefix.is_empty() => {}
                // A repository of its own in a tracked folder.
                None if name == ".git" => return Ok(vec![here]),
                _ => suspects.push(here.join(name)),
            }
        }
        suspects.extend(unseen.into_keys().map(|name| here.join(path(name))));
        suspects.par_extend(folders.into_par_iter().flat_map_iter(Self::suspects));
        Ok(suspects)
    }

    /// The index is sorted, so the entries of one folder are adjacent.
    fn children(self) -> HashMap<&'a [u8], Child<'a>> {
        let mut children = HashMap::with_capacity(self.entries.len().min(64));
        let mut rest = self.entries;
        while let Some(first) = rest.first() {
            let whole: &[u8] = first.path(self.index);
            let below = &whole[self.prefix.len()..];
            let (name, child, count) = match below.split_once_str("/") {
                None => (below, Child::File(first), 1),
                Some((name, _)) => {
                    let prefix = &whole[..self.prefix.len() + name.len() + 1];
                    let inside = |entry: &&Entry| entry.path(self.index).starts_with(prefix);
                    let entries = &rest[..rest.iter().take_while(inside).count()];
                    (name, Child::Directory(Self { prefix, entries, ..self }), entries.len())
                }
            };
            children.insert(name, child);
            rest = &rest[count..];
        }
        children
    }
}

#[cfg(unix)]
fn matches_index(found: &DirEntry, entry: &Entry, index: &State) -> bool {
    use std::os::unix::fs::MetadataExt;

    use gix_index::entry::{
        Mode, Stat,
        stat::{Options, Time},
    };

    let Ok(now) = found.metadata() else { return false };
    let mode = match now.file_type() {
        kind if kind.is_symlink() => Mode::SYMLINK,
        kind if !kind.is_file() => return false,
        _ if now.mode() & 0o100 == 0 => Mode::FILE,
        _ => Mode::FILE_EXECUTABLE,
    };
    // The index keeps the low 32 bits of each.
    let stat = Stat {
        mtime: Time { secs: now.mtime() as u32, nsecs: now.mtime_nsec() as u32 },
        ctime: Time { secs: now.ctime() as u32, nsecs: now.ctime_nsec() as u32 },
        dev: entry.stat.dev,
        ino: now.ino() as u32,
        uid: now.uid(),
        gid: now.gid(),
        size: now.size() as u32,
    };
    // A file as new as the index may have changed again within the same tick of the clock. Where
    // git has seen that happen, it notes a size of 0.
    let is_racy = stat.is_racy(index.timestamp(), Options { use_nsec: true, ..Options::default() })
        || (stat.size == 0 && !entry.id.is_empty_blob());
    (mode, stat) == (entry.mode, entry.stat) && !is_racy
}

#[cfg(not(unix))]
fn matches_index(_: &DirEntry, _: &Entry, _: &State) -> bool {
    false
}
