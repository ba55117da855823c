//! What the proof says about one tip.

use serde::{Deserialize, Serialize};

use crate::git::{ObjectId, Objects};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    Commit(ObjectId),
    /// Its staged and untracked files count too.
    Stash(ObjectId),
}

impl Subject {
    pub fn id(self) -> ObjectId {
        match self {
            Self::Commit(id) | Self::Stash(id) => id,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The trunk's history holds the work, first at `commit`.
    Landed { commit: ObjectId, how: How },
    /// It landed, and a later commit took all of it back.
    Reverted { landed: ObjectId, reverted: ObjectId },
    /// No commit of the trunk holds it. These paths are some of what is lacking.
    Missing { paths: Vec<String> },
    /// Its commits cancel each other out.
    Empty,
    /// It shares no history with the trunk.
    Unrelated,
    /// This clone lacks what it would take to tell.
    Unknown { why: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum How {
    /// The tip is on the trunk's first-parent line.
    FastForward,
    /// The tip is an ancestor of the trunk, by way of a merge.
    Merge,
    /// Merging the tip into the commit would change nothing: a squash, a rebase or a cherry-pick.
    Content,
}

/// A verdict, and where the tip left the trunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    pub verdict: Verdict,
    /// Where the tip left the trunk.
    pub base: Option<ObjectId>,
    /// How many commits the tip has that the trunk lacks.
    pub ahead: usize,
    /// The newest of those commits, tip first.
    pub own: Vec<ObjectId>,
}

/// A tip's subject and date, for the report.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Caption {
    pub subject: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// It landed as a commit with the same subject.
    pub rebased: bool,
}

impl Caption {
    pub fn read(objects: &Objects, tip: ObjectId, verdict: &Verdict) -> Self {
        let about =
            |id| objects.commit(id).map(|commit| (commit.subject().to_owned(), commit.time));
        let (subject, time) = about(&tip).unwrap_or_default();
        let rebased = matches!(verdict, Verdict::Landed { commit, how: How::Content }
            if about(commit).unwrap_or_default().0 == subject);
        Self { subject, time, rebased }
    }
}

impl Landing {
    pub fn unknown(why: impl Into<String>) -> Self {
        Self::of(Verdict::Unknown { why: why.into() })
    }

    /// With no base, and no commits of its own.
    pub(super) fn of(verdict: Verdict) -> Self {
        Self { verdict, base: None, ahead: 0, own: Vec::new() }
    }

    /// The trunk commit that holds the work.
    pub fn landed_as(&self) -> Option<ObjectId> {
        match self.verdict {
            Verdict::Landed { commit, .. } => Some(commit),
            _ => None,
        }
    }
}
