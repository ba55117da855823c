//! What a survey is made of. These types are data: they import nothing else of this crate.

pub mod action;
pub mod encoding;
mod hold;
mod id;
mod item;
mod survey;
pub mod tracker;

pub use action::Action;
pub use hold::{Effect, Hold, Holder};
pub use id::{Id, Kind};
pub use item::{Evidence, Item, Owner, Proposal, State};
pub use survey::{Findings, Live, Next, Options, Remark, Suggestion, Survey, Thread, Unchecked};
