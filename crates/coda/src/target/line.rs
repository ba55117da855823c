//! One long-lived branch.

use std::sync::Arc;

use crate::git::{ObjectId, label};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// What is released from: `main`, `production`.
    Main,
    /// What features are merged into ahead of a release: `develop`.
    Development,
    /// One version's line: `1.x`.
    Release,
    /// Long-lived, but work that is merged into it has not landed: `staging`.
    Kept,
}

/// A long-lived branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    /// The remote whose copy of it counts; `None` where the local branch is all there is.
    pub remote: Option<String>,
    pub tip: ObjectId,
    pub role: Role,
    /// The evidence that it is long-lived: "named for a version line".
    pub why: String,
    pub is_trunk: bool,
}

impl Target {
    /// A branch on a remote that something other than its name shows to be long-lived.
    pub fn shown(remote: &str, name: &str, tip: ObjectId, role: Role, why: &str) -> Self {
        let remote = Some(remote.to_owned());
        Self { name: name.to_owned(), remote, tip, role, why: why.to_owned(), is_trunk: false }
    }

    /// As people write it: `origin/release/1.x`.
    pub fn label(&self) -> String {
        label(self.remote.as_deref(), &self.name)
    }

    pub fn takes_work(&self) -> bool {
        self.role != Role::Kept
    }
}

/// The commit that holds some work, and the target that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Landed {
    pub commit: ObjectId,
    pub target: Arc<Target>,
}
