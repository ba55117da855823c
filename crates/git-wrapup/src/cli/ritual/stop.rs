//! Why the ritual does not go on.

use coda::{Error, Result};

use crate::cli::keys::Cancelled;

pub enum Stop {
    /// Esc or Ctrl-C.
    Cancelled,
    Failed(Error),
}

pub type Asked<T> = Result<T, Stop>;

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
