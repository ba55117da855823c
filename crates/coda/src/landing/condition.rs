//! The conditions under which a cached verdict stays valid after new commits.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{index::Index, patch::Patch, reader::Reader};

/// A file, and a change that no version of it holds. The verdict is valid until a new version does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Condition {
    pub path: BString,
    /// `None` where any new version calls for a new proof.
    pub patch: Option<Patch>,
}

/// The conditions after the commits of `index`, with renames followed. `None` if one is broken
/// or cannot be checked.
pub fn recheck(reader: &mut Reader, index: &Index, old: &[Condition]) -> Option<Vec<Condition>> {
    let mut kept = Vec::new();
    for Condition { path, mut patch } in old.iter().cloned() {
        let (mut names, mut nth) = (vec![path], 0);
        while let Some(name) = names.get(nth).cloned() {
            nth += 1;
            // Newest first, since a pack stores an older version as a delta on a newer one.
            for version in index.versions(reader, &name, 0).ok()?.iter().rev() {
                if patch.as_mut()?.is_in(reader, version.entry).ok()? {
                    return None;
                }
                if version.entry.is_none() {
                    let moved = index.renamed(reader, version.rank, &name, |_| true).ok()?;
                    names.extend(moved.map(BString::from).filter(|new| !names.contains(new)));
                }
            }
        }
        let patch = patch.map(Patch::compacted);
        kept.extend(names.into_iter().map(|path| Condition { path, patch: patch.clone() }));
    }
    Some(kept)
}
