//! Keeps commits from `git gc`, where neither `git push --mirror` nor `git log --all` finds them.
//! They may hold a secret, so no ref may lead to them.
//!
//! They are the entries of a reflog that has no ref. With reftable there can be no such reflog, so
//! there they are copied into a pack, which takes longer.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{ObjectId, Repo, Trunk};
use crate::{Context, Error, Result};

/// The latest time that git has. `git reflog expire` drops only what is earlier, even with `--expire=now`.
const END_OF_TIME: u64 = u64::MAX;
const PACK: &str = "commits.pack";

/// One set of commits that are kept.
pub struct Pins<'a> {
    repo: &'a Repo,
    /// git pushes no ref that is directly in `refs/`.
    name: String,
    /// Its owner makes it, and deletes it with the pack.
    folder: PathBuf,
}

impl<'a> Pins<'a> {
    pub fn new(repo: &'a Repo, name: &str, folder: PathBuf) -> Self {
        Self { repo, name: format!("refs/wrapup-{name}"), folder }
    }

    /// The file that lists the commits.
    pub fn list(&self) -> PathBuf {
        match self.repo.has_reftable() {
            true => self.folder.join("commits.txt"),
            false => self.repo.common_dir.join("logs").join(&self.name),
        }
    }

    /// Keeps these commits, in place of any earlier ones. `write` replaces a file.
    pub fn hold(
        &self,
        mut commits: BTreeSet<ObjectId>,
        write: fn(&Path, &[u8]) -> Result<()>,
    ) -> Result<()> {
        // A reflog can name a commit that is long gone.
        let objects = self.repo.objects()?;
        commits.retain(|commit| objects.has(commit));
        if commits.is_empty() {
            return Ok(());
        }
        let null = self.repo.hash().null();
        let entry = |commit| format!("{null} {commit} git wrapup <> {END_OF_TIME} +0000\tkept\n");
        let entries: String = commits.iter().map(entry).collect();
        write(&self.list(), entries.as_bytes())?;
        if self.repo.has_reftable() { self.pack(&commits) } else { Ok(()) }
    }

    /// The trunk's history is left out of the pack. A ref to its tip keeps that, should it be rewritten.
    fn pack(&self, commits: &BTreeSet<ObjectId>) -> Result<()> {
        let repo = self.repo;
        let mut revisions: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
        if let Ok(Trunk { tip, .. }) = Trunk::find(&repo.config, &repo.refs()?, None) {
            repo.git().detached().args(["update-ref", &self.name, &tip.to_string()]).run()?;
            revisions += &format!("^{tip}\n");
        }
        let failed = |cause| Error::write(&self.folder, cause);
        let pack = tempfile::NamedTempFile::new_in(&self.folder).map_err(failed)?;
        let git = repo.git().args(["pack-objects", "--quiet", "--revs", "--stdout", "--window=0"]);
        let git = git.arg("--exclude-promisor-objects").input(revisions);
        git.writing(pack.reopen().map_err(failed)?).run()?;
        pack.as_file().sync_data().map_err(failed)?;
        pack.persist(self.folder.join(PACK)).map(drop).map_err(|cause| failed(cause.error))
    }

    /// Gives git back whichever packed objects it has dropped since.
    pub fn restore(&self) -> Result<()> {
        match File::open(self.folder.join(PACK)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            pack => {
                let pack = pack.context("cannot read the commits that were kept")?;
                self.repo.git().args(["unpack-objects", "-q"]).reading(pack).run()
            }
        }
    }

    pub fn release(&self) -> Result<()> {
        if self.repo.has_reftable() {
            return self.repo.git().detached().args(["update-ref", "-d", &self.name]).run();
        }
        match fs::remove_file(self.list()) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::write(&self.list(), cause))
            }
            _ => Ok(()),
        }
    }
}
