//! Reads and writes `refs/wrapup/records` by plumbing, which needs no index and no working tree.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::git::{Entry, ObjectId, Objects, Refs, Repo};
use crate::{Result, fault};

/// Holds the records that are not committed to a branch. All worktrees share it.
pub const RECORD_REF: &str = "refs/wrapup/records";
/// Under it, `NAME/records` is what the remote NAME had at the last sync.
pub const REMOTES: &str = "refs/wrapup/remotes/";
/// The folder, beside the records, for closure summaries. The plugin would take one among the records for a record.
pub const REFLECTIONS: &str = "reflections";

/// By name, or by `reflections/NAME`.
pub type Files = BTreeMap<String, Entry>;

pub fn files(objects: &Objects, tip: Option<ObjectId>) -> Result<Files> {
    let Some(tip) = tip else { return Ok(Files::new()) };
    let mut files = Vec::new();
    for (name, entry) in objects.tree(&objects.commit(&tip)?.tree)? {
        if name == REFLECTIONS && entry.is_tree() {
            let nested = objects.tree(&entry.id)?.into_iter();
            files.extend(nested.map(|(name, file)| (format!("{REFLECTIONS}/{name}"), file)));
        } else {
            files.push((name.to_string(), entry));
        }
    }
    Ok(files.into_iter().collect())
}

pub fn write_file(objects: &Objects, text: &str) -> Result<Entry> {
    let id = objects.write_blob(text.as_bytes())?;
    fault::point("blob written");
    Ok(Entry { mode: 0o100_644, id })
}

/// Adds one file. The caller holds the store's lock, and read `refs` under it.
pub fn add(repo: &Repo, refs: &Refs, name: &str, text: &str, subject: &str) -> Result<()> {
    advance(repo, refs, adding(repo, refs, name, text, subject)?)
}

/// The first half of [`add`]: the commit, to which no ref leads yet.
pub fn adding(repo: &Repo, refs: &Refs, name: &str, text: &str, subject: &str) -> Result<ObjectId> {
    let objects = repo.objects()?;
    let (file, tip) = (write_file(&objects, text)?, refs.id(RECORD_REF));
    let mut files = files(&objects, tip)?;
    files.insert(name.to_owned(), file);
    commit(repo, &files, tip.as_slice(), subject)
}

/// The second half of [`add`].
pub fn advance(repo: &Repo, refs: &Refs, commit: ObjectId) -> Result<()> {
    update(repo, RECORD_REF, commit, refs.id(RECORD_REF))
}

pub fn commit(repo: &Repo, files: &Files, parents: &[ObjectId], subject: &str) -> Result<ObjectId> {
    let (objects, prefix) = (repo.objects()?, format!("{REFLECTIONS}/"));
    let files = files.iter().map(|(name, file)| (name.as_str(), *file));
    let (nested, mut top): (Vec<_>, _) = files.partition(|(name, _)| name.starts_with(&prefix));
    if !nested.is_empty() {
        let nested = nested.into_iter().map(|(name, file)| (&name[prefix.len()..], file));
        let id = objects.write_tree(nested)?;
        top.push((REFLECTIONS, Entry { mode: 0o040_000, id }));
    }
    let tree = objects.write_tree(top)?;
    fault::point("tree written");
    // Unlike `git commit`, plumbing does not read this setting.
    let sign = repo.config.is_true("commit.gpgsign").then_some("-S");
    let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
    let git = repo.git().args(["commit-tree", "-m", subject]).args(sign).args(parents);
    let commit = git.arg(tree.to_string()).id()?;
    fault::point("commit written");
    Ok(commit)
}

/// Moves one of our refs, provided that it is still at `old`.
pub fn update(repo: &Repo, name: &str, new: ObjectId, old: Option<ObjectId>) -> Result<()> {
    unlock(repo, name);
    let old = old.unwrap_or(repo.hash().null());
    repo.git().args(["update-ref", name, &new.to_string(), &old.to_string()]).run()?;
    fault::point("ref moved");
    Ok(())
}

/// Removes the lock that a killed git left on one of our refs. A living holder, such as another sync
/// or `git gc`, is gone in a moment.
pub fn unlock(repo: &Repo, name: &str) {
    let lock = repo.common_dir.join(format!("{name}.lock"));
    for _ in 0..100 {
        if !lock.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    _ = std::fs::remove_file(lock);
}
