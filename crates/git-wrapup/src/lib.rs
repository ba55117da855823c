//! Everything behind `git wrapup` but its command line. Nothing here prints or asks.
//!
//! A survey runs one way: [`sources`] observe and classify, [`resolve`] decides, and [`execute`] acts.

pub mod across;
pub mod agents;
pub mod brief;
mod calls;
pub mod closing;
pub mod doctor;
pub mod execute;
mod forge;
pub mod hook;
pub mod journal;
pub mod leftovers;
mod local;
pub mod model;
pub mod next;
pub mod notes;
pub mod parking;
pub mod pieces;
mod reach;
pub mod resolve;
mod roster;
pub mod session;
pub mod setup;
pub mod sizes;
mod sources;
pub mod stale;
pub mod survey;
pub mod system;
mod threads;
pub mod track;
mod transcripts;
