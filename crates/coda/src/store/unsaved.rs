//! What an editor does to a draft before it is committed. Nothing here touches a committed record.

use std::path::Path;

use super::Store;
use crate::{Error, Result, file};

impl Store {
    /// Writes the text of an unsaved buffer to its draft.
    pub fn save_draft(&self, path: &Path, text: &str) -> Result<()> {
        let _lock = self.lock()?;
        match self.committed_text(self.name_of(path)?)? {
            None => file::replace(path, text.as_bytes()),
            Some(committed) if committed.lines().eq(text.lines()) => Ok(()),
            Some(_) => Err(committed(path)),
        }
    }

    pub fn discard_draft(&self, path: &Path) -> Result<()> {
        let _lock = self.lock()?;
        if self.committed_text(self.name_of(path)?)?.is_some() {
            return Err(committed(path));
        }
        std::fs::remove_file(path).map_err(|cause| Error::write(path, cause))
    }

    fn name_of<'a>(&self, path: &'a Path) -> Result<&'a str> {
        let found = self.folder_of(path).map(|(_, name)| name);
        found.ok_or_else(|| Error::new(format!("{} is not a draft", path.display())))
    }
}

fn committed(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().display();
    Error::new(format!("{name} is committed already")).hint("resume it, or supersede it")
}
