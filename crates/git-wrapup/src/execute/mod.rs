//! The only code that removes or writes anything on a survey's word, and that takes it back.

mod actions;
mod executor;
mod plan;
mod restoring;
mod target;
pub mod undo;

pub use executor::{Chosen, Intent};
pub use plan::{Plan, cautions};
pub use restoring::Restoration;
pub use target::{Done, SurveyTarget, carry_out};
