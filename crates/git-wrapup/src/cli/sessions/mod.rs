//! The commands for sessions.

pub mod hook;
pub mod list;
pub mod note;
pub mod setup;
pub mod start;
pub mod track;
