//! What every forge has, in the words that the rest of this module uses.

use coda::{git::ObjectId, time::DAY};

use crate::model::tracker::{Key, TextLocation};

/// How long work that no longer has a branch stays in the survey.
pub const LATELY: i64 = 7 * DAY;

#[derive(Debug, Clone)]
pub struct Text {
    pub place: TextLocation,
    pub body: String,
    /// Whether the token's owner wrote it.
    pub mine: bool,
    /// In seconds since 1970, as are all times here.
    pub written: i64,
    /// GitHub's node id, which its mutations take in place of a number.
    pub handle: String,
}

#[derive(Debug, Clone)]
pub struct Ticket {
    pub key: Key,
    pub title: String,
    pub url: String,
    pub open: bool,
    /// Someone closed it, and someone opened it again.
    pub reopened: bool,
    pub closed: Option<i64>,
    pub labels: Vec<String>,
    pub description: Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Closed,
    Merged,
    Open,
}

#[derive(Debug, Clone)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub stage: Stage,
    pub author: String,
    pub head: ObjectId,
    /// The name of the branch that it proposes, which may be in a fork, or gone.
    pub branch: String,
    pub base: String,
    /// The commit that merging it put on its base.
    pub merged_as: Option<ObjectId>,
    /// When it was merged or closed.
    pub ended: Option<i64>,
    /// Issues that the forge itself holds it to close.
    pub closes: Vec<u64>,
    pub description: Text,
}

/// What stands between an open pull request and its merge, checks aside.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    pub draft: bool,
    pub conflict: bool,
    /// It conflicts, or the forge is still working that out, and does not say which.
    pub unmergeable: bool,
    /// The forge has yet to work out whether it can be merged.
    pub undecided: bool,
    /// It must be brought up to date with its base first.
    pub behind: bool,
    pub queued: bool,
    /// It will be merged once nothing blocks it.
    pub automatic: bool,
    pub changes_requested_by: Vec<String>,
    /// Asked for a review, and yet to give it.
    pub reviewers: Vec<String>,
    pub needs_approval: bool,
    /// A rule of the forge's blocks it that none of the above explains.
    pub blocked: bool,
    /// The token's owner has no right to merge it.
    pub needs_maintainer: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckResult {
    Passed,
    Pending,
    Failed,
    /// It was cancelled, or waits for someone to start it.
    NotRun,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub name: String,
    pub result: CheckResult,
    /// Tells apart checks of one name, of which neither is a rerun of the other.
    pub workflow: String,
    /// A rerun has a higher number than the run that it replaces.
    pub order: i64,
}

#[derive(Debug, Clone)]
pub struct Release {
    pub tag: String,
    pub draft: bool,
}

/// A branch in one repository of the forge.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hosted {
    pub slug: String,
    pub name: String,
}

/// What the forge itself needs a branch for.
#[derive(Debug, Clone, Default)]
pub struct Guard {
    pub protected: bool,
    /// Open pull requests that are to be merged into it.
    pub base_of: Vec<u64>,
    /// Whether two or more pull requests were merged into it.
    pub has_taken_work: bool,
}
