//! Writes our own files so that a crash leaves the old one or the new one.

use std::{fs, path::Path};

use coda::{Context, Error, Result, file};
use serde::Serialize;

/// Makes `dir` and its missing parents, readable by the user alone.
pub fn private_dir(dir: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir).map_err(|cause| Error::write(dir, cause))
}

/// Replaces `path` with `value` as JSON, readable by the user alone, and waits for the disk.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    private_dir(path.parent().expect("a stored file is in a folder"))?;
    let json =
        serde_json::to_vec(value).context(format_args!("cannot write {}", path.display()))?;
    file::replace_privately(path, &json)
}
