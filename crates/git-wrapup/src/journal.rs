//! The record of every operation, written before it acts.
//!
//! Operation N is `wrapup/journal/N.json`. While it can be undone it also has the folder
//! `wrapup/kept/N`, and [`pins`] keeps its commits from `git gc`.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use coda::{
    Context, Error, Result, fault,
    git::{ObjectId, Repo},
    secret,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{
    actions::{Action, Place},
    keep, pins, stored, transaction, walk,
};

const VERSION: u32 = 1;
/// How the name of a folder begins while it is being deleted.
const FREED: &str = "freed";
/// After this many seconds, what undo holds is debris itself.
const HOLD: i64 = 30 * coda::time::DAY;

/// Where only its head is wanted, `Steps` is [`IgnoredAny`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Operation<Steps = Vec<Step>> {
    pub version: u32,
    pub id: u32,
    /// In seconds since 1970.
    pub time: i64,
    /// Where the common git directory was. The paths in the steps hold only while it is there.
    #[serde(with = "stored::path")]
    pub home: PathBuf,
    /// The operation that this one took back, if it was an undo.
    pub undoes: Option<u32>,
    /// False while it, or the undoing of it, runs; and after a crash.
    pub finished: bool,
    pub steps: Steps,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub item: String,
    pub summary: String,
    pub undoable: bool,
    /// The trunk commit that holds the item's work, for the closure summary.
    pub landed_as: Option<String>,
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

/// An operation that the survey reports.
#[derive(Debug)]
pub enum Held {
    Interrupted { id: u32 },
    Expired { id: u32, time: i64, size: u64 },
    Unreadable { id: u32, cause: Error },
}

