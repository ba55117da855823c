//! Writes files whole or not at all.

use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Result, fault};

const UNFINISHED: &str = ".wrapup-unfinished-";

/// Fails where the file exists.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let created = beside(path, bytes).and_then(|file| Ok(file.persist_noclobber(path)?));
    created.map(drop).map_err(|cause| Error::write(path, cause))
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let replaced = beside(path, bytes).and_then(|file| Ok(file.persist(path)?));
    replaced.map(drop).map_err(|cause| Error::write(path, cause))
}

/// Removes what a killed writer left. Only for the holder of the store's lock.
pub fn sweep(folder: &Path) {
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if file.file_name().to_string_lossy().starts_with(UNFINISHED) {
            _ = std::fs::remove_file(file.path());
        }
    }
}

fn beside(path: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // Made as any other file would be, since a temporary file's mode is private.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    fault::point("file written");
    Ok(file)
}
