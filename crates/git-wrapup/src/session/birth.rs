//! When a folder was made, by which it is told from a later one of the same name.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    entry::{Origin, Scratch},
    ledger::LedgerDir,
};
use crate::system::{stored, walk::dated};

/// When a folder was made. A copy that undo restored from another file system has its original's time.
pub fn folder_birth(path: &Path) -> Option<Timestamp> {
    let born = on_disk(path)?;
    let original = || serde_json::from_slice(&fs::read(original_of(born)?).ok()?).ok();
    original().or(Some(born))
}

/// If this cannot be written, the folder is taken for a different one, and is not removed.
pub fn restore_birth(path: &Path, born: Timestamp) {
    if let Some(file) = on_disk(path).filter(|now| *now != born).and_then(original_of) {
        let _ = stored::write_json(&file, &born);
    }
}

fn on_disk(path: &Path) -> Option<Timestamp> {
    dated(fs::symlink_metadata(path).ok().filter(fs::Metadata::is_dir)?.created())
}

/// It is beside the ledgers, so as to expire as they do.
fn original_of(copy: Timestamp) -> Option<PathBuf> {
    Some(LedgerDir::of_user()?.file(&copy.as_nanosecond().to_string(), "born"))
}

impl Scratch {
    pub fn new(path: PathBuf, origin: Origin) -> Self {
        Self { born: folder_birth(&path), path, origin }
    }

    pub fn pad(path: PathBuf) -> Self {
        Self { path, born: None, origin: Origin::Pad }
    }
}
