//! A draft is open until it is committed, closed or discarded. None of those is ever taken back.

use std::path::{Path, PathBuf};

use super::{Store, bytes};
use crate::record::{self, Record, State};
use crate::{Error, Result, file, secret};

impl Store {
    /// Writes `record` to a file of its own, uncommitted.
    pub fn draft(&self, record: &Record) -> Result<PathBuf> {
        self.draft_avoiding(record, &|_| false)
    }

    /// As [`Self::draft`]. It makes no new file at a path for which an editor still `has_buffer`.
    pub fn draft_avoiding(
        &self,
        record: &Record,
        has_buffer: &dyn Fn(&Path) -> bool,
    ) -> Result<PathBuf> {
        self.writer()?.draft_avoiding(record, State::Parked, has_buffer)
    }

    /// Writes the text of an editor's unsaved buffer to its draft.
    pub fn save_draft(&self, path: &Path, text: &str) -> Result<()> {
        let (writer, name) = (self.writer()?, self.name_of(path)?);
        match writer.committed(name)? {
            None => writer.check_open(name).and_then(|()| file::replace(path, text.as_bytes())),
            Some(committed) if bytes::is_same_text(&committed, text.as_bytes()) => Ok(()),
            Some(_) => Err(already_committed(name)),
        }
    }

    /// Deletes a draft. Discarding it again deletes what an editor has written back.
    pub fn discard_draft(&self, path: &Path) -> Result<()> {
        let (writer, name) = (self.writer()?, self.name_of(path)?);
        match writer.committed(name)? {
            None => self.retire(path),
            Some(_) => Err(already_committed(name)),
        }
    }

    /// Whether `path` is that of a draft which was discarded or closed, and so cannot be committed.
    pub fn is_closed_draft(&self, path: &Path) -> Result<bool> {
        let (writer, name) = (self.writer()?, self.name_of(path)?);
        Ok(writer.committed(name)?.is_none() && writer.check_open(name).is_err())
    }

    /// Takes the secrets out of drafts that were closed or replaced. Their other words stay.
    pub fn clear_closed_drafts(&self) -> Result<()> {
        let _lock = self.lock()?;
        for draft in self.list()?.entries.iter().filter(|it| !it.committed && !it.is_open()) {
            let text = self.text(draft)?;
            if record::secret_question(&text).is_some() {
                file::replace(&draft.path, secret::hide_all(&text).as_bytes())?;
            }
        }
        Ok(())
    }
}

fn already_committed(name: &str) -> Error {
    Error::new(format!("{name} is committed already")).hint("resume it, or supersede it")
}
