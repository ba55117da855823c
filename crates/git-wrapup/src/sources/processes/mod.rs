//! Processes that a session started or that work in its folders, and the paths that they use.

mod classify;
mod facts;
mod observe;
mod starter;

pub use observe::observe;
