//! What the executor can do, as data.

use std::{collections::BTreeSet, path::PathBuf};

use coda::git::{ObjectId, any_path, hex, reflog::Move};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::restore::{Head, PutAside, RestoreLocation, RestoreWork};
use super::tracker::{Key, TrackerAction};

/// An action with all that it was decided on, such as the tip to delete. The executor decides again
/// and acts only if it gets an equal value. The journal stores it, so its JSON is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, derive_more::From)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Record(RecordAction),
    Session(SessionAction),
    Forge(TrackerAction),
    Dismiss(Dismiss),
    DiscardChanges(DiscardChanges),
    RemoveWorktree(RemoveWorktree),
    #[serde(rename = "level-trunk")]
    FastForward(FastForward),
    LeaveBranch(LeaveBranch),
    DeleteBranch(DeleteBranch),
    DropStash(DropStash),
    DeleteRemoteBranch(DeleteRemoteBranch),
    Free(Free),
    PutAside(PutAside),
    RestoreWork(RestoreWork),
    RestoreStash(RestoreStash),
    DeleteSentWork(DeleteSentWork),
    FreeWork(FreeWork),
}

impl Action {
    /// The decisions and the Markdown tickets that it writes. A new ticket is named once it is filed.
    pub fn written_files(&self) -> Vec<PathBuf> {
        let tracker = match self {
            Self::Session(SessionAction::Write(writing)) => return vec![writing.file.clone()],
            Self::Session(SessionAction::Publish { write, .. }) => write,
            Self::Forge(action) => action,
            _ => return Vec::new(),
        };
        let paths = tracker
            .writes
            .iter()
            .filter(|it| it.is_local())
            .filter_map(|it| it.on().map(Key::name).or(tracker.filed.clone()));
        paths.filter_map(|path| Some(tracker.folder.as_ref()?.root.join(path))).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordAction {
    Close { name: String, what_became: String },
}

/// What can be done outside git.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SessionAction {
    /// `top` is the process, or the `sh -c` that it was started with.
    Stop {
        top: Identity,
    },
    RemoveContainer {
        host: String,
        id: String,
    },
    RemoveImage {
        host: String,
        id: String,
        tags: Vec<String>,
    },
    /// Scratch, a handoff, or a note that is dismissed.
    PutAway {
        #[serde(with = "any_path")]
        path: PathBuf,
        /// A folder's time of birth, which a move across file systems loses.
        born: Option<Timestamp>,
    },
    /// Scratch that is too large to keep.
    Delete {
        #[serde(with = "any_path")]
        path: PathBuf,
    },
    Write(Writing),
    /// A note goes to the tracker: as a new issue with this title, or else as a comment.
    Publish {
        #[serde(with = "any_path")]
        note: PathBuf,
        title: Option<String>,
        write: Box<TrackerAction>,
    },
}

/// Writes a decision into the worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Writing {
    #[serde(with = "any_path")]
    pub note: PathBuf,
    #[serde(with = "any_path")]
    pub file: PathBuf,
    pub text: String,
    /// Otherwise the text joins the file's list of decisions.
    pub is_whole_file: bool,
}

/// A pid is used again, so only with its start time does it name a process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DiscardChanges {
    #[serde(with = "any_path")]
    pub worktree: PathBuf,
    #[serde(with = "hex")]
    pub head: ObjectId,
    pub files: Vec<ChangedFile>,
    /// A commit that holds the index.
    pub staged: Option<String>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub on_disk: bool,
    pub committed: bool,
    /// Marked with `git add -N`, which no tree can hold.
    #[serde(default)]
    pub intended: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RemoveWorktree {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    /// The name of its folder under `worktrees/` in the common git directory.
    #[serde(with = "any_path")]
    pub name: PathBuf,
    pub branch: Option<String>,
    pub head: Option<String>,
    /// False where its folder is missing or is something else, and is to be left alone.
    pub has_files: bool,
    /// It is too large to keep, and is deleted.
    #[serde(default)]
    pub for_good: bool,
    /// The survey has looked for other repositories inside it.
    #[serde(skip)]
    pub is_searched: bool,
    /// A commit that holds its index, its HEAD and all that its reflog and its own refs name.
    pub pin: Option<String>,
}

/// Fast-forwards the local copy of a long-lived branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FastForward {
    pub name: String,
    #[serde(with = "hex")]
    pub from: ObjectId,
    #[serde(with = "hex")]
    pub to: ObjectId,
}

/// Switches the main worktree to a branch's target, and deletes the branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeaveBranch {
    #[serde(with = "any_path")]
    pub worktree: PathBuf,
    pub trunk: String,
    /// What to make the local copy of the target from, if there is none.
    pub track: Option<String>,
    pub branch: DeleteBranch,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteBranch {
    pub name: String,
    #[serde(with = "hex")]
    pub tip: ObjectId,
    /// It never had a commit of its own, which its reflog has to show again after an undo.
    pub unused: bool,
    /// The keys and values of its section in the repository's settings.
    pub settings: Vec<(String, String)>,
    /// The text of its reflog, where git keeps that in a file.
    #[serde(default)]
    pub reflog: String,
    /// Its moves up to `tip`, where git does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DropStash {
    #[serde(with = "hex")]
    pub id: ObjectId,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteRemoteBranch {
    pub remote: String,
    pub name: String,
    #[serde(with = "hex")]
    pub tip: ObjectId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RestoreStash {
    /// The saved work that has it.
    #[serde(with = "hex::option")]
    pub saved: Option<ObjectId>,
    pub stash: DropStash,
}

/// Deletes a closed record's saved work from a remote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteSentWork {
    pub remote: String,
    pub key: String,
    #[serde(with = "hex")]
    pub commit: ObjectId,
}

/// Lets go of the saved work of closed records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FreeWork {
    pub keys: Vec<String>,
}

/// Deletes what an earlier operation keeps for undo.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Free {
    pub id: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dismiss {
    pub grounds: BTreeSet<(String, String)>,
}
