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
    /// The target's history holds the work, first at `commit`.
    Landed { commit: ObjectId, how: How },
    /// It landed, and a later commit took it back.
    Reverted { landed: ObjectId, reverted: ObjectId },
    /// It copies a commit that the target already had, so it was meant for some other branch.
    Copied { original: ObjectId },
    /// No commit of the target holds it. These paths are some of what is lacking.
    Missing { paths: Vec<String> },
    /// Its commits cancel each other out.
    Empty,
    /// It shares no history with the target.
    Unrelated,
    /// This clone lacks what it would take to tell.
    Unknown { why: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum How {
    /// The tip is on the target's first-parent line.
    FastForward,
    /// The tip is an ancestor of the target, by way of a merge.
    Merge,
    /// Merging the tip into the commit would change nothing: a squash, a rebase or a cherry-pick.
    Content,
}

/// A verdict, and where the tip left its target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    pub verdict: Verdict,
    pub base: Option<ObjectId>,
    /// How many commits the tip has that the target lacks.
    pub ahead: usize,
    /// The newest of those commits, tip first.
    pub own: Vec<ObjectId>,
    /// It landed inside something larger that was merged, such as a release line.
    pub is_indirect: bool,
}

/// A tip's subject and date, for the report.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Caption {
    pub subject: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// It landed as a commit with the same subject.
    pub rebased: bool,
    /// When the commit that holds its content was made.
    pub landed: Option<i64>,
}

impl Caption {
    pub fn read(objects: &Objects, tip: ObjectId, verdict: &Verdict) -> Self {
        let about =
            |id| objects.commit(id).map(|commit| (commit.subject().to_owned(), commit.time));
        let (subject, time) = about(&tip).unwrap_or_default();
        let (same, landed) = match verdict {
            Verdict::Landed { commit, how: How::Content }
            | Verdict::Reverted { landed: commit, .. } => about(commit).ok().unzip(),
            _ => (None, None),
        };
        Self { rebased: same.as_ref() == Some(&subject), subject, time, landed }
    }
}

impl Landing {
    pub fn unknown(why: impl Into<String>) -> Self {
        Self::of(Verdict::Unknown { why: why.into() })
    }

    /// With no base, and no commits of its own.
    pub(super) fn of(verdict: Verdict) -> Self {
        Self { verdict, base: None, ahead: 0, own: Vec::new(), is_indirect: false }
    }

    /// The commit of the target that holds the work.
    pub fn landed_as(&self) -> Option<ObjectId> {
        match self.verdict {
            Verdict::Landed { commit, .. } => Some(commit),
            _ => None,
        }
    }
}
