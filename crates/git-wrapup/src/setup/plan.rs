//! The changes to files that `setup` is going to make.

use std::{fs, path::PathBuf};

use coda::{Context, Error, Result};

use crate::system::user_file;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Install,
    Remove,
}

/// One file, as it is and as it will be. `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Where the file is the user's, what goes into it or comes out. The rest may hold an API key.
    pub entries: Vec<String>,
}

/// A file of the user's with our part in or out, and that part in words.
pub struct Edited {
    pub text: String,
    pub entries: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// Files that stay although they were to go, because somebody has edited them.
    pub kept: Vec<PathBuf>,
    /// Folders that go if the changes leave them empty.
    pub(super) folders: Vec<PathBuf>,
}

impl Plan {
    pub(super) fn set(&mut self, before: Option<String>, path: PathBuf, after: Option<String>) {
        if before != after {
            self.changes.push(Change { path, before, after, entries: Vec::new() });
        }
    }

    pub fn edit(&mut self, path: PathBuf, edit: impl Fn(&str) -> Result<Edited>) -> Result<()> {
        let before = user_file::read(&path)?;
        let found = before.as_deref().unwrap_or_default();
        let Edited { text, entries } = edit(found).context(path.display())?;
        if text != found {
            self.changes.push(Change { path, before, after: Some(text), entries });
        }
        Ok(())
    }

    pub fn carry_out(&self) -> Result<()> {
        // A running agent saves its own settings, perhaps while the person reads the plan.
        for change in &self.changes {
            if user_file::read(&change.path)? != change.before {
                return Err(Error::new(format!("{} has just changed", change.path.display()))
                    .hint("run this again"));
            }
        }
        for Change { path, after, .. } in &self.changes {
            user_file::set(path, after.as_deref())?;
        }
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
