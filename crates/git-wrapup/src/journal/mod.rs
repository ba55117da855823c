//! The record of every operation, written before it acts.

mod operation;
pub(crate) mod pins;

pub use operation::*;
