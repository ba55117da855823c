//! Containers and images that a session made or that belong to its folders, and the paths that they use.

mod classify;
mod facts;
mod observe;

pub use observe::observe;
