//! Finds the repository that holds a path from its files alone. The hook that follows every tool
//! call has no time to run git.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::git::{Git, Repo};
use serde::{Deserialize, Serialize};

/// One worktree of a repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

/// Where a session was working.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub common_dir: PathBuf,
    pub worktree: PathBuf,
    pub branch: Option<String>,
    pub tip: Option<String>,
}

impl From<&Repo> for Checkout {
    fn from(repo: &Repo) -> Self {
        let Repo { git_dir, common_dir, .. } = repo;
        Self { root: repo.root().into(), git_dir: git_dir.into(), common_dir: common_dir.into() }
    }
}

impl Checkout {
    /// The worktree that holds `path`, which must be canonical.
    pub fn holding(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The worktree whose top is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let follow = |from: &Path, to: &str| from.join(to.trim_end()).canonicalize().ok();
        let git_dir = match fs::metadata(&dot_git).ok()?.is_dir() {
            true => dot_git.canonicalize().ok()?,
            false => follow(root, fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir: ")?)?,
        };
        let common_dir = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => follow(&git_dir, &relative)?,
            Err(_) => git_dir.clone(),
        };
        git_dir.join("HEAD").exists().then(|| Self { root: root.to_owned(), git_dir, common_dir })
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir.as_os_str() != self.common_dir.as_os_str()
    }

    /// Whether git tracks `path`, or anything in it.
    pub fn tracks(&self, path: &Path) -> coda::Result<bool> {
        let git = Git::at(&self.root).args(["-c", "core.fsmonitor=false", "--literal-pathspecs"]);
        Ok(!git.args(["ls-files", "--"]).arg(path).bytes()?.is_empty())
    }

    /// The repository's main worktree, which outlasts the linked ones.
    pub fn main_folder(&self) -> &Path {
        match self.common_dir.parent() {
            _ if !self.is_linked() => &self.root,
            Some(top) if self.common_dir.ends_with(".git") => top,
            _ => &self.common_dir,
        }
    }

    /// The branch that is checked out. With reftable the files name none.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        Some(head.trim_end().strip_prefix("ref: refs/heads/")?.to_owned())
            .filter(|it| it != ".invalid")
    }

    /// A packed ref has no file to give the tip.
    pub fn position(&self) -> Position {
        let branch = self.branch();
        let file = branch.as_ref().map(|name| self.common_dir.join("refs/heads").join(name));
        let tip = file.and_then(|file| Some(fs::read_to_string(file).ok()?.trim_end().to_owned()));
        Position { common_dir: self.common_dir.clone(), worktree: self.root.clone(), branch, tip }
    }
}

/// `path` without `.` and `..`. It need not exist, and no link is followed.
pub fn normalized(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved
}

/// `path` with its links followed, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved =
        |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    normalized(&path.ancestors().find_map(resolved).unwrap_or(path.to_owned()))
}
