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
    /// When it first ran a command that may have left a process.
    pub detached: Option<Timestamp>,
    /// When it last ran `git wrapup close`.
    pub closed: Option<Timestamp>,
    pub may_be_running: bool,
}

impl Transcript {
    pub fn has_touched(&self, common_dir: &Path) -> bool {
        self.touched.iter().any(|checkout| checkout.common_dir == common_dir)
    }
}
