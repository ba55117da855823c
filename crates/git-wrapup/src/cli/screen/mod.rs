//! Asks questions on the terminal, below what is already there.

mod frame;
mod keyboard;
pub mod line;
pub mod prompt;

pub use frame::{Screen, restore};
pub use keyboard::{Cancelled, Input, Wanted};
