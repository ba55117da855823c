//! Reads the repository itself: branches, worktrees, stashes and the trunk. Every source builds on it.

mod branches;
mod facts;
mod fetch;
mod hidden;
mod inspect;
mod marks;
pub(crate) mod nested;
mod read;
pub(crate) mod reflog;
mod tips;
pub(crate) mod worktrees;

pub use facts::*;
pub use inspect::inspect;
pub use read::read;
