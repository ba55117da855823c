//! The survey and the clean-up behind `git wrapup`. Nothing here prints or asks.
//!
//! Sources ([`local`], [`forge`], [`records`], [`session`]) look; [`sort`] decides; the
//! [`executor`] acts.

pub mod actions;
pub mod executor;
pub mod forge;
pub mod item;
pub mod journal;
pub mod keep;
pub mod local;
mod pins;
pub mod records;
pub mod session;
mod site;
pub mod sort;
pub mod stored;
pub mod survey;
pub mod transaction;
pub mod undo;
mod user_file;
mod walk;
