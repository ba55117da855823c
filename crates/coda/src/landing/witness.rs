//! What lets a verdict stand after new commits, without a new proof.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{index::Index, patch::Patch, reader::Reader};
use crate::Result;

/// A file, and a change that no version of it holds. The verdict stands until a new version does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witness {
    pub path: BString,
    /// `None` where any new version calls for a new proof.
    pub patch: Option<Patch>,
}

/// The witnesses as they are after the commits of `index`, unless one of them has fallen.
pub fn outlast(
    reader: &mut Reader,
    index: &Index,
    witnesses: &[Witness],
) -> Result<Option<Vec<Witness>>> {
    let mut standing = Vec::new();
    for witness in witnesses {
        let (mut patch, mut names, mut nth) =
            (witness.patch.clone(), vec![witness.path.clone()], 0);
        while let Some(name) = names.get(nth).cloned() {
            nth += 1;
            // Newest first, since a pack stores an older version as a delta on a newer one.
            for version in index.versions(reader, &name, 0)?.iter().rev() {
                let Some(patch) = &mut patch else { return Ok(None) };
                if patch.is_in(reader, version.entry)? {
                    return Ok(None);
                }
                if version.entry.is_none() {
                    let moved = index.renamed(reader, version.rank, &name, |_| true)?;
                    names.extend(moved.map(BString::from).filter(|new| !names.contains(new)));
                }
            }
        }
        let patch = patch.map(Patch::lightened);
        standing.extend(names.into_iter().map(|path| Witness { path, patch: patch.clone() }));
    }
    Ok(Some(standing))
}
