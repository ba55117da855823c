//! `resume --restore`: decides where a record's work goes, and puts it there as one operation.

mod aside;
mod plan;
mod route;

pub use plan::Restoration;
