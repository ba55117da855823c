//! Reads, writes and frees operations.
//!
//! Operation N is `wrapup/journal/N.json`. While it can be undone it also has the folder
//! `wrapup/kept/N`, and [`pins`] keeps its commits from `git gc`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use coda::{
    Context, Error, Result, fault,
    git::{ObjectId, Repo},
    lock::FileLock,
    secret,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::pins;
use crate::{
    model::{Action, Id, Kind, Owner},
    system::{keep, stored, transaction, walk},
};

const VERSION: u32 = 1;
/// How the name of a folder begins while it is being deleted.
const FREED: &str = "freed";

/// Where only its head is wanted, `Steps` is [`IgnoredAny`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Operation<Steps = Vec<Step>> {
    pub version: u32,
    pub id: u32,
    /// In seconds since 1970.
    pub time: i64,
    /// Where the common git directory was. The paths in the steps hold only while it is there.
    #[serde(with = "coda::git::any_path")]
    pub home: PathBuf,
    /// The operation that this one took back, if it was an undo.
    pub undoes: Option<u32>,
    /// False while it, or the undoing of it, runs; and after a crash.
    pub finished: bool,
    /// The same in each repository that one command cleaned up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The size of its kept files, as last measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_bytes: Option<u64>,
    pub steps: Steps,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub item: Id,
    pub summary: String,
    pub undoable: bool,
    /// The commit that holds the item's work, for the closure summary.
    pub landed_as: Option<String>,
    /// Whose the item was, for the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// What a stash, a process or a ticket was, since its id does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The size of what it deletes for good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub freed_bytes: Option<u64>,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub action: Option<Action>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "outcome", content = "why")]
pub enum Outcome {
    /// Not known to have run. After a crash it may have, wholly or in part.
    Pending,
    Done,
    /// Not attempted, because the item is no longer as it was confirmed.
    Skipped(String),
    Failed(String),
    Undone,
}

impl Outcome {
    /// `success`, or else why the step failed.
    pub(crate) fn of(result: Result<()>, success: Self) -> Self {
        result.map_or_else(|cause| Self::Failed(cause.with_hint()), |()| success)
    }
}

/// The right to change the repository.
pub struct Lock(#[expect(dead_code, reason = "held for its lifetime")] FileLock);

impl Lock {
    /// Waits for any other clean-up to end.
    pub fn take(repo: &Repo, waiting: impl FnOnce()) -> Result<Self> {
        let lock = Self(FileLock::take(&repo.state_dir().join("lock"), Duration::MAX, waiting)?);
        transaction::wait(repo);
        if repo.state_dir().join("journal").exists() {
            // A failure leaves the old pin in place for the next try, and must not stop `free`.
            let _ = pins::migrate(repo, |id| kept(repo, id));
        }
        Ok(lock)
    }
}

fn path(repo: &Repo, id: u32) -> PathBuf {
    repo.state_dir().join(format!("journal/{id}.json"))
}

fn kept(repo: &Repo, id: u32) -> PathBuf {
    repo.state_dir().join(format!("kept/{id}"))
}

fn numbered(dir: &Path) -> BTreeSet<u32> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.path().file_stem()?.to_str()?.parse().ok()).collect()
}

/// Every operation's id, oldest first.
pub fn ids(repo: &Repo) -> BTreeSet<u32> {
    numbered(&repo.state_dir().join("journal"))
}

/// The operations that can still be undone.
pub fn undoable(repo: &Repo) -> BTreeSet<u32> {
    numbered(&repo.state_dir().join("kept"))
}

pub fn read(repo: &Repo, id: u32) -> Result<Operation> {
    head(repo, id)?;
    let mut operation: Operation = parse(repo, id)?;
    // A stored reason may quote a URL as git gave it.
    for step in &mut operation.steps {
        if let Outcome::Skipped(why) | Outcome::Failed(why) = &mut step.outcome {
            *why = secret::hide(std::mem::take(why));
        }
    }
    Ok(operation)
}

