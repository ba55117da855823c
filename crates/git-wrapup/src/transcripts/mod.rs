//! Sessions as the agents' own transcripts tell them. A transcript is only ever read, and only
//! identifiers and its session's title are kept from it.

mod cache;
mod pruned;
mod reading;
mod refresh;
mod running;
mod summary;

pub use pruned::last_write_if_over;
pub use refresh::Focus;
pub use summary::{Extent, Summary, Transcripts};
