//! Sessions as the agents' own transcripts tell them. A transcript is only ever read, and only
//! identifiers and its session's title are kept from it.

mod cache;
mod reading;
mod running;
mod summary;

pub use summary::{Extent, Summary, Transcripts};
