//! The record of every operation, written before it acts.
//!
//! Operation N is `wrapup/journal/N.json`. While it can be undone it also has the folder
//! `wrapup/kept/N`, and the ref `refs/wrapup/undo/N` keeps its commits from `git gc`.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use coda::{
    Context, Error, Result, fault,
    git::{ObjectId, Repo},
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{
    actions::{Action, Place},
    keep, stored,
};

const VERSION: u32 = 1;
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
        open().map(Self).map_err(|cause| Error::write(&repo.common_dir, cause))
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
    parse(repo, id)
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
                "its commits are the parents of refs/wrapup/undo/{id}, and its files are in {}",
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
    keep::size(&kept(repo, id))
}

/// Lets go of all that is kept for an operation. The caller holds the lock.
pub fn free(repo: &Repo, id: u32) -> Result<()> {
    // Once it has lost its name, half of it is never taken for the whole.
    let freed = repo.state_dir().join("freed");
    let attempt = format!("cannot free operation {id}");
    keep::delete(&freed).and_then(|()| fs::rename(kept(repo, id), &freed)).context(&attempt)?;
    fault::point("freed");
    repo.git().args(["update-ref", "-d", &format!("refs/wrapup/undo/{id}")]).run()?;
    keep::delete(&freed).context(&attempt)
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
    pub fn begin(&self, repo: &Repo, mut pins: BTreeSet<ObjectId>) -> Result<()> {
        // A reflog can name a commit that is long gone.
        let objects = repo.objects()?;
        pins.retain(|pin| objects.has(pin));
        if !pins.is_empty() {
            let commit = commit(
                repo,
                repo.hash().empty_tree(),
                &pins,
                &format!("Kept for `git wrapup undo {}`", self.id),
            )?;
            repo.git()
                .args(["update-ref", &format!("refs/wrapup/undo/{}", self.id), &commit.to_string()])
                .run()?;
        }
        fault::point("pinned");
        stored::private_dir(&kept(repo, self.id))?;
        self.save(repo)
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
