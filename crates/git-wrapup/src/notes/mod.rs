//! What only the conversation knows: decisions that are written nowhere, and findings that belong
//! to other work. A note outlives its session, until it is applied or dismissed.

mod adr;
mod folders;
pub(crate) mod home;
pub(crate) mod note;
mod skeleton;
pub(crate) mod store;

pub use store::{add, mark_asked};
