//! Lists the worktrees, and reads what each holds.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use coda::{
    Result,
    checkout::branch_set_aside,
    git::{
        Git, ObjectId, Refs, Repo, Status, {self},
    },
};

use super::facts::{Contents, Files, Worktree};
use crate::{
    agents,
    system::{
        checkout::normalized,
        keep,
        process::{Table, callers},
        walk,
    },
};

/// How many changed files, and how many ignored ones, are asked when they were last written.
const MAX_DATED: usize = 200;

/// Every worktree but a bare repository's, with nothing read from inside it yet.
pub fn list(repo: &Repo, refs: &Refs) -> Result<Vec<Worktree>> {
    if let (Some(top), Some(branch)) = (&repo.work_dir, &refs.head)
        && !repo.common_dir.join("worktrees").exists()
    {
        let only = blank(repo, top.clone(), repo.git_dir.clone());
        return Ok(vec![Worktree {
            branch: Some(branch.clone()),
            head: refs.branch(branch),
            ..only
        }]);
    }
    let git_dirs = linked_git_dirs(repo);
    let listed = repo.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
    let mut worktrees = Vec::new();
    for (nth, block) in listed.split_str("\0\0").enumerate() {
        let field =
            |name: &str| block.split_str("\0").find_map(|row| row.strip_prefix(name.as_bytes()));
        let text = |name| field(name).map(|value| value.trim().to_str_lossy().into_owned());
        let Some(path) = field("worktree ").map(git::path).filter(|_| field("bare").is_none())
        else {
            continue;
        };
        let mut worktree = match (nth, &repo.work_dir) {
            // git guesses the main worktree's place from its git directory's, which may be elsewhere.
            (0, Some(top)) if repo.git_dir == repo.common_dir => {
                blank(repo, top.clone(), repo.common_dir.clone())
            }
            (0, _) => blank(repo, path, repo.common_dir.clone()),
            _ => match git_dirs.get(&path) {
                Some(git_dir) => blank(repo, path, git_dir.clone()),
                None => continue,
            },
        };
        worktree.head =
            text("HEAD ").and_then(|id| id.parse().ok()).filter(|id: &ObjectId| !id.is_null());
        worktree.branch =
            text("branch refs/heads/").or_else(|| branch_set_aside(&worktree.git_dir, refs));
        worktree.lock = text("locked").filter(|reason| !is_callers_lock(reason));
        respell(&mut worktree, repo, refs);
        worktrees.push(worktree);
    }
    Ok(worktrees)
}

/// An agent locks the worktree that it works in, and that must not stop its own wrap-up.
fn is_callers_lock(reason: &str) -> bool {
    // The first process is everybody's ancestor, and nobody's agent.
    let pids = agents::ALL.iter().filter_map(|agent| (agent.locking_pid)(reason));
    pids.filter(|pid| *pid != 1).any(|pid| callers(&Table::of([std::process::id()])).contains(&pid))
}

/// A file system that ignores case lets `git checkout Fix/a` check out the branch `fix/a`.
fn respell(worktree: &mut Worktree, repo: &Repo, refs: &Refs) {
    let ignores_case = worktree.head.is_some() || repo.config.is_true("core.ignorecase");
    let unknown =
        worktree.branch.as_ref().filter(|name| ignores_case && refs.branch(name).is_none());
    let Some(typed) = unknown.map(|name| name.to_lowercase()) else { return };
    if let Some((name, tip)) = refs.branches().find(|(name, _)| name.to_lowercase() == typed) {
        (worktree.branch, worktree.head) = (Some(name.to_owned()), Some(tip));
    }
}

fn blank(repo: &Repo, path: PathBuf, git_dir: PathBuf) -> Worktree {
    let stack = fs::read_to_string(git_dir.join("rebase-merge/update-refs")).unwrap_or_default();
    Worktree {
        stack: stack
            .lines()
            .filter_map(|line| line.strip_prefix("refs/heads/"))
            .map(str::to_owned)
            .collect(),
        is_main: git_dir == repo.common_dir,
        is_current: git_dir == repo.git_dir,
        operation: git::operation(&git_dir),
        path,
        git_dir,
        branch: None,
        head: None,
        detached: None,
        unused: false,
        lock: None,
        touched: 0,
        contents: Contents::Missing,
    }
}

