//! Reads and replaces a text file that is the user's own.

use std::{fs, io, path::Path};

use coda::{Context, Result, file};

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

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
