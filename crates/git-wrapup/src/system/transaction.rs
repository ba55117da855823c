//! Runs the git commands of a clean-up that take git's locks, so that each finishes once it has
//! begun. An agent's timeout kills the whole process group, and a killed git leaves its locks behind.

use std::{
    fs,
    io::{Seek, Write},
    path::PathBuf,
    time::Duration,
};

use coda::{
    Context, Error, Result,
    git::{Git, ObjectId, Repo},
    lock::FileLock,
};
use walkdir::WalkDir;

/// git's standard input. git inherits our lock on it, so the lock lasts as long as git runs.
fn input_file(repo: &Repo) -> PathBuf {
    repo.state_dir().join("git-input")
}

/// Returns what git printed. The caller holds the clean-up's lock.
pub(crate) fn run(repo: &Repo, git: Git, input: impl AsRef<[u8]>) -> Result<String> {
    let path = input_file(repo);
    let FileLock(mut file) = FileLock::take(&path, Duration::MAX, || {})?;
    let written = file.set_len(0).and_then(|()| file.write_all(input.as_ref()));
    let inherited = written.and_then(|()| file.rewind()).and_then(|()| file.try_clone());
    let inherited = inherited.map_err(|cause| Error::write(&path, cause))?;
    let printed = git.detached().reading(inherited).text();
    // Also for anything that git has left running.
    let _ = file.unlock().and_then(|()| fs::remove_file(&path));
    printed
}

/// All or none of `git update-ref`'s `commands`. git checks each old value while it holds the ref's lock.
pub(crate) fn update_refs(repo: &Repo, message: &str, commands: &str) -> Result<()> {
    let git = repo.git().args(["update-ref", "--no-deref", "-m", message, "--stdin"]);
    run(repo, git, format!("start\n{commands}commit\n")).map(drop)
}

/// Writes the index as a tree, for which git locks it. A partial clone may lack some of its files.
pub(crate) fn write_tree(repo: &Repo, git: Git) -> Result<ObjectId> {
    let id = run(repo, git.args(["write-tree", "--missing-ok"]), "")?;
    id.parse().context("git gave no id for the index")
}

/// Waits for a git that has outlived a killed clean-up. Undo must not look before it has acted.
pub(crate) fn wait(repo: &Repo) {
    while FileLock::is_held(&input_file(repo)) {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The lock files that stand in the way of refs, settings and checkouts.
pub fn lock_files(repo: &Repo) -> Vec<PathBuf> {
    let worktrees = fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
    let git_dirs = worktrees.map(|entry| entry.path()).chain([repo.common_dir.clone()]);
    let walks = git_dirs.flat_map(|dir| {
        let [refs, tables] = ["refs", "reftable"].map(|name| WalkDir::new(dir.join(name)));
        [refs, tables, WalkDir::new(dir).max_depth(1)]
    });
    let files = walks.flatten().flatten().map(|entry| entry.into_path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "lock")).collect()
}
