//! This machine: its files, its processes and its container engine.

pub(crate) mod checkout;
pub(crate) mod engine;
pub(crate) mod keep;
pub(crate) mod markdown;
pub(crate) mod process;
pub(crate) mod repositories;
pub(crate) mod stored;
pub mod transaction;
pub(crate) mod user_file;
pub(crate) mod walk;
