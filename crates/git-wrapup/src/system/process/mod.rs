//! The processes of this machine.

mod callers;
mod glance;
mod role;
mod stop;
mod table;

pub use callers::{callers, part_of};
pub use glance::{Glance, Use, boot_time, is_sandboxed, may_listen, open_files};
pub use role::Role;
pub use stop::stop;
pub use table::{Process, Table};
