//! Removes a worktree by moving it, and git's own folder for it, out of the way.
//!
//! `git worktree remove` would destroy ignored files. A move keeps every byte, the index, the lock
//! and any submodule's repository, and none of it becomes a git object.

use std::{collections::BTreeSet, fs, path::PathBuf};

use coda::{
    Context, Error, Result, fault,
    git::{Git, ObjectId, Repo},
};
use serde::{Deserialize, Serialize};

use super::{Act, Place};
use crate::{
    journal, keep,
    local::{Worktree, reflog, worktrees},
    stored::{self, StoredPath},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RemoveWorktree {
    #[serde(with = "stored::path")]
    path: PathBuf,
    /// The name of its folder under `worktrees/` in the common git directory.
    #[serde(with = "stored::path")]
    name: PathBuf,
    branch: Option<String>,
    head: Option<String>,
    /// False where its folder is missing or is something else, and is to be left alone.
    has_files: bool,
    /// These are deleted, not kept.
    caches: Vec<StoredPath>,
    /// A commit that holds its index, its HEAD and all that its reflog and its own refs name.
    pin: Option<String>,
}

impl RemoveWorktree {
    pub fn new(
        worktree: &Worktree,
        has_files: bool,
        caches: impl Iterator<Item = PathBuf>,
    ) -> Self {
        Self {
            path: worktree.path.clone(),
            name: worktree.git_dir.file_name().unwrap_or_default().into(),
            branch: worktree.branch.clone(),
            head: worktree.head.map(|head| head.to_string()),
            has_files,
            caches: caches.map(StoredPath).collect(),
            pin: None,
        }
    }

    /// A worktree inside another has to go first.
    pub(super) fn depth(&self) -> usize {
        self.path.components().count()
    }

    fn git_dir(&self, repo: &Repo) -> PathBuf {
        repo.common_dir.join("worktrees").join(&self.name)
    }
}

fn git_of(git_dir: &std::path::Path) -> Git {
    Git::at(git_dir).env("GIT_DIR", git_dir)
}

impl Act for RemoveWorktree {
    fn prepare(&mut self, Place { repo, .. }: &Place) -> Result<()> {
        if std::env::current_dir().is_ok_and(|here| here.starts_with(&self.path))
            || repo.git_dir == self.git_dir(repo)
        {
            return Err(Error::new("this is running inside it").hint("leave it first"));
        }
        let git_dir = self.git_dir(repo);
        let tree = git_of(&git_dir)
            .arg("write-tree")
            .text()?
            .parse()
            .context("git gave no id for its index")?;
        let mut commits: BTreeSet<ObjectId> = reflog::read(git_of(&git_dir), &["HEAD"])?
            .values()
            .flatten()
            .map(|step| step.id)
            .collect();
        commits.extend(self.head.iter().filter_map(|head| head.parse::<ObjectId>().ok()));
        let own_refs = [
            "for-each-ref",
            "--format=%(objecttype) %(objectname)",
            "refs/worktree",
            "refs/bisect",
            "refs/rewritten",
        ];
        for row in git_of(&git_dir).args(own_refs).text()?.lines() {
            let commit = row.strip_prefix("commit ").and_then(|id| id.parse().ok());
            commits.insert(
                commit.ok_or_else(|| Error::new(format!("a ref of its own holds the {row}")))?,
            );
        }
        self.pin = Some(
            journal::commit(repo, tree, &commits, "The index and reflog of a worktree")?
                .to_string(),
        );
        Ok(())
    }

    fn pins(&self) -> Vec<ObjectId> {
        self.pin.iter().filter_map(|pin| pin.parse().ok()).collect()
    }

    fn perform(&mut self, Place { repo, kept }: &Place) -> Result<()> {
        let git_dir = self.git_dir(repo);
        let head = git_of(&git_dir).args(["rev-parse", "--verify", "HEAD"]).text().ok();
        if head != self.head || self.has_files != worktrees::stands_at(&self.path, &git_dir) {
            return Err(Error::new("it changed since the survey"));
        }
        if self.has_files {
            for StoredPath(cache) in &self.caches {
                keep::delete(&self.path.join(cache))
                    .context(format_args!("cannot delete {}", cache.display()))?;
            }
            keep::put_away(&self.path, &kept.join("files"))?;
            fault::point("worktree moved");
        }
        keep::put_away(&git_dir, &kept.join("git"))?;
        // git removes this folder with its last worktree, and its absence spares the survey a look.
        let _ = fs::remove_dir(repo.common_dir.join("worktrees"));
        Ok(())
    }

    fn reverse(&self, Place { repo, kept }: &Place) -> Result<()> {
        let (files, own) = (kept.join("files"), kept.join("git"));
        if self.has_files {
            keep::bring_back(&files, &self.path)?;
            fault::point("worktree back");
        }
        if !keep::exists(&own) {
            return Ok(());
        }
        let mut git_dir = self.git_dir(repo);
        if keep::exists(&git_dir) {
            // A newer worktree has taken its name.
            while keep::exists(&git_dir) {
                git_dir.as_mut_os_string().push("1");
            }
            if self.has_files {
                let (file, pointer) = (
                    self.path.join(".git"),
                    [b"gitdir: ", git_dir.as_os_str().as_encoded_bytes(), b"\n"].concat(),
                );
                fs::write(&file, pointer).map_err(|cause| Error::write(&file, cause))?;
            }
        }
        // If its branch has moved on, or is checked out elsewhere now, it returns detached at the
        // commit that its files belong to.
        let refs = repo.refs()?;
        if let (Some(branch), Some(head)) = (&self.branch, &self.head)
            && (refs.branch(branch) != head.parse().ok()
                || worktrees::list(repo, &refs)?.iter().any(|other| other.branch == self.branch))
        {
            keep::bring_back(&own, &git_dir)?;
            return git_of(&git_dir)
                .args(["update-ref", "--no-deref", "-m", super::UNDONE, "HEAD", head])
                .run();
        }
        keep::bring_back(&own, &git_dir)
    }
}
