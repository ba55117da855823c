//! What this clone has learnt from its syncs. It is kept in `work/exchanged.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Store, saved};
use crate::{Context, Result, file};

/// From the key of each saved work to its commit's id.
pub(super) type Listing = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Exchanged {
    version: u32,
    /// The names of the records that came from another clone, and are about uncommitted work.
    pub received: BTreeSet<String>,
    /// The saved work that each remote had when it was last asked.
    pub remotes: BTreeMap<String, Listing>,
}

impl Store {
    pub(super) fn exchanged(&self) -> Result<Exchanged> {
        let empty = Exchanged { version: 1, received: BTreeSet::new(), remotes: BTreeMap::new() };
        Ok(saved::read_json(&self.work_folder().join("exchanged.json"))?.unwrap_or(empty))
    }

    /// The caller holds the lock.
    pub(super) fn note_exchange(&self, change: impl FnOnce(&mut Exchanged)) -> Result<()> {
        let before = self.exchanged()?;
        let mut after = before.clone();
        change(&mut after);
        after.remotes.retain(|_, listing| !listing.is_empty());
        if after == before {
            return Ok(());
        }
        let json = serde_json::to_vec(&after).context("cannot note the exchange")?;
        file::replace_durably(&self.work_folder().join("exchanged.json"), &json)
    }
}
