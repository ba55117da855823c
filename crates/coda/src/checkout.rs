//! The worktrees that can be worked in, and the branch that the work in each is on.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::Result;
use crate::git::{self, Git, Refs, Repo};

pub(crate) struct Checkout {
    pub path: PathBuf,
    pub branch: Option<String>,
}

pub(crate) fn list(repo: &Repo, refs: &Refs) -> Result<Vec<Checkout>> {
    let listed = repo.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
    let checkouts = listed.split_str("\0\0").filter_map(|rows| {
        let row = |key: &str| rows.split_str("\0").find_map(|row| row.strip_prefix(key.as_bytes()));
        let path = row("worktree ").map(git::path).filter(|path| path.is_dir())?;
        let set_aside = || {
            let git_dir = Git::at(&path).args(["rev-parse", "--absolute-git-dir"]).text().ok()?;
            branch_set_aside(Path::new(&git_dir), refs)
        };
        let branch = row("branch refs/heads/").map(|name| name.to_str_lossy().into_owned());
        Some(Checkout { branch: branch.or_else(set_aside), path })
    });
    Ok(checkouts.collect())
}

/// The branch that a rebase or a bisect will return to. HEAD is detached meanwhile.
pub fn branch_set_aside(git_dir: &Path, refs: &Refs) -> Option<String> {
    let named = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let name = named.iter().find_map(|file| std::fs::read_to_string(git_dir.join(file)).ok())?;
    let name = name.trim().trim_start_matches("refs/heads/");
    refs.branch(name).map(|_| name.to_owned())
}
