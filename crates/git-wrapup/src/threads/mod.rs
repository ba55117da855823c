//! Groups the live work of a survey into threads to park.

mod parking;
mod propose;
pub mod work;

pub use parking::parking;
pub use propose::propose;
