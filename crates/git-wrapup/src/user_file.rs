//! Reads and replaces a text file that is the user's own.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use coda::{Context, Error, Result};

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(format_args!("cannot read {}", path.display())),
    }
}

/// Replaces a file in one step. It keeps its mode, and a link into somebody's dotfiles stays a link.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let Ok(real) = path.canonicalize() else {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            return fs::write(path, text);
        };
        let mut file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
        file.as_file().sync_all()?;
        Ok(file.persist(real).map(drop)?)
    };
    write().map_err(|cause| Error::write(path, cause))
}

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
