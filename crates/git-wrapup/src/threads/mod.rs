//! Groups the live work of a survey into threads to park.

mod propose;
pub mod work;

pub use propose::propose;
