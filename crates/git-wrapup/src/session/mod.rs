//! Sessions, and the ledgers in which `start`, `track` and the agents' hooks note what each one made.

pub(crate) mod account;
pub(crate) mod baseline;
pub(crate) mod birth;
pub(crate) mod bounds;
pub(crate) mod caller;
pub mod entry;
pub(crate) mod host;
pub(crate) mod ledger;
pub mod lifetime;
pub(crate) mod participant;
pub(crate) mod trace;
pub(crate) mod transcript;
pub mod wrap_up;
