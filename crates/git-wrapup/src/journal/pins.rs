//! Keeps an operation's commits from `git gc`, where neither `git push --mirror` nor `git log --all`
//! finds them. They may hold a secret that was amended away, so no ref may lead to them.
//!
//! They are the entries of a reflog that has no ref. With reftable there can be no such reflog, so
//! there they are copied into a pack, which takes longer.

use std::{
    collections::BTreeSet,
    fs::{
        File, {self},
    },
    io,
    path::{Path, PathBuf},
};

use coda::{
    Context, Error, Result, file,
    git::{ObjectId, Repo, Trunk},
};

use crate::system::{keep, transaction};

/// The latest time that git has. `git reflog expire` drops only what is earlier, even with `--expire=now`.
const END_OF_TIME: u64 = u64::MAX;
const PACK: &str = "commits.pack";
/// The first release pinned commits with a ref in here.
const VISIBLE_PINS: &str = "refs/wrapup/undo/";

/// git pushes no ref that is directly in `refs/`.
fn name(id: u32) -> String {
    format!("refs/wrapup-kept-{id}")
}

/// The file that lists the commits of operation `id`, whose folder is `kept`.
pub fn list(repo: &Repo, id: u32, kept: &Path) -> PathBuf {
    match repo.has_reftable() {
        true => kept.join("commits.txt"),
        false => repo.common_dir.join("logs").join(name(id)),
    }
}

pub fn hold(repo: &Repo, id: u32, kept: &Path, mut commits: BTreeSet<ObjectId>) -> Result<()> {
    // A reflog can name a commit that is long gone.
    let objects = repo.objects()?;
    commits.retain(|commit| objects.has(commit));
    if commits.is_empty() {
        return Ok(());
    }
    let null = repo.hash().null();
    let entry =
        |commit| format!("{null} {commit} git wrapup <> {END_OF_TIME} +0000\tkept for undo {id}\n");
    let entries: String = commits.iter().map(entry).collect();
    file::replace_durably(&list(repo, id, kept), entries.as_bytes())?;
    if repo.has_reftable() { pack(repo, id, kept, &commits) } else { Ok(()) }
}

/// The trunk's history is left out of the pack. A ref to its tip keeps that, should it be rewritten.
fn pack(repo: &Repo, id: u32, kept: &Path, commits: &BTreeSet<ObjectId>) -> Result<()> {
    let mut revisions: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
    if let Ok(Trunk { tip, .. }) = Trunk::find(&repo.config, &repo.refs()?, None) {
        transaction::update_refs(repo, "wrapup: keep", &format!("update {} {tip}\n", name(id)))?;
        revisions += &format!("^{tip}\n");
    }
    let failed = |cause| Error::write(kept, cause);
    let pack = tempfile::NamedTempFile::new_in(kept).map_err(failed)?;
    let git = repo.git().args(["pack-objects", "--quiet", "--revs", "--stdout", "--window=0"]);
    let git = git.arg("--exclude-promisor-objects").input(revisions);
    git.writing(pack.reopen().map_err(failed)?).run()?;
    pack.as_file().sync_data().map_err(failed)?;
    pack.persist(kept.join(PACK)).map(drop).map_err(|cause| failed(cause.error))
}

/// Gives git back whichever packed objects it has dropped since.
pub fn restore(repo: &Repo, kept: &Path) -> Result<()> {
    match File::open(kept.join(PACK)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        pack => {
            let pack = pack.context("cannot read the commits that undo kept")?;
            repo.git().args(["unpack-objects", "-q"]).reading(pack).run()
        }
    }
}

/// The pack goes with the operation's folder.
pub fn release(repo: &Repo, id: u32) -> Result<()> {
    if repo.has_reftable() {
        return transaction::update_refs(repo, "wrapup: free", &format!("delete {}\n", name(id)));
    }
    let log = repo.common_dir.join("logs").join(name(id));
    keep::delete(&log).map_err(|cause| Error::write(&log, cause))
}

/// Replaces each pin that is a ref. `kept` gives an operation's folder.
pub fn migrate(repo: &Repo, kept: impl Fn(u32) -> PathBuf) -> Result<()> {
    let git = repo.git().args(["for-each-ref", "--format=%(refname) %(objectname)", VISIBLE_PINS]);
    for row in git.text()?.lines() {
        let pin = row.strip_prefix(VISIBLE_PINS).and_then(|row| row.split_once(' '));
        let pin = pin.and_then(|(id, commit)| Some((id.parse().ok()?, commit.parse().ok()?)));
        let Some((id, commit)) = pin else { continue };
        if fs::exists(kept(id)).context("cannot read what undo kept")? {
            hold(repo, id, &kept(id), [commit].into())?;
        }
        let deletion = format!("delete {VISIBLE_PINS}{id} {commit}\n");
        transaction::update_refs(repo, "wrapup: hide", &deletion)?;
    }
    Ok(())
}

/// Writes a commit that exists only to keep its tree and its parents from `git gc`.
pub fn commit(
    repo: &Repo,
    tree: ObjectId,
    parents: &BTreeSet<ObjectId>,
    message: &str,
) -> Result<ObjectId> {
    if tree.is_empty_tree() {
        repo.git().arg("mktree").run()?;
    }
    let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
    let who = format!("git wrapup <> {} +0000", jiff::Timestamp::now().as_second());
    let text = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{message}\n");
    let git = repo.git().args(["hash-object", "-t", "commit", "-w", "--stdin"]);
    git.input(text).text()?.parse().context("git gave no id for a commit")
}
