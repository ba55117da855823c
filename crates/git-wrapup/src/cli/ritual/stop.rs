//! Why the ritual does not go on.

use coda::{Error, Result};

use crate::cli::keys::Cancelled;

#[derive(derive_more::From)]
pub enum Stop {
    /// Esc or Ctrl-C.
    Cancelled(Cancelled),
    Failed(Error),
}

pub type Asked<T> = Result<T, Stop>;
