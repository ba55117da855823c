//! Parked threads of work in a git repository.
//!
//! `git wrapup` and `coda-lsp` are both built on this crate. It asks nothing, and prints only the log.

pub mod anchor;
mod cache_file;
pub mod checkout;
mod error;
pub mod fault;
pub mod file;
pub mod git;
pub mod landing;
pub mod lock;
pub mod log;
pub mod parallel;
pub mod record;
pub mod saved;
pub mod secret;
pub mod store;
pub mod target;
pub mod text;
pub mod thread;
pub mod time;
mod versioned;
pub mod written;

pub use error::{Context, Error, ErrorKind, Result};