fn parse<T: serde::de::DeserializeOwned>(repo: &Repo, id: u32) -> Result<T> {
    let path = path(repo, id);
    let bytes = fs::read(&path).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => {
            Error::new(format!("there is no operation {id}")).hint("`git wrapup log` lists them")
        }
        _ => Error::new(format!("cannot read {}: {cause}", path.display())),
    })?;
    serde_json::from_slice(&bytes).map_err(|cause| {
        let kept = kept(repo, id);
        let list = pins::of(repo, id, &kept).list();
        let (list, kept) = (list.display(), kept.display());
        Error::caused(format_args!("{} is damaged", path.display()), cause)
            .hint(format!("its commits are listed in {list}, and its files are in {kept}"))
    })
}

/// An operation without its steps.
pub(crate) fn head(repo: &Repo, id: u32) -> Result<Operation<IgnoredAny>> {
    let head: Operation<IgnoredAny> = parse(repo, id)?;
    match head.version {
        VERSION => Ok(head),
        _ => Err(Error::new(format!("operation {id} was written by a newer git wrapup"))
            .hint("upgrade git wrapup")),
    }
}

/// The operations that were cut short, unless one is running now.
pub fn interrupted(repo: &Repo) -> Vec<u32> {
    let unfinished =
        undoable(repo).into_iter().filter(|id| head(repo, *id).is_ok_and(|it| !it.finished));
    unfinished.filter(|_| !FileLock::is_held(&repo.state_dir().join("lock"))).collect()
}

/// The bytes of the files that are kept for an operation.
pub fn size(repo: &Repo, id: u32) -> u64 {
    let noted = head(repo, id).ok().filter(|head| head.finished).and_then(|head| head.kept_bytes);
    noted.filter(|_| kept(repo, id).exists()).unwrap_or_else(|| walk::size(&kept(repo, id)))
}

/// Deletes all that is kept for an operation. The caller holds the lock.
pub fn free(repo: &Repo, id: u32) -> Result<()> {
    // Rename before deleting, so that a half-deleted folder is never restored.
    let freed = repo.state_dir().join(format!("{FREED}-{id}"));
    let attempt = format!("cannot free operation {id}");
    keep::delete(&freed).and_then(|()| fs::rename(kept(repo, id), &freed)).context(&attempt)?;
    fault::point("freed");
    let deleted = delete_freed(&freed);
    release(repo, id).and(forget_actions(repo, id)).and(deleted)
}

/// The names of the records that an operation closed.
pub fn closed_records(repo: &Repo, id: u32) -> impl Iterator<Item = String> {
    let steps = read(repo, id).map(|operation| operation.steps).unwrap_or_default().into_iter();
    let closed = steps.filter(|it| it.item.kind == Kind::Record && it.outcome == Outcome::Done);
    closed.map(|step| step.item.name)
}

/// Finishes every [`free`] that was cut short. The caller holds the lock.
pub fn finish_freeing(repo: &Repo) -> Result<()> {
    let entries = fs::read_dir(repo.state_dir()).into_iter().flatten().flatten();
    let freed = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FREED));
    let mut result = Ok(());
    for folder in freed.map(|entry| entry.path()) {
        let id = folder.to_string_lossy().rsplit('-').next().and_then(|id| id.parse().ok());
        let id = id.filter(|id| !kept(repo, *id).exists());
        let released = id.map_or(Ok(()), |id| release(repo, id));
        result = result.and(released).and(delete_freed(&folder));
    }
    ids(repo).difference(&undoable(repo)).try_for_each(|id| forget_actions(repo, *id)).and(result)
}

fn release(repo: &Repo, id: u32) -> Result<()> {
    pins::of(repo, id, &kept(repo, id)).release()
}

fn delete_freed(folder: &Path) -> Result<()> {
    keep::delete(folder).map_err(|cause| {
        Error::caused(format_args!("cannot delete {}", folder.display()), cause)
            .hint("it is no longer needed: delete it as the user who owns its files")
    })
}

