//! The work that is saved beside a record: commits, the index, changed and untracked files, stashes.
//!
//! Nothing here changes a checkout. The store says which record a snapshot belongs to.

mod capture;
mod compare;
mod disk;
mod merging;
mod outgoing;
mod presence;
mod snapshot;
mod workspace;

pub use capture::{Capture, Files};
pub use compare::{Compared, compare};
pub use disk::OnDisk;
pub use merging::Merging;
pub use outgoing::Outgoing;
pub use presence::{BESIDE, Present};
pub use snapshot::{Change, Part, Snapshot, Stash};
pub use workspace::Workspace;
