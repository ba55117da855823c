//! What a survey is made of. These types are data: they import nothing else of this crate.

pub mod action;
mod headline;
mod hold;
mod id;
mod item;
mod restore;
mod survey;
pub mod tracker;

pub use action::Action;
pub use headline::{Headline, Risk};
pub use hold::{Effect, Hold, Holder};
pub use id::{Id, Kind};
pub use item::{Evidence, Item, ItemSession, Owner, Proposal, State, as_date};
pub use survey::{
    Findings, Live, Next, Options, Remark, RepoTotals, Suggestion, Survey, Thread, Unchecked,
};
