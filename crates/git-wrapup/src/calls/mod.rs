//! Turns a tool call into claims, for the hooks and for transcripts alike. `traces` reads the names in
//! a call, and `proof` keeps those that were made while it ran.

mod engine;
mod glance;
mod moves;
mod paths;
mod proof;
mod shell;
mod step;
mod traces;
mod window;
mod world;

pub use engine::engine_claims;
pub use proof::{Made, Proof};
pub use traces::{needs, traces};
pub use window::{LATENCY, Window};
pub use world::World;
