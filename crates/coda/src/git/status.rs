//! What a worktree holds that no commit does.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Git, ObjectId, path};
use crate::Result;

/// One uncommitted path, relative to the top of its worktree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Changed {
    pub path: PathBuf,
    pub untracked: bool,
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
            let changed = |fields, untracked| Changed { path: path(after(fields)), untracked };
            match row.first() {
                Some(b'1') => status.changed.push(changed(8, false)),
                Some(b'u') => status.changed.push(changed(10, false)),
                Some(b'?') => status.changed.push(changed(1, true)),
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
