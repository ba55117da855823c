//! Work that only a repository in a scratch folder has.

use std::{fs, path::Path};

use coda::git::{Git, Status};

use crate::session::site::Site;

/// The repository whose `.git` is `entry`, or the bare one whose `HEAD` is.
pub fn marked_by(entry: &Path) -> Option<Site> {
    let folder = entry.parent()?;
    if entry.ends_with(".git") {
        return Site::at(folder);
    }
    let is_bare = entry.ends_with("HEAD")
        && !folder.iter().any(|name| name == ".git")
        && ["objects", "refs"].iter().all(|name| folder.join(name).is_dir());
    is_bare.then(|| Site { root: folder.into(), git_dir: folder.into(), common_dir: folder.into() })
}

/// What would go with `folder`, as the end of a sentence that begins with the repository.
pub fn own_work(clone: &Site, folder: &Path) -> Option<&'static str> {
    let mut linked =
        fs::read_dir(clone.common_dir.join("worktrees")).into_iter().flatten().flatten();
    let is_elsewhere = |git_dir: &Path| {
        let link = fs::read_to_string(git_dir.join("gitdir"));
        link.and_then(|link| git_dir.join(link.trim_end()).canonicalize())
            .is_ok_and(|link| !link.starts_with(folder))
    };
    if linked.any(|entry| is_elsewhere(&entry.path())) {
        return Some("has a worktree elsewhere");
    }
    // Looking must leave no daemon in the folder.
    let git = || Git::at(&clone.root).args(["-c", "core.fsmonitor=false"]);
    let any_commit = |revisions: &[&str]| {
        let listed = git().args(["rev-list", "-1", "--ignore-missing"]).args(revisions).arg("--");
        listed.bytes().map(|commit| !commit.is_empty())
    };
    let is_bare = clone.root == clone.git_dir;
    let work = || -> coda::Result<_> {
        Ok(if any_commit(&["HEAD", "--branches", "--not", "--remotes"])? {
            Some("has commits that are not pushed")
        } else if any_commit(&["refs/stash"])? {
            Some("has a stash")
        } else if !is_bare && !Status::read(git())?.changed.is_empty() {
            Some("has uncommitted changes")
        } else {
            None
        })
    };
    work().unwrap_or(Some("cannot be read"))
}
