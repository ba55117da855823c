//! Opens the records for a command.

use coda::{Result, git::Repo, store::Store, text};

use crate::cli::{here, output};

/// The store, having first said what a killed command left undone in it.
pub fn open() -> Result<(Repo, Store)> {
    let repo = here::repo()?;
    let store = Store::open(&repo)?;
    if let Some(unfinished) = store.take_unfinished() {
        warn(&unfinished);
    }
    Ok((repo, store))
}

pub fn warn(sentence: &str) {
    output::aside(format_args!("warning: {}", text::line(sentence)));
}
