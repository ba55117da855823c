//! What an agent's transcripts say of one session.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::Claim;
use crate::{agents::Agent, system::checkout::Checkout};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claimed {
    pub claim: Claim,
    pub at: Timestamp,
    /// The common git directory of the repository in which it was claimed.
    pub repo: Option<PathBuf>,
    /// It was worked out afterwards. It holds only while the thing is still the one from that time.
    pub is_inferred: bool,
}

/// A branch that a call named in a worktree that is gone, and the call's start and end in milliseconds
/// since 1970. It is of whichever repository's reflog has it moving then.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StrayBranch(pub String, pub i64, pub i64);

/// Its subagents' work counts as its own.
#[derive(Debug, Clone)]
pub struct Transcript {
    pub agent: &'static Agent,
    pub title: Option<String>,
    /// The folder that it began in, and that its agent resumes it from.
    pub folder: PathBuf,
    /// The folder of its last call.
    pub last_folder: PathBuf,
    pub started: Timestamp,
    /// The time of its last row.
    pub ended: Timestamp,
    pub touched: Vec<Checkout>,
    pub claims: Vec<Claimed>,
    pub stray_branches: Vec<StrayBranch>,
    /// The stretches of time in which it made calls, in seconds since 1970.
    pub busy: Vec<(i64, i64)>,
    pub last_issued: Option<Timestamp>,
    /// When it first and last ran a command that may have left a process.
    pub detached: Option<(Timestamp, Timestamp)>,
    /// When it last ran `git wrapup close`.
    pub closed: Option<Timestamp>,
    pub may_be_running: bool,
}

impl Transcript {
    /// Whether something that changed at this second can be its doing. A call that is running has no end yet.
    pub fn was_busy(&self, second: i64) -> bool {
        let is_later = || self.may_be_running && self.busy.iter().all(|(_, end)| *end < second);
        self.busy.iter().any(|(start, end)| (start - 1..=*end).contains(&second)) || is_later()
    }

    pub fn has_touched(&self, common_dir: &Path) -> bool {
        self.touched.iter().any(|checkout| checkout.common_dir == common_dir)
    }
}
