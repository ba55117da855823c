//! Repositories inside a worktree or a scratch folder, and the work that only they have.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use coda::{
    Error, Result,
    git::{
        Git, ObjectId, Status, reflog, {self},
    },
};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::hidden;
use crate::system::{
    checkout::Checkout,
    walk::{self, Tally},
};

/// Refs that hold no work of anybody's here, or that are judged by themselves.
const NOT_BRANCHES: [&str; 3] = ["refs/tags/*", "refs/prefetch/*", "refs/stash"];

/// The repositories that a walk found in some folders, which go or stay together.
pub struct Nested<'a> {
    folders: &'a [PathBuf],
    tally: &'a Tally,
    repositories: Vec<Checkout>,
}

impl<'a> Nested<'a> {
    pub fn new(folders: &'a [PathBuf], tally: &'a Tally) -> Self {
        let named = |name: &'a str| {
            let markers = tally.markers.iter().filter(move |marker| marker.ends_with(name));
            markers.filter_map(|marker| marker.parent())
        };
        let mut repositories: Vec<Checkout> = named(".git").filter_map(Checkout::at).collect();
        let known: HashSet<PathBuf> = repositories.iter().map(|it| it.common_dir.clone()).collect();
        // A bare repository, or that of a submodule which is not checked out.
        for folder in
            named("HEAD").filter(|folder| !known.contains(*folder) && is_repository(folder))
        {
            let (root, git_dir) = (folder.to_owned(), folder.to_owned());
            repositories.push(Checkout { root, git_dir, common_dir: folder.to_owned() });
        }
        Self { folders, tally, repositories }
    }

    /// A worktree whose repository is elsewhere. Once it is moved, that repository would prune it.
    pub fn foreign_worktree(&self) -> Option<&Path> {
        let foreign =
            self.repositories.iter().find(|checkout| !self.is_inside(&checkout.common_dir));
        foreign.map(|checkout| checkout.root.as_path())
    }

    /// Why the folders may hold the only copy of some work.
    pub fn work(&self) -> Option<String> {
        let in_repository = |checkout: &Checkout| {
            let work = self.work_in(checkout).unwrap_or(Some("cannot be read"))?;
            Some(format!("the repository {} {work}", checkout.root.display()))
        };
        let orphan = || self.tally.markers.iter().find(|marker| points_nowhere(marker))?.parent();
        (self.foreign_worktree().map(|path| format!("it holds the worktree {}", path.display())))
            .or_else(|| self.repositories.par_iter().find_map_first(in_repository))
            .or_else(|| Some(format!("the repository of {} is missing", orphan()?.display())))
            .or_else(|| {
                Some(format!("{} cannot be read", self.tally.unreadable.as_ref()?.display()))
            })
    }

    fn is_inside(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// The end of a sentence that begins with the repository.
    fn work_in(&self, checkout: &Checkout) -> Result<Option<&'static str>> {
        let mut linked =
            fs::read_dir(checkout.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let is_elsewhere = |git_dir: &Path| {
            let link = fs::read_to_string(git_dir.join("gitdir"));
            link.and_then(|link| git_dir.join(link.trim_end()).canonicalize())
                .is_ok_and(|link| !self.is_inside(&link))
        };
        if linked.any(|entry| is_elsewhere(&entry.path())) {
            return Ok(Some("has a worktree elsewhere"));
        }
        // One run of git settles the usual case, in which a remote has everything.
        if !unpushed(checkout, &["-1", "--all"])?.is_empty() {
            if has_own_commits(checkout)? {
                return Ok(Some("has commits that are not pushed"));
            }
            if !unpushed(checkout, &["-1", "refs/stash"])?.is_empty() {
                return Ok(Some("has a stash"));
            }
        }
        let has_changes = checkout.root != checkout.git_dir
            && (git::operation(&checkout.git_dir).is_some()
                || !Status::read(git_in(checkout))?.changed.is_empty()
                || !hidden::edits(&checkout.root)?.is_empty());
        Ok(has_changes.then_some("has uncommitted changes"))
    }
}

/// What a search of the worktree at `top` leaves out: its own `.git`, and those of its repository's
/// `worktrees` that are inside it, which are items of their own.
pub fn skipped_in(top: &Path, worktrees: &[PathBuf]) -> Vec<PathBuf> {
    let inside = worktrees.iter().filter(|other| *other != top && other.starts_with(top));
    inside.cloned().chain([top.join(".git")]).collect()
}

