//! The long-lived branches of a repository, and which of them work lands in.

mod find;
mod line;
mod names;
mod settings;

pub use find::Targets;
pub use line::{Landed, Role, Target};
pub use names::is_release_tag;
