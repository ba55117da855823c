//! Reads and replaces a text file that is the user's own.

use std::{fs, io, path::Path};

use coda::{Context, Error, Result, file};

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(format_args!("cannot read {}", path.display())),
    }
}

/// Replaces a file in one step. It keeps its mode, and a link into somebody's dotfiles stays a link.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    file::replace_durably(&real, text.as_bytes())
}

/// As [`replace`]. With no text, it removes the file.
pub fn set(path: &Path, text: Option<&str>) -> Result<()> {
    let remove = || fs::remove_file(path).map_err(|cause| Error::write(path, cause));
    text.map_or_else(remove, |text| replace(path, text))
}

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
