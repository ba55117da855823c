//! Files and folders outside git: scratch, handoffs, and files that may be the deliverable.

mod claims;
mod classify;
mod facts;
mod handoff;
mod observe;

pub use observe::observe;
