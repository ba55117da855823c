//! Pull requests, checks, releases, issues, and what links to a branch.

mod answers;
mod branch;
mod classify;
mod facts;
mod observe;

pub use facts::ForgeFacts;
pub use observe::{begin, finish};
