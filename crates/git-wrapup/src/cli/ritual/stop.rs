//! Why the ritual does not go on.

use coda::{Error, Result};

use crate::cli::keys::Cancelled;

/// As a shell reports a command that Ctrl-C ended.
pub const STOPPED: u8 = 130;

#[derive(derive_more::From)]
pub enum Stop {
    /// Esc or Ctrl-C.
    Cancelled(Cancelled),
    Failed(Error),
}

pub type Asked<T> = Result<T, Stop>;
