//! Removes a worktree by moving it, and git's own folder for it, out of the way.
//!
//! `git worktree remove` would destroy ignored files. A move keeps every byte, the index, the lock
//! and any submodule's repository, and none of it becomes a git object.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use coda::{
    Error, Result, fault, file,
    git::{Git, ObjectId, Repo, reflog},
};

use super::act::{Act, StepContext};
use crate::{
    local::{nested, worktrees},
    model::action::RemoveWorktree,
    system::{keep, transaction, walk},
};

impl RemoveWorktree {
    fn git_dir(&self, repo: &Repo) -> PathBuf {
        repo.common_dir.join("worktrees").join(&self.name)
    }

    /// git's folder goes first. Left behind by a crash, `git worktree prune` would delete it, with the
    /// index and every submodule's repository.
    fn put_away(&self, git_dir: &Path, kept: &Path) -> Result<()> {
        keep::put_away(git_dir, &kept.join("git"))?;
        fault::point("worktree forgotten");
        if self.has_files { keep::put_away(&self.path, &kept.join("files")) } else { Ok(()) }
    }

    /// Points the worktree and its submodules at `git_dir`, which may have had to take another name.
    fn reconnect(&self, git_dir: &Path) -> Result<()> {
        let (own, worktrees) = (self.path.join(".git"), git_dir.parent().unwrap_or(git_dir));
        if worktrees::pointer(&own).is_none_or(|target| target == git_dir) {
            return Ok(());
        }
        let point = |file: &Path, target: &Path| {
            let pointer = [b"gitdir: ", target.as_os_str().as_encoded_bytes(), b"\n"].concat();
            file::replace(file, &pointer)
        };
        let markers = walk::list(std::slice::from_ref(&self.path), &[]).markers;
        for file in markers.iter().filter(|marker| marker.ends_with(".git")) {
            // A submodule's repository is in `worktrees/NAME/modules`.
            let Some(target) = worktrees::pointer(file) else { continue };
            let below: PathBuf =
                target.strip_prefix(worktrees).into_iter().flatten().skip(1).collect();
            if below.starts_with("modules") {
                point(file, &git_dir.join(below))?;
            }
        }
        // Last, so that an undo which is cut short does all of this again.
        point(&own, git_dir)
    }
}

impl Act for RemoveWorktree {
    fn prepare(&mut self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        let git_dir = self.git_dir(repo);
        let is_inside = std::env::current_dir().is_ok_and(|here| here.starts_with(&self.path));
        if is_inside || repo.git_dir == git_dir {
            return Err(Error::new("this is running inside it").hint("leave it first"));
        }
        if self.has_files && !self.is_searched {
            let linked = worktrees::list(repo, &repo.refs()?)?.into_iter().map(|other| other.path);
            let skipped = nested::skipped_in(&self.path, &linked.collect::<Vec<_>>());
            nested::check_movable(&[self.path.clone(), git_dir.clone()], &skipped)?;
        }
        let tree = transaction::write_tree(repo, Git::in_git_dir(&git_dir))?;
        let moves = reflog::read(Git::in_git_dir(&git_dir), &["HEAD"])?.into_values().flatten();
        let mut commits: BTreeSet<ObjectId> = moves.map(|step| step.id).collect();
        commits.extend(self.head.iter().filter_map(|head| head.parse::<ObjectId>().ok()));
        for (name, id) in worktrees::own_refs(&git_dir)? {
            let is_commit =
                Git::in_git_dir(&git_dir).args(["cat-file", "-t", &id]).text()? == "commit";
            let commit = id.parse().ok().filter(|_| is_commit);
            let refusal = || Error::new(format!("its ref {name} names no commit"));
            commits.insert(commit.ok_or_else(refusal)?);
        }
        let pin =
            repo.objects()?.write_holder(tree, &commits, "The index and reflog of a worktree")?;
        self.pin = Some(pin.to_string());
        Ok(())
    }

    fn pins(&self) -> Vec<ObjectId> {
        self.pin.iter().filter_map(|pin| pin.parse().ok()).collect()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let StepContext { repo, kept } = context;
        let git_dir = self.git_dir(repo);
        let head = Git::in_git_dir(&git_dir).args(["rev-parse", "--verify", "HEAD"]).text().ok();
        if head != self.head || self.has_files != worktrees::stands_at(&self.path, &git_dir) {
            return Err(Error::new("it changed since the survey"));
        }
        if self.for_good {
            keep::delete_whole(&[&self.path, &git_dir])?;
        } else if let Err(cause) = self.put_away(&git_dir, kept) {
            // Whatever cannot be put back now stays kept, for undo.
            let _ = self.reverse(context).map(|()| keep::delete(kept));
            return Err(cause);
        }
        // git removes this folder with its last worktree, and its absence spares the survey a look.
        let _ = fs::remove_dir(repo.common_dir.join("worktrees"));
        Ok(())
    }

    fn reverse(&self, StepContext { repo, kept }: &StepContext) -> Result<()> {
        let (files, own) = (kept.join("files"), kept.join("git"));
        let refs = repo.refs()?;
        let others = worktrees::list(repo, &refs)?;
        // git would take one of two entries for the same folder for a duplicate, and prune it.
        if keep::exists(&own) && others.iter().any(|other| other.path == self.path) {
            return Err(Error::new(format!("git now has another worktree at {}", self.path.display()))
                .hint("use `git worktree move` on it, or `git worktree remove` if its folder is gone; then undo again"));
        }
        if self.has_files {
            keep::bring_back(&files, &self.path)?;
            fault::point("worktree back");
        }
        if !keep::exists(&own) {
            return Ok(());
        }
        let mut git_dir = self.git_dir(repo);
        // A newer worktree may have taken its name.
        while keep::exists(&git_dir) {
            git_dir.as_mut_os_string().push("1");
        }
        if self.has_files {
            self.reconnect(&git_dir)?;
            fault::point("worktree reconnected");
        }
        keep::bring_back(&own, &git_dir)?;
        // If its branch has moved on, or is checked out elsewhere now, it returns detached at the
        // commit that its files belong to.
        if let (Some(branch), Some(head)) = (&self.branch, &self.head)
            && (refs.branch(branch) != head.parse().ok()
                || others.iter().any(|other| other.branch == self.branch))
        {
            let git =
                Git::in_git_dir(&git_dir).args(["update-ref", "--no-deref", "-m", reflog::UNDONE]);
            transaction::run(repo, git.args(["HEAD", head]), "")?;
        }
        Ok(())
    }
}