/// An action holds settings, reflogs and text, any of which may hold a secret. `log` needs none of it.
fn forget_actions(repo: &Repo, id: u32) -> Result<()> {
    let Ok(mut operation) = read(repo, id) else { return Ok(()) };
    for step in &mut operation.steps {
        (step.action, step.item.name) = (None, secret::hide(&step.item.name));
    }
    let is_unchanged = fs::read(path(repo, id)).ok() == serde_json::to_vec(&operation).ok();
    if is_unchanged { Ok(()) } else { operation.save(repo) }
}

impl Step {
    /// A step that holds no action, and so nothing for undo.
    pub fn new(item: Id, summary: &str, undoable: bool, outcome: Outcome) -> Self {
        Self {
            item,
            summary: summary.to_owned(),
            undoable,
            landed_as: None,
            owner: None,
            subject: None,
            freed_bytes: None,
            outcome,
            action: None,
        }
    }

    pub fn is_done_for_good(&self) -> bool {
        !self.undoable && self.outcome == Outcome::Done
    }
}

impl Operation {
    /// The files of a worktree that it has written.
    pub fn written_files(&self) -> impl Iterator<Item = PathBuf> {
        let done = self.steps.iter().filter(|step| step.outcome == Outcome::Done);
        done.flat_map(|step| &step.action).flat_map(Action::written_files)
    }

    pub fn new(repo: &Repo, _lock: &Lock) -> Self {
        // Kept files whose journal is lost must not be taken for the new operation's.
        let is_orphan = |id: &u32| size(repo, *id) > 0 && !path(repo, *id).exists();
        let last = ids(repo).last().copied().max(undoable(repo).into_iter().rfind(is_orphan));
        Self {
            version: VERSION,
            id: last.map_or(1, |last| last + 1),
            time: jiff::Timestamp::now().as_second(),
            home: repo.common_dir.clone(),
            undoes: None,
            finished: false,
            run: None,
            kept_bytes: None,
            steps: Vec::new(),
        }
    }

    /// Measures its kept files, so that no survey has to. Returns whether the figure has changed.
    pub fn measure(&mut self, repo: &Repo) -> bool {
        let bytes = Some(walk::size(&kept(repo, self.id))).filter(|bytes| *bytes > 0);
        std::mem::replace(&mut self.kept_bytes, bytes) != bytes
    }

    /// The size of what it has deleted for good.
    pub fn freed_bytes(&self) -> u64 {
        let done = self.steps.iter().filter(|step| step.outcome == Outcome::Done);
        done.filter_map(|step| step.freed_bytes).sum()
    }

    /// A private folder, not yet made, for whatever one step has to keep for undo.
    pub fn kept_for(&self, repo: &Repo, step: usize) -> PathBuf {
        kept(repo, self.id).join(step.to_string())
    }

    /// The steps that undo would take back, last first.
    pub fn reversible(&self, repo: &Repo) -> Vec<usize> {
        let left_something = |nth: &usize| {
            let step = &self.steps[*nth];
            match step.outcome {
                Outcome::Done | Outcome::Pending => step.undoable && step.action.is_some(),
                Outcome::Failed(_) => keep::exists(&self.kept_for(repo, *nth)),
                Outcome::Skipped(_) | Outcome::Undone => false,
            }
        };
        (0..self.steps.len()).rev().filter(left_something).collect()
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        stored::write_json(&path(repo, self.id), self)
    }

    /// Makes the operation undoable, and writes it down. Nothing may be removed before this.
    pub fn begin(&self, repo: &Repo, commits: BTreeSet<ObjectId>) -> Result<()> {
        let kept = kept(repo, self.id);
        stored::private_dir(&kept)?;
        let begun = pins::hold(repo, self.id, &kept, commits).and_then(|()| {
            fault::point("pinned");
            self.save(repo)
        });
        begun.inspect_err(|_| drop(free(repo, self.id)))
    }

    /// Makes sure that git has the commits that it removed.
    pub fn restore_commits(&self, repo: &Repo) -> Result<()> {
        pins::of(repo, self.id, &kept(repo, self.id)).restore()
    }

    pub fn is_whole(&self) -> bool {
        self.steps.iter().all(|step| matches!(step.outcome, Outcome::Done | Outcome::Undone))
    }
}
