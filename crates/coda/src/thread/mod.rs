//! Threads: the live work, grouped by evidence into what one next action would cover.

mod context;
mod files;
mod grouping;
mod work;

pub use context::{Here, here, in_checkout, note_place, noted_place};
pub use grouping::{Thread, group};
pub use work::Work;
