//! All access to git.
//!
//! Settings, refs, status and every write go through `git` itself, so that they mean what they mean
//! to the user's git. Objects are read in process, where a survey needs many thousands of them.

mod command;
mod config;
mod globs;
pub mod hex;
pub mod network;
mod objects;
pub mod reflog;
mod refs;
mod repo;
mod sieve;
mod status;
mod trunk;
mod unpacked;

pub use command::{Git, path};
pub use config::Config;
pub use gix_hash::ObjectId;
pub use globs::Globs;
pub use objects::{Commit, Entry, Objects, short};
pub use refs::Refs;
pub use repo::Repo;
pub use sieve::suspects;
pub use status::{Changed, Status, operation};
pub use trunk::{Trunk, label};