/// Fails if moving `folders` would take another repository's worktree along.
pub fn check_movable(folders: &[PathBuf], skipped: &[PathBuf]) -> Result<()> {
    match Nested::new(folders, &walk::list(folders, skipped)).foreign_worktree() {
        Some(path) => {
            Err(Error::new(format!("{} is a worktree of another repository", path.display()))
                .hint("move it out first, with `git worktree move` in that repository"))
        }
        None => Ok(()),
    }
}

/// One that git tracks, such as a test's fixture, is only files.
fn is_repository(folder: &Path) -> bool {
    let is_tracked = |around: Checkout| around.tracks(&folder.join("HEAD")).unwrap_or(false);
    ["objects", "refs"].iter().all(|name| folder.join(name).is_dir())
        && !Checkout::holding(folder).is_some_and(is_tracked)
}

fn points_nowhere(marker: &Path) -> bool {
    marker.ends_with(".git")
        && marker.is_file()
        && fs::read(marker).is_ok_and(|pointer| pointer.starts_with(b"gitdir: "))
        && marker.parent().and_then(Checkout::at).is_none()
}

/// Looking must leave no daemon in the folder.
fn git_in(checkout: &Checkout) -> Git {
    let git = Git::at(&checkout.root).args(["-c", "core.fsmonitor=false"]);
    match checkout.root == checkout.git_dir {
        // A submodule's settings may name a folder that is gone, at which git would give up.
        true => git.env("GIT_DIR", &checkout.git_dir).env("GIT_WORK_TREE", &checkout.git_dir),
        false => git,
    }
}

/// The commits of `revisions` that no remote-tracking branch has.
fn unpushed(checkout: &Checkout, revisions: &[&str]) -> Result<HashSet<ObjectId>> {
    let git = git_in(checkout).args(["rev-list", "--ignore-missing"]).args(revisions);
    let listed = git.args(["--not", "--remotes", "--"]).text()?;
    Ok(listed.lines().filter_map(|id| id.parse().ok()).collect())
}

/// Whether any of the commits that no remote-tracking branch has was not fetched. Package managers
/// and submodules check out tags and single commits, and a remote may have rewritten its history.
fn has_own_commits(checkout: &Checkout) -> Result<bool> {
    let log = reflog::read(git_in(checkout), &["HEAD"])?.into_values().next().unwrap_or_default();
    let has_remote = !git_in(checkout).arg("remote").text()?.is_empty();
    let cloned = log.last().filter(|first| has_remote && first.message.starts_with("clone"));
    let cloned = cloned.map(|first| format!("^{}", first.id));
    let own = |revisions: &[&str]| {
        unpushed(
            checkout,
            &cloned.as_deref().into_iter().chain(revisions.iter().copied()).collect::<Vec<_>>(),
        )
    };
    let excluded = NOT_BRANCHES.map(|pattern| format!("--exclude={pattern}"));
    let branches = [&excluded.each_ref().map(String::as_str)[..], &["-1", "--glob=refs/*"]];
    if !own(&branches.concat())?.is_empty() {
        return Ok(true);
    }

    let loose = own(&["HEAD", "--tags"])?;
    let was_made_here = log.iter().any(|step| {
        let is_a_visit =
            ["clone", "checkout", "reset"].iter().any(|it| step.message.starts_with(it));
        !is_a_visit && loose.contains(&step.id)
    });
    let fetched = fs::read_to_string(checkout.git_dir.join("FETCH_HEAD")).unwrap_or_default();
    // A clone's tags are packed, so one that has a file was added later.
    let tags = WalkDir::new(checkout.common_dir.join("refs/tags")).into_iter().flatten();
    let tags: Vec<String> = tags.filter_map(|tag| fs::read_to_string(tag.path()).ok()).collect();
    let mut unfetched: Vec<&str> = tags.iter().map(|id| id.trim()).collect();
    // A submodule's HEAD is whatever commit its parent names.
    let is_submodule = !log.is_empty()
        && !checkout.is_linked()
        && !checkout.git_dir.ends_with(".git")
        && checkout.git_dir.iter().any(|part| part == "modules");
    let head = own(&["-1", "HEAD", "--not", "--tags", "--not"])?;
    let head: Vec<String> =
        head.iter().filter(|_| !is_submodule).map(ObjectId::to_string).collect();
    unfetched.extend(head.iter().map(String::as_str));
    unfetched.retain(|id| !fetched.contains(id));
    Ok(was_made_here || (!unfetched.is_empty() && !own(&unfetched)?.is_empty()))
}
