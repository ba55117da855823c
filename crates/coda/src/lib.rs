//! Parked threads of work in a git repository.
//!
//! `git wrapup` and `coda-lsp` are both built on this crate. It prints nothing and asks nothing.

mod error;
pub mod fault;
pub mod git;
pub mod landing;
pub mod text;

pub use error::{Context, Error, Result};
