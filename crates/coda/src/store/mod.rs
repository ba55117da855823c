//! Where records live.
//!
//! A record is a Markdown file in a folder, committed to a ref. Until it is committed it is a draft.
//! Reading takes the union of every place that one may be in; writing only ever adds a file.

mod bytes;
mod destination;
mod drafts;
mod entry;
mod exchanged;
mod folders;
mod index;
mod landed;
mod list;
mod location;
mod lock;
mod merge;
mod record_ref;
mod reflection;
mod saved;
mod saving;
mod sending;
mod since;
mod sync;
mod tip_folders;
mod union;
mod way_back;
mod whereabouts;
mod write;
mod writer;

pub use bytes::{decode, read, read_from};
pub use entry::{Entry, Records, Source};
pub use folders::Store;
pub use index::Shared;
pub use merge::Synced;
pub use reflection::{Reflection, Saved};
pub use saved::{ClosedWork, SavedWork};
pub use saving::{Receipt, Saving};
pub use sending::{Sent, Unsent};
pub use since::Since;
pub use whereabouts::{Located, Locator, Whereabouts};
pub use writer::{Outcome, Secrets, finishing};
