//! Why the ritual does not go on.

use coda::{Error, Result};

use crate::cli::screen::Cancelled;

/// As a shell reports a command that Ctrl-C ended.
pub const STOPPED: u8 = 130;

#[derive(derive_more::From)]
pub enum Stop {
    /// Esc or Ctrl-C.
    #[from(skip)]
    Cancelled,
    Failed(Error),
}

pub type Asked<T> = Result<T, Stop>;

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}