/// The right to change the repository. The system releases it if its holder dies.
pub struct Lock(#[expect(dead_code, reason = "held for its lifetime")] File);

impl Lock {
    /// Waits for any other clean-up to end.
    pub fn take(repo: &Repo, waiting: impl FnOnce()) -> Result<Self> {
        let path = repo.state_dir().join("lock");
        let open = || {
            fs::create_dir_all(repo.state_dir())?;
            let file = File::create(&path)?;
            if file.try_lock().is_err() {
                waiting();
                file.lock()?;
            }
            Ok(file)
        };
        let lock = open().map(Self).map_err(|cause| Error::write(&repo.common_dir, cause))?;
        transaction::wait(repo);
        if repo.state_dir().join("journal").exists() {
            // A failure leaves the old pin in place for the next try, and must not stop `free`.
            let _ = pins::migrate(repo, |id| kept(repo, id));
        }
        Ok(lock)
    }

    fn is_held(repo: &Repo) -> bool {
        File::open(repo.state_dir().join("lock")).is_ok_and(|file| file.try_lock_shared().is_err())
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
pub fn holding(repo: &Repo) -> BTreeSet<u32> {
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
    serde_json::from_slice(&bytes).context(format_args!("{} is damaged", path.display())).map_err(
        |error| {
            error.hint(format!(
                "its commits are listed in {}, and its files are in {}",
                pins::list(repo, id, &kept(repo, id)).display(),
                kept(repo, id).display()
            ))
        },
    )
}

fn head(repo: &Repo, id: u32) -> Result<Operation<IgnoredAny>> {
    let head: Operation<IgnoredAny> = parse(repo, id)?;
    match head.version {
        VERSION => Ok(head),
        _ => Err(Error::new(format!("operation {id} was written by a newer git wrapup"))
            .hint("upgrade git wrapup")),
    }
}

/// The operations that were cut short, unless one is running now.
pub fn interrupted(repo: &Repo) -> Vec<u32> {
    let mut ids: Vec<u32> = holding(repo)
        .into_iter()
        .filter(|id| head(repo, *id).is_ok_and(|head| !head.finished))
        .collect();
    ids.retain(|_| !Lock::is_held(repo));
    ids
}

pub fn held(repo: &Repo, now: i64) -> Vec<Held> {
    let report = |id| match head(repo, id) {
        Ok(head) if !head.finished => (!Lock::is_held(repo)).then_some(Held::Interrupted { id }),
        Ok(head) => (now - head.time > HOLD).then(|| Held::Expired {
            id,
            time: head.time,
            size: size(repo, id),
        }),
        Err(cause) => path(repo, id).exists().then_some(Held::Unreadable { id, cause }),
    };
    holding(repo).into_iter().filter_map(report).collect()
}

/// The bytes of the files that are kept for an operation.
pub fn size(repo: &Repo, id: u32) -> u64 {
    walk::size(&kept(repo, id))
}

/// Lets go of all that is kept for an operation. The caller holds the lock.
pub fn free(repo: &Repo, id: u32) -> Result<()> {
    // Rename before deleting, so that a half-deleted folder is never restored.
    let freed = repo.state_dir().join(format!("{FREED}-{id}"));
    let attempt = format!("cannot free operation {id}");
    keep::delete(&freed).and_then(|()| fs::rename(kept(repo, id), &freed)).context(&attempt)?;
    fault::point("freed");
    let deleted = delete_freed(&freed);
    pins::release(repo, id).and(forget_actions(repo, id)).and(deleted)
}

/// Finishes every [`free`] that was cut short. The caller holds the lock.
pub fn finish_freeing(repo: &Repo) -> Result<()> {
    let entries = fs::read_dir(repo.state_dir()).into_iter().flatten().flatten();
    let freed = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FREED));
    let mut result = Ok(());
    for folder in freed.map(|entry| entry.path()) {
        let id = folder.to_string_lossy().rsplit('-').next().and_then(|id| id.parse().ok());
        let id = id.filter(|id| !kept(repo, *id).exists());
        result =
            result.and(id.map_or(Ok(()), |id| pins::release(repo, id))).and(delete_freed(&folder));
    }
    ids(repo).difference(&holding(repo)).try_for_each(|id| forget_actions(repo, *id)).and(result)
}

fn delete_freed(folder: &Path) -> Result<()> {
    let deleted = keep::delete(folder).context(format_args!("cannot delete {}", folder.display()));
    deleted.map_err(|error| {
        error.hint("it is no longer needed: delete it as the user who owns its files")
    })
}

/// An action holds settings, reflogs and text, any of which may hold a secret. `log` needs none of it.
fn forget_actions(repo: &Repo, id: u32) -> Result<()> {
    let Ok(mut operation) = read(repo, id) else { return Ok(()) };
    for step in &mut operation.steps {
        (step.action, step.item) = (None, secret::hide(&step.item));
    }
    let is_unchanged = fs::read(path(repo, id)).ok() == serde_json::to_vec(&operation).ok();
    if is_unchanged { Ok(()) } else { operation.save(repo) }
}

impl Operation {
    pub fn new(repo: &Repo, _lock: &Lock) -> Self {
        // Kept files whose journal is lost must not be taken for the new operation's.
        let last = ids(repo).last().copied().max(
            holding(repo).into_iter().rfind(|id| size(repo, *id) > 0 && !path(repo, *id).exists()),
        );
        let time = jiff::Timestamp::now().as_second();
        Self {
            version: VERSION,
            id: last.map_or(1, |last| last + 1),
            time,
            home: repo.common_dir.clone(),
            undoes: None,
            finished: false,
            steps: Vec::new(),
        }
    }

    pub fn place<'a>(&self, repo: &'a Repo, step: usize) -> Place<'a> {
        Place { repo, kept: kept(repo, self.id).join(step.to_string()) }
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
        pins::restore(repo, &kept(repo, self.id))
    }

    pub fn is_whole(&self) -> bool {
        self.steps.iter().all(|step| matches!(step.outcome, Outcome::Done | Outcome::Undone))
    }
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
    let id =
        repo.git().args(["hash-object", "-t", "commit", "-w", "--stdin"]).input(text).text()?;
    id.parse().context("git gave no id for a commit")
}
