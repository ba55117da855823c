//! The commands for records.

pub mod close;
pub mod park;
pub mod parked;
pub mod resume;
pub mod show;
pub mod sync;
