//! Reads the repository itself: branches, worktrees, stashes and their targets. Every source builds on it.

mod branches;
mod facts;
mod fetch;
pub(crate) mod hidden;
mod inspect;
mod jujutsu;
mod marks;
pub(crate) mod nested;
mod read;
mod tips;
pub(crate) mod worktrees;

pub use facts::*;
pub use inspect::inspect;
pub use read::read;
