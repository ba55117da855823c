//! The client for a forge and its tracker. It decides nothing.
//!
//! `site` says which forge it is, `api` speaks to it, and `write` makes and reverses one write.

pub mod address;
pub mod api;
pub mod conventions;
pub mod dismissed;
pub mod doctor;
pub mod drafts;
pub mod model;
pub mod prose;
pub mod site;
mod ticket_name;
pub mod write;
