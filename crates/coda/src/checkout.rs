//! The worktrees that can be worked in, and the branch that the work in each is on.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::Result;
use crate::git::{self, Git, ObjectId, Refs, Repo};

#[derive(Clone, Debug)]
pub struct Checkout {
    pub path: PathBuf,
    /// Also while a rebase or a bisect has set it aside.
    pub branch: Option<String>,
    pub head: Option<ObjectId>,
    pub is_main: bool,
    pub is_detached: bool,
}

/// Every worktree whose folder can be found.
pub fn list(repo: &Repo, refs: &Refs) -> Result<Vec<Checkout>> {
    Ok(all(repo, refs)?.into_iter().filter(|it| it.is_reachable(repo)).collect())
}

/// Every worktree that git knows. It will check out none of their branches a second time.
pub fn all(repo: &Repo, refs: &Refs) -> Result<Vec<Checkout>> {
    if let (Some(top), Some(branch)) = (&repo.work_dir, &refs.head)
        && !repo.common_dir.join("worktrees").exists()
    {
        let (path, head) = (top.clone(), refs.branch(branch));
        let branch = Some(branch.clone());
        return Ok(vec![Checkout { path, branch, head, is_main: true, is_detached: false }]);
    }
    let listed = repo.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
    let checkouts = listed.split_str("\0\0").enumerate().filter_map(|(nth, rows)| {
        let row = |key: &str| rows.split_str("\0").find_map(|row| row.strip_prefix(key.as_bytes()));
        let listed = row("worktree ").map(git::path).filter(|_| row("bare").is_none())?;
        let path = main_folder(repo).filter(|_| nth == 0).unwrap_or(listed);
        let set_aside = || branch_set_aside(&git_dir(repo, &path).ok()?, refs);
        let branch = row("branch refs/heads/").map(|name| name.to_str_lossy().into_owned());
        let head = row("HEAD ").and_then(|id| ObjectId::from_hex(id).ok());
        Some(Checkout {
            is_detached: branch.is_none(),
            branch: branch.or_else(set_aside),
            head: head.filter(|id| !id.is_null()),
            is_main: nth == 0,
            path,
        })
    });
    Ok(checkouts.collect())
}

impl Checkout {
    /// With a separate git directory, nothing tells a linked worktree where the main one is. git
    /// then lists the git directory in its place.
    fn is_reachable(&self, repo: &Repo) -> bool {
        Some(&self.path) == repo.work_dir.as_ref() || self.path.join(".git").exists()
    }
}

/// git guesses the main worktree's place from its git directory's, which is wrong in a submodule
/// and with a separate git directory.
fn main_folder(repo: &Repo) -> Option<PathBuf> {
    let configured = || repo.common_dir.join(repo.config.get("core.worktree")?).canonicalize().ok();
    repo.work_dir.clone().filter(|_| repo.git_dir == repo.common_dir).or_else(configured)
}

/// The git directory of the worktree at `top`.
pub fn git_dir(repo: &Repo, top: &Path) -> Result<PathBuf> {
    if repo.work_dir.as_deref() == Some(top) {
        return Ok(repo.git_dir.clone());
    }
    let printed = Git::at(top).args(["rev-parse", "--absolute-git-dir"]).bytes()?;
    Ok(git::path(printed.strip_suffix(b"\n").unwrap_or(&printed)))
}

/// The branch that a rebase or a bisect will return to. HEAD is detached meanwhile.
pub fn branch_set_aside(git_dir: &Path, refs: &Refs) -> Option<String> {
    let named = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
    let name = named.iter().find_map(|file| std::fs::read_to_string(git_dir.join(file)).ok())?;
    let name = name.trim().trim_start_matches("refs/heads/");
    refs.branch(name).map(|_| name.to_owned())
}
