//! The requests that change nothing, one file for each.

pub mod actions;
pub mod completion;
pub mod hover;
pub mod lens;
pub mod links;
pub mod symbols;
