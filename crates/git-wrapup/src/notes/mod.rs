//! What only the conversation knows: decisions that are written nowhere, and findings that belong
//! to other work. A note outlives its session, until it is applied or dismissed.

mod adr;
pub(crate) mod home;
pub(crate) mod note;
pub(crate) mod store;

pub use store::{add, mark_asked};
