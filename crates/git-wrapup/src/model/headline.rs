//! The few words that an item gets in a list.

use derive_more::Display;

use super::id::Id;

/// Its texts may hold a secret, so hide that before showing them.
#[derive(Debug, Clone, Default)]
pub struct Headline {
    /// What it is about: a commit's subject, a ticket's title, or a process's command and port.
    pub subject: String,
    /// How it stands, where that can be said in fewer words than its reason has.
    pub status: Option<String>,
    /// What another source knows about it.
    pub news: Option<String>,
    pub risk: Option<Risk>,
    /// The item that it is one piece of work with, such as a worktree's branch.
    pub goes_with: Option<Id>,
    /// When its work landed, in seconds since 1970.
    pub landed_at: Option<i64>,
}

/// Why work would be lost with this machine.
#[derive(Debug, Display, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Risk {
    #[display("uncommitted")]
    Uncommitted,
    #[display("not pushed")]
    NotPushed,
    #[display("deleted on the remote")]
    GoneFromRemote,
    #[display("stashed")]
    Stashed,
}

impl Headline {
    pub fn new(status: impl Into<String>, subject: impl Into<String>) -> Self {
        Self { status: Some(status.into()), subject: subject.into(), ..Self::default() }
    }
}
