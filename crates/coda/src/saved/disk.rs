//! What stands at a path of a worktree.
//!
//! A file is taken byte for byte, so that it comes back with its own line endings. The exception is a
//! file that git passes through a filter: that may encrypt it, and must not be gone around.

use std::{
    collections::HashMap,
    fs::{self, Metadata},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use gix_validate::path::component;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Context, Result,
    git::{self, ObjectId, Objects, Repo, hex},
};

/// One run of git is given this many paths.
const PATHS_AT_ONCE: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnDisk {
    /// Nothing, or a folder.
    Missing,
    File {
        #[serde(with = "hex")]
        id: ObjectId,
        /// The nine permission bits.
        mode: u32,
        /// The blob is what git's filter made of it.
        filtered: bool,
    },
    Link {
        #[serde(with = "hex")]
        id: ObjectId,
    },
    /// A submodule's folder. What is in it belongs to another repository.
    Submodule,
    /// It was too large, or could not be read.
    Unread,
}

impl OnDisk {
    pub fn blob(&self) -> Option<ObjectId> {
        match self {
            Self::File { id, .. } | Self::Link { id } => Some(*id),
            _ => None,
        }
    }

    /// Whether git would see no difference. Of a file's permissions it sees only one.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { id, mode, .. }, Self::File { id: other, mode: others, .. }) => {
                id == other && mode & 0o100 == others & 0o100
            }
            _ => self == other,
        }
    }
}

/// Whether `path` names something inside a worktree and outside its `.git`, on any file system.
pub(super) fn is_safe_path(path: &Path, is_link: bool) -> bool {
    let rules =
        component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let bytes = path.as_os_str().as_encoded_bytes();
    let mode = is_link.then_some(component::Mode::Symlink);
    !bytes.contains(&0) && bytes.split_str("/").all(|it| component(it.into(), mode, rules).is_ok())
}

/// The file or link at `path`, unless the way to it leads through a link.
pub(super) fn find(top: &Path, path: &Path) -> Option<Metadata> {
    let found = top.join(path).symlink_metadata().ok();
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    found.filter(|it| !it.is_dir() && !folders.any(|folder| top.join(folder).is_symlink()))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blobs {
    Write,
    OnlyHash,
}

/// What is at each of `paths`, in the same order.
pub(super) fn read(repo: &Repo, top: &Path, paths: &[&Path], blobs: Blobs) -> Result<Vec<OnDisk>> {
    let filtered = filtered(repo, top, paths, blobs)?;
    // Some file systems call every file executable.
    let has_modes = repo.config.get("core.filemode") != Some("false");
    let one = |objects: &mut Objects, path: &&Path| {
        let Some(found) = find(top, path) else { return Ok(OnDisk::Missing) };
        let mode = if has_modes { permissions(&found) } else { 0o644 };
        if let Some(&id) = filtered.get(*path) {
            return Ok(OnDisk::File { id, mode, filtered: true });
        }
        let Some(bytes) = contents(&top.join(path), &found) else { return Ok(OnDisk::Unread) };
        let id = match blobs {
            Blobs::Write => objects.write_blob(&bytes)?,
            Blobs::OnlyHash => objects.id_of(&bytes)?,
        };
        let file = OnDisk::File { id, mode, filtered: false };
        Ok(if found.is_symlink() { OnDisk::Link { id } } else { file })
    };
    paths.par_iter().map_with(repo.objects()?, one).collect()
}

/// Opening a pipe would wait for ever.
fn contents(path: &Path, found: &Metadata) -> Option<Vec<u8>> {
    match found.is_symlink() {
        true => Some(fs::read_link(path).ok()?.into_os_string().into_encoded_bytes()),
        false => found.is_file().then(|| fs::read(path).ok())?,
    }
}

fn permissions(#[cfg_attr(not(unix), expect(unused))] found: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found) & 0o777;
    #[cfg(not(unix))]
    0o644
}

/// The blobs that git's filters make of those files that have one. Git LFS is left out: its blob
/// only points to contents that would stay behind.
fn filtered(
    repo: &Repo,
    top: &Path,
    paths: &[&Path],
    blobs: Blobs,
) -> Result<HashMap<PathBuf, ObjectId>> {
    let keys = repo.config.under("filter.");
    let names = keys.filter_map(|key| key.strip_suffix(".clean").or(key.strip_suffix(".process")));
    let names = names.filter(|name| *name != "lfs").map(str::as_bytes).collect_vec();
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let asked = paths.iter().flat_map(|path| git::nul_ended(path));
    let ask = repo.git_in(top).args(["check-attr", "-z", "--stdin", "filter"]);
    let answers = ask.input(asked.collect_vec()).bytes()?;
    let answers = answers.split_str("\0").tuples().filter(|(_, _, name)| names.contains(name));
    let is_file = |path: &PathBuf| find(top, path).is_some_and(|found| found.is_file());
    let files = answers.map(|(path, ..)| git::path(path)).filter(is_file).collect_vec();
    let mut ids = Vec::new();
    for batch in files.chunks(PATHS_AT_ONCE) {
        let git = repo.git_in(top).arg("hash-object").args((blobs == Blobs::Write).then_some("-w"));
        for id in git.arg("--").args(batch).text()?.lines() {
            ids.push(id.parse().context("git gave no id for a file")?);
        }
    }
    Ok(files.into_iter().zip(ids).collect())
}
