//! What a worktree holds that no commit does.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Git, ObjectId, hex, path};
use crate::Result;

/// One uncommitted path, relative to the top of its worktree. A path that was taken out of the index
/// and is still on disk is listed twice.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Changed {
    pub path: PathBuf,
    pub untracked: bool,
    /// Several in a conflict.
    pub index: Vec<Staged>,
    /// The index differs from HEAD.
    pub is_staged: bool,
    /// The file differs from the index.
    pub is_edited: bool,
    /// It is marked with `git add -N`. git does not say so of a new file that has since been deleted.
    pub is_intended: bool,
}

/// An entry of the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staged {
    /// 0, or in a conflict 1 for the base, 2 for ours and 3 for theirs.
    pub stage: u8,
    pub mode: u16,
    #[serde(with = "hex")]
    pub id: ObjectId,
}

impl Staged {
    pub const SUBMODULE: u16 = 0o160_000;
    pub const LINK: u16 = 0o120_000;
    pub const EXECUTABLE: u16 = 0o100_755;
    pub const FILE: u16 = 0o100_644;
}

impl Changed {
    /// A row of `git status --porcelain=v2` about a tracked path. `stages` says in which fields each
    /// stage's mode and id are.
    fn tracked(row: &[u8], fields: usize, stages: &[(u8, usize, usize)]) -> Option<Self> {
        let fields: Vec<&[u8]> = row.splitn_str(fields + 1, " ").collect();
        let staged = |&(stage, mode, id): &(u8, usize, usize)| {
            let mode = u16::from_str_radix(fields.get(mode)?.to_str().ok()?, 8).ok()?;
            let id = ObjectId::from_hex(fields.get(id)?).ok()?;
            (mode != 0).then_some(Staged { stage, mode, id })
        };
        let &[index, file] = *fields.get(1)? else { return None };
        Some(Self {
            path: path(fields.last()?),
            untracked: false,
            index: stages.iter().filter_map(staged).collect(),
            is_staged: index != b'.',
            is_edited: file != b'.',
            is_intended: row[0] == b'1' && (file == b'A' || (index, file) == (b'D', b'D')),
        })
    }
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Status {
    /// `None` before the first commit.
    pub head: Option<ObjectId>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    pub changed: Vec<Changed>,
    /// Ignored files and folders; a folder that is ignored as a whole is one entry.
    pub ignored: Vec<PathBuf>,
}

impl Status {
    /// The status of the worktree in which `git` runs. The flags overrule every setting that would
    /// hide work.
    pub fn read(git: Git) -> Result<Self> {
        Self::within(git, &[])
    }

    /// As [`Self::read`], for these files and folders alone, if any are given.
    pub fn within(git: Git, paths: &[PathBuf]) -> Result<Self> {
        let listed = git
            .args(["--literal-pathspecs", "status", "--porcelain=v2", "-z", "--branch"])
            .args(["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"])
            .args(["--no-ahead-behind", "--no-renames", "--"])
            .args(paths)
            .bytes()?;
        let mut status = Self::default();
        for row in listed.split_str("\0") {
            let after = |fields: usize| row.splitn_str(fields + 1, " ").last().unwrap_or_default();
            let untracked =
                || Changed { path: path(after(1)), untracked: true, ..Changed::default() };
            let conflict = [(1, 3, 7), (2, 4, 8), (3, 5, 9)];
            match row.first() {
                Some(b'1') => status.changed.extend(Changed::tracked(row, 8, &[(0, 4, 7)])),
                Some(b'u') => status.changed.extend(Changed::tracked(row, 10, &conflict)),
                Some(b'?') => status.changed.push(untracked()),
                Some(b'!') => status.ignored.push(path(after(1)).components().collect()),
                _ if row.starts_with(b"# branch.oid ") => {
                    status.head = ObjectId::from_hex(after(2)).ok()
                }
                _ if row.starts_with(b"# branch.head ") && after(2) != b"(detached)" => {
                    status.branch = Some(after(2).to_str_lossy().into_owned());
                }
                _ => {}
            }
        }
        Ok(status)
    }
}

/// The git command, such as "rebase", that is under way in the worktree with this git directory.
pub fn operation(git_dir: &Path) -> Option<&'static str> {
    let markers = [
        ("rebase-apply/applying", "am"),
        ("rebase-apply", "rebase"),
        ("rebase-merge", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("REVERT_HEAD", "revert"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("sequencer", "cherry-pick"),
        ("BISECT_LOG", "bisect"),
    ];
    markers.into_iter().find(|(marker, _)| git_dir.join(marker).exists()).map(|(_, name)| name)
}
