//! Where records live.
//!
//! A record is a Markdown file in a folder, committed to a ref. Until it is committed it is a draft.
//! Reading takes the union of every place that one may be in; writing only ever adds a file.

mod entry;
mod landed;
mod list;
mod lock;
mod place;
mod record_ref;
mod reflection;
mod since;
mod sync;
mod union;
mod unsaved;
mod write;

use std::path::{Component, Path, PathBuf};

pub use entry::{Entry, Records, Source};
pub use list::Shared;
pub use reflection::{Reflection, Saved};
pub use since::Since;
pub use sync::Synced;
pub use write::{Outcome, Secrets, finishing};

use crate::git::Repo;
use crate::record::state_of;
use crate::{Error, Result, file};

/// Holds the records that are not committed to a branch. All worktrees share it.
pub const RECORD_REF: &str = "refs/wrapup/records";

const PLUGIN_FOLDER: &str = "docs/superpowers/parked";

pub struct Store {
    repo: Repo,
    /// The folder for records that are committed to branches, from the top of a worktree.
    tracked_folder: String,
    is_configured: bool,
}

impl Store {
    /// Reads and writes nothing yet, and remembers nothing later: every call sees the present.
    pub fn open(repo: &Repo) -> Result<Self> {
        let configured = repo.config.get("wrapup.recorddir").filter(|folder| !folder.is_empty());
        let tracked_folder =
            configured.map_or(Ok(PLUGIN_FOLDER.into()), |folder| inside(repo, folder))?;
        Ok(Self { repo: repo.clone(), tracked_folder, is_configured: configured.is_some() })
    }

    /// Whether `path` is a record or a draft by its place.
    pub fn holds(&self, path: &Path) -> bool {
        self.folder_of(path).is_some()
    }

    /// The file that is committed under this name, if one is.
    pub fn committed_text(&self, name: &str) -> Result<Option<String>> {
        let objects = self.repo.objects()?;
        let blob =
            self.index(&self.repo.refs()?, &objects)?.remove(name).and_then(|found| found.blob());
        blob.map(|blob| Ok(list::decode(&objects.blob(&blob)?).0.into_owned())).transpose()
    }

    /// The record's text, as it is committed or, for a draft, as it is saved.
    pub fn text(&self, entry: &Entry) -> Result<String> {
        match entry.blob {
            Some(blob) => Ok(list::decode(&self.repo.objects()?.blob(&blob)?).0.into_owned()),
            None => read(&entry.path),
        }
    }

    /// A file to open. A record that is only on another branch is copied out first.
    pub fn file(&self, entry: &Entry) -> Result<PathBuf> {
        let (false, Some(blob)) = (entry.path.is_file(), entry.blob) else {
            return Ok(entry.path.clone());
        };
        let path = match entry.source {
            Source::RecordRef => entry.path.clone(),
            _ => self.copies().join(&entry.name),
        };
        file::replace(&path, &self.repo.objects()?.blob(&blob)?)?;
        Ok(path)
    }

    fn own_folder(&self) -> PathBuf {
        self.repo.state_dir().join("parked")
    }

    /// Not among the records, where a copy would come back as a draft once its branch had gone.
    fn copies(&self) -> PathBuf {
        self.repo.state_dir().join("copies")
    }

    fn working_folder(&self) -> Option<PathBuf> {
        Some(self.repo.work_dir.as_ref()?.join(&self.tracked_folder))
    }

    /// The folder of ours that holds `path`, and the record's name.
    fn folder_of<'a>(&self, path: &'a Path) -> Option<(PathBuf, &'a str)> {
        let name = path.file_name()?.to_str().filter(|name| state_of(name).is_some())?;
        let parent = std::path::absolute(path).ok()?.parent()?.to_owned();
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut folders =
            [self.own_folder(), self.copies()].into_iter().chain(self.working_folder());
        Some((folders.find(|folder| real(folder) == real(&parent))?, name))
    }
}

/// The text of a file that is, or is to become, a record.
pub fn read(path: &Path) -> Result<String> {
    let named = |why| Error::new(format!("{} {why}", path.display()));
    let file =
        std::fs::File::open(path).map_err(|cause| named(format!("cannot be read: {cause}")))?;
    read_from(file).map_err(|error| named(error.message))
}

/// As [`read`]. The error is a sentence that lacks its subject.
pub fn read_from(input: impl std::io::Read) -> Result<String> {
    match list::decode(&list::read_limited(input)?) {
        (text, None) => Ok(text.into_owned()),
        (_, Some(flaw)) => Err(Error::new(flaw)),
    }
}

/// `folder` as git names it in a tree.
fn inside(repo: &Repo, folder: &str) -> Result<String> {
    let path = Path::new(folder);
    let parts = path.strip_prefix(repo.root()).unwrap_or(path).components();
    let names: Option<Vec<&str>> = parts
        .filter(|part| *part != Component::CurDir)
        .map(|part| match part {
            Component::Normal(name) if name != ".git" => name.to_str(),
            _ => None,
        })
        .collect();
    names.filter(|names| !names.is_empty()).map(|names| names.join("/")).ok_or_else(|| {
        Error::new(format!(
            "wrapup.recordDir is {folder}, which is no folder inside the working tree"
        ))
        .hint("name one from the top of the repository: `git config wrapup.recordDir docs/parked`")
    })
}

fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
