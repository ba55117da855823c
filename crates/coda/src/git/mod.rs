//! The one way to git.
//!
//! Settings, refs, status and every write go through `git` itself, so that they mean what they mean
//! to the user's git. Objects are read in process, where a survey needs many thousands of them.

mod command;
mod config;
pub mod network;
mod objects;
mod refs;
mod repo;
mod sieve;
mod status;
mod trunk;
mod unpacked;

pub use command::Git;
pub use config::Config;
pub use gix_hash::ObjectId;
pub use objects::{Commit, Entry, Objects};
pub use refs::{Ref, Refs};
pub use repo::Repo;
pub use sieve::suspects;
pub use status::{Changed, Status, operation};
pub use trunk::Trunk;

/// The first seven digits of an id, as people are shown it.
pub fn short(id: &ObjectId) -> String {
    id.to_hex_with_len(7).to_string()
}

/// A path as git printed it.
pub fn path(bytes: &[u8]) -> std::path::PathBuf {
    bstr::ByteSlice::to_path_lossy(bytes).into_owned()
}