/// Where a file of git's own, such as `.git` or `gitdir`, points. The path may be relative.
pub fn pointer(file: &Path) -> Option<PathBuf> {
    let bytes = fs::read(file).ok()?;
    let target = git::path(
        bytes.strip_prefix(b"gitdir: ").unwrap_or(&bytes).trim_end_with(|c| c == '\n' || c == '\r'),
    );
    Some(normalized(&file.parent()?.join(target)))
}

/// Each linked worktree's git directory, by the worktree's path.
fn linked_git_dirs(repo: &Repo) -> HashMap<PathBuf, PathBuf> {
    let git_dirs = fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
    git_dirs
        .filter_map(|dir| {
            Some((pointer(&dir.path().join("gitdir"))?.parent()?.to_owned(), dir.path()))
        })
        .collect()
}

/// Whether what stands at `path` is the worktree of `git_dir`, and no link to it.
pub fn stands_at(path: &Path, git_dir: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    !path.is_symlink()
        && pointer(&path.join(".git"))
            .is_some_and(|target| real(&target).is_some_and(|target| Some(target) == real(git_dir)))
}

/// What a worktree holds, and when it was last touched. `tree` is its HEAD's.
pub fn read(
    repo: &Repo,
    worktree: &Worktree,
    tree: Option<ObjectId>,
    all: &[Worktree],
) -> (Contents, i64) {
    let (path, git_dir) = (&worktree.path, &worktree.git_dir);
    let contents = if !keep::exists(path) {
        Contents::Missing
    } else if !worktree.is_main && !stands_at(path, git_dir) {
        Contents::Replaced
    } else {
        files(repo, worktree, tree, all).map_or_else(Contents::Unreadable, Contents::Read)
    };
    let mut dated =
        vec![path.clone(), git_dir.join("index"), git_dir.join("HEAD"), git_dir.join("logs/HEAD")];
    if let Contents::Read(files) = &contents {
        dated.extend(files.changed.iter().take(MAX_DATED).map(|changed| path.join(&changed.path)));
        let ignored = files.ignored.iter().filter(|_| !worktree.is_main);
        dated.extend(ignored.take(MAX_DATED).map(|ignored| path.join(ignored)));
    }
    let found = dated.iter().filter_map(|path| path.symlink_metadata().ok());
    (contents, found.map(|file| walk::modified(&file)).max().unwrap_or(0))
}

fn files(
    repo: &Repo,
    worktree: &Worktree,
    tree: Option<ObjectId>,
    all: &[Worktree],
) -> Result<Files> {
    let top = &worktree.path;
    // With a file system monitor git need not look at every file, and is the faster.
    let is_monitored = repo.config.get("core.fsmonitor").is_some_and(|value| value != "false");
    let suspects =
        tree.filter(|_| !is_monitored).and_then(|tree| git::suspects(top, &worktree.git_dir, tree));
    let git =
        if worktree.is_current && repo.work_dir.is_some() { repo.git() } else { Git::at(top) };
    let Status { mut changed, ignored, .. } = match suspects.as_deref() {
        Some([]) => Status::default(),
        some => Status::within(git, some.unwrap_or_default())?,
    };
    // git takes a worktree inside this one for an untracked folder. It is an item of its own.
    let inside: Vec<&Path> =
        all.iter().filter_map(|other| other.path.strip_prefix(top).ok()).collect();
    changed.retain(|changed| !(changed.untracked && inside.contains(&changed.path.as_path())));
    Ok(Files { changed, ignored, suspects, ..Files::default() })
}

/// The refs that belong to one linked worktree alone, and the object that each names.
pub fn own_refs(git_dir: &Path) -> Result<Vec<(String, String)>> {
    // They are files in this folder. With reftable it is never empty.
    if fs::read_dir(git_dir.join("refs")).into_iter().flatten().next().is_none() {
        return Ok(Vec::new());
    }
    let git = Git::in_git_dir(git_dir);
    let git = git.args(["for-each-ref", "--format=%(refname) %(objectname)"]);
    let listed = git.args(["refs/worktree", "refs/bisect", "refs/rewritten"]).text()?;
    Ok(listed
        .lines()
        .filter_map(|row| row.split_once(' '))
        .map(|(a, b)| (a.into(), b.into()))
        .collect())
}
