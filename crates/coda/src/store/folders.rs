//! The store of one repository: its folders, and the files in them.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::bytes;
use super::entry::{Entry, Source};
use super::record_ref::RECORD_REF;
use crate::git::{ObjectId, Repo};
use crate::record::state_of;
use crate::{Error, Result, file, text};

const PLUGIN_FOLDER: &str = "docs/superpowers/parked";

pub struct Store {
    pub(super) repo: Repo,
    /// The folder for records that are committed to branches, from the top of a worktree.
    pub(super) tracked_folder: String,
    pub(super) is_configured: bool,
}

impl Store {
    /// Reads and writes nothing yet, and remembers nothing later: every call sees the present.
    pub fn open(repo: &Repo) -> Result<Self> {
        let configured = repo.config.get("wrapup.recorddir").filter(|folder| !folder.is_empty());
        let tracked_folder = configured.map_or(Ok(PLUGIN_FOLDER.into()), |it| inside(repo, it))?;
        Ok(Self { repo: repo.clone(), tracked_folder, is_configured: configured.is_some() })
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Whether `path` is a record or a draft by its place.
    pub fn holds(&self, path: &Path) -> bool {
        self.folder_of(path).is_some()
    }

    /// The record's text, as it is committed or, for a draft, as it is saved.
    pub fn text(&self, entry: &Entry) -> Result<String> {
        let content = match entry.blob {
            Some(blob) => bytes::of_blob(&self.repo.objects()?, &blob),
            None => bytes::of_file(&entry.path),
        };
        Ok(bytes::decode(&content.map_err(bytes::about(&entry.name))?).0.into_owned())
    }

    /// A file to open. A record that is only on another branch is copied out first.
    pub fn file(&self, entry: &Entry) -> Result<PathBuf> {
        let (false, Some(blob)) = (entry.path.is_file(), entry.blob) else {
            return Ok(entry.path.clone());
        };
        let is_on_ref = entry.source == Source::RecordRef;
        let path = if is_on_ref { entry.path.clone() } else { self.copies().join(&entry.name) };
        file::replace(&path, &self.repo.objects()?.blob(&blob)?)?;
        Ok(path)
    }

    pub(super) fn head(&self) -> Option<ObjectId> {
        self.repo.git().args(["rev-parse", "--verify", "HEAD"]).id().ok()
    }

    pub(super) fn has_commit(&self, id: &ObjectId) -> bool {
        self.repo.objects().is_ok_and(|objects| objects.commit(id).is_ok())
    }

    pub(super) fn own_folder(&self) -> PathBuf {
        self.repo.state_dir().join("parked")
    }

    /// Not among the records, where a copy would come back as a draft once its branch had gone.
    pub(super) fn copies(&self) -> PathBuf {
        self.repo.state_dir().join("copies")
    }

    /// Deletes a draft's file, and takes its name out of use. An editor may still have a buffer by that
    /// name, and neither saving nor committing that is to bring the draft back.
    pub(super) fn retire(&self, path: &Path) -> Result<()> {
        file::replace(&self.discard_mark(self.name_of(path)?), b"")?;
        match std::fs::remove_file(path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::write(path, cause)),
            _ => Ok(()),
        }
    }

    /// Whether a draft by this name was discarded.
    pub fn is_discarded(&self, name: &str) -> bool {
        self.discard_mark(name).exists()
    }

    /// An empty file. It goes by a digest, since a discarded name may hold a secret.
    fn discard_mark(&self, name: &str) -> PathBuf {
        self.repo.state_dir().join("discarded").join(text::digest(name))
    }

    /// The files and folders in which a change may change the list of records.
    pub fn sources(&self) -> Vec<PathBuf> {
        let refs = if self.repo.has_reftable() { "reftable/tables.list" } else { RECORD_REF };
        let own = [self.repo.common_dir.join(refs), self.own_folder()];
        own.into_iter().chain(self.working_folder()).collect()
    }

    pub(super) fn working_folder(&self) -> Option<PathBuf> {
        Some(self.repo.work_dir.as_ref()?.join(&self.tracked_folder))
    }

    pub(super) fn name_of<'a>(&self, path: &'a Path) -> Result<&'a str> {
        let found = self.folder_of(path).map(|(_, name)| name);
        found.ok_or_else(|| Error::new(format!("{} is not a draft", path.display())))
    }

    /// The folder of ours that holds `path`, and the record's name.
    pub(super) fn folder_of<'a>(&self, path: &'a Path) -> Option<(PathBuf, &'a str)> {
        let name = path.file_name()?.to_str().filter(|name| state_of(name).is_some())?;
        let parent = std::path::absolute(path).ok()?.parent()?.to_owned();
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folders = [Some(self.own_folder()), Some(self.copies()), self.working_folder()];
        Some((folders.into_iter().flatten().find(|it| real(it) == real(&parent))?, name))
    }
}

/// `folder` as git names it in a tree.
fn inside(repo: &Repo, folder: &str) -> Result<String> {
    let path = Path::new(folder);
    let parts = path.strip_prefix(repo.root()).unwrap_or(path).components();
    let names = parts.filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) if name != ".git" => name.to_str(),
        _ => None,
    });
    let names = names.collect::<Option<Vec<&str>>>().filter(|names| !names.is_empty());
    let why =
        format!("wrapup.recordDir is {folder}, which is not a folder inside the working tree");
    let how = "name one from the top of the repository: `git config wrapup.recordDir docs/parked`";
    Ok(names.ok_or_else(|| Error::new(why).hint(how))?.join("/"))
}

pub(super) fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
