//! All access to git.
//!
//! Settings and status go through `git` itself, so that they mean what they mean to the user's git.
//! Objects are read and written in process, where thousands may be needed. So are refs, and the settings
//! of many repositories at once, unless there is anything unusual about their files.

pub mod any_path;
mod command;
mod config;
mod globs;
pub mod hex;
pub mod network;
mod objects;
mod pins;
pub mod reflog;
mod refs;
mod repo;
mod sieve;
mod status;
mod tags;
mod trees;
mod trunk;
mod unpacked;

pub use command::{Git, nul_ended, path};
pub use config::{Config, UserConfig};
pub use gix_hash::ObjectId;
pub use globs::Globs;
pub use objects::{Commit, Entry, Objects, short};
pub use pins::Pins;
pub use refs::Refs;
pub use repo::Repo;
pub use sieve::suspects;
pub use status::{Changed, Staged, Status, operation};
pub use tags::tags;
pub use trees::Trees;
pub use trunk::{Trunk, label};
