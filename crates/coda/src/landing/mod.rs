//! Proves by content that work has landed.

mod verdict;

pub use verdict::{How, Landing, Verdict};
