//! Where one part of a record's work is put in place. The journal stores it.

use std::path::{Path, PathBuf};

use coda::git::{ObjectId, Status, any_path, hex};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct RestoreWork {
    /// The commit of the saved work. Without one there are no changes, only a branch.
    #[serde(with = "hex::option")]
    pub saved: Option<ObjectId>,
    /// Which of its parts this is.
    pub part: usize,
    /// Where the work goes on.
    pub head: Head,
    /// The tip that the branch had, unless it is a new one.
    #[serde(with = "hex::option")]
    pub branch_was: Option<ObjectId>,
    /// The remote and the branch there that a new branch tracks.
    pub upstream: Option<(String, String)>,
    pub place: RestoreLocation,
    /// The positions of the changes whose file was in place already. Undo leaves those.
    pub had_file: Vec<usize>,
    /// The same for the index.
    pub had_index: Vec<usize>,
    /// The saved merge was under way already.
    pub was_merging: bool,
}

/// Takes changes that are exactly some saved work out of their checkout. It holds the restore that
/// would put them back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PutAside(pub RestoreWork);

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RestoreLocation {
    /// The branch is not checked out.
    #[default]
    None,
    Checkout {
        #[serde(with = "any_path")]
        path: PathBuf,
        was: Head,
    },
    NewWorktree {
        #[serde(with = "any_path")]
        path: PathBuf,
    },
}

/// What a checkout has checked out.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// `None` when it is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    #[serde(with = "hex::option")]
    pub commit: Option<ObjectId>,
}

impl RestoreLocation {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::None => None,
            Self::Checkout { path, .. } | Self::NewWorktree { path } => Some(path),
        }
    }
}

impl Head {
    pub fn of(status: &Status) -> Self {
        Self { branch: status.branch.clone(), commit: status.head }
    }

    /// Whether both are on one branch, at whatever commit, or detached at one commit.
    pub fn is_like(&self, other: &Self) -> bool {
        self.branch == other.branch && (self.branch.is_some() || self.commit == other.commit)
    }

    /// As git takes it.
    pub fn name(&self) -> String {
        self.branch.clone().or(self.commit.map(|id| id.to_string())).unwrap_or_default()
    }
}
