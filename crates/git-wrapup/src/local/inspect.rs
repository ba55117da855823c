//! The closer look that a worktree gets before it can be called debris.

use std::path::{Path, PathBuf};

use coda::{
    Result,
    git::{Git, Repo, reflog},
};
use rayon::prelude::*;

use super::{
    facts::{Branch, Contents, GRACE, Local, Tip, Worktree},
    hidden,
    nested::{self, Nested},
    worktrees,
};
use crate::system::{keep, walk};

/// Looks closer at each clean worktree whose work has landed, on whatever proof.
pub fn inspect(repo: &Repo, local: &mut Local) {
    let (branches, now) = (&local.branches, local.now);
    let paths: Vec<PathBuf> = local.worktrees.iter().map(|one| one.path.clone()).collect();
    let linked = local.worktrees.iter_mut().filter(|worktree| !worktree.is_main);
    let finished = linked.filter_map(|worktree| {
        let branch = branches.iter().find(|branch| Some(&branch.name) == worktree.branch.as_ref());
        branch.map(|branch| &branch.tip).or(worktree.detached.as_ref())?.landed_as()?;
        Some((worktree, branch))
    });
    let finished: Vec<_> = finished.collect();
    if finished.is_empty() {
        return;
    }
    finished.into_par_iter().for_each(|(worktree, branch)| {
        if let Err(cause) = look(repo, worktree, branch, &paths, now) {
            worktree.contents = Contents::Unreadable(cause);
        }
    });
}

fn look(
    repo: &Repo,
    worktree: &mut Worktree,
    branch: Option<&Branch>,
    all: &[PathBuf],
    now: i64,
) -> Result<()> {
    if !worktree.files().is_some_and(|files| files.changed.is_empty()) {
        return Ok(());
    }
    if worktree.detached.as_ref().is_some_and(Tip::is_on_line) {
        let log = reflog::read(Git::at(&worktree.path), &["HEAD"])?;
        worktree.unused = !log.values().flatten().any(|step| step.message.starts_with("commit"));
    }
    let unused_since = worktree.unused_since(branch);
    let (top, git_dir) = (&worktree.path, &worktree.git_dir);
    let Contents::Read(files) = &mut worktree.contents else { return Ok(()) };
    if files.suspects.is_none() {
        files.hidden = hidden::edits(top)?;
    }
    files.mount = keep::mount_within(top);
    let stays_anyway = !files.hidden.is_empty()
        || files.mount.is_some()
        || worktree.operation.is_some()
        || worktree.lock.is_some()
        || branch.is_some_and(|branch| !branch.marks.is_empty())
        || unused_since.is_some_and(|since| now - since <= GRACE);
    if stays_anyway {
        return Ok(());
    }

    // Outside the suspects there are only committed files, unless all of it has to be copied.
    let is_far = keep::needs_copy(top, &repo.common_dir);
    let mut roots: Vec<PathBuf> = match files.suspects.as_ref().filter(|_| !is_far) {
        Some(suspects) => suspects.iter().map(|it| top.join(it).components().collect()).collect(),
        None => vec![top.clone()],
    };
    roots.push(git_dir.join("modules"));
    let walk = if is_far || unused_since.is_some() { walk::measure } else { walk::list };
    let tally = walk(&roots, &nested::skipped_in(top, all));
    if unused_since.is_some() {
        worktree.touched = worktree.touched.max(tally.modified);
    }
    files.too_large = Some(tally.bytes).filter(|bytes| is_far && *bytes > keep::MAX_COPIED);
    let own = [top, git_dir].map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.clone()));
    files.inner_work = ref_with_work(top, git_dir)?.or_else(|| Nested::new(&own, &tally).work());
    files.is_searched = true;
    Ok(())
}

fn ref_with_work(top: &Path, git_dir: &Path) -> Result<Option<String>> {
    for (name, id) in worktrees::own_refs(git_dir)? {
        let git = Git::at(top).args(["rev-list", "-1", "--objects", &id]);
        if !git.args(["--not", "--branches", "--remotes", "--tags", "--"]).bytes()?.is_empty() {
            return Ok(Some(format!("its ref {name} holds work that no branch has")));
        }
    }
    Ok(None)
}
