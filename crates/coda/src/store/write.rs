//! Drafts, parks and closes records.

use std::path::{Path, PathBuf};

use super::saving::Saving;
use super::writer::{Outcome, Secrets};
use super::{Entry, Store, bytes};
use crate::git::Status;
use crate::record::{self, Record, State};
use crate::{Error, Result, file, secret};

impl Store {
    /// Writes `record` to a file of its own, uncommitted.
    pub fn draft(&self, record: &Record) -> Result<PathBuf> {
        self.writer()?.draft(record, State::Parked)
    }

    /// Commits a draft as it is saved, and saves its work. Committing it again changes nothing.
    pub fn commit(&self, path: &Path, secrets: Secrets, saving: Saving) -> Result<Outcome> {
        self.writer()?.commit(path, secrets, saving, None)
    }

    /// `status` is that of the current checkout, if it has just been read.
    pub fn park(
        &self,
        record: &Record,
        secrets: Secrets,
        saving: Saving,
        status: Option<&Status>,
    ) -> Result<Outcome> {
        if record.next_action.trim().is_empty() {
            return Err(Error::new("a record needs a next action").hint("any words will do"));
        }
        let writer = self.writer()?;
        writer.commit(&writer.draft(record, State::Parked)?, secrets, saving, status)
    }

    /// Writes the text of an editor's unsaved buffer to its draft.
    pub fn save_draft(&self, path: &Path, text: &str) -> Result<()> {
        let writer = self.writer()?;
        match writer.committed(self.name_of(path)?)? {
            None => file::replace(path, text.as_bytes()),
            Some(committed) if bytes::is_same_text(&committed, text.as_bytes()) => Ok(()),
            Some(_) => Err(already_committed(path)),
        }
    }

    pub fn discard_draft(&self, path: &Path) -> Result<()> {
        let writer = self.writer()?;
        match writer.committed(self.name_of(path)?)? {
            None => std::fs::remove_file(path).map_err(|cause| Error::write(path, cause)),
            Some(_) => Err(already_committed(path)),
        }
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

    pub fn resume(&self, entry: &Entry, session: Option<String>) -> Result<String> {
        self.close(entry, "Resumed.", session)
    }

    /// Closes an open record with a `.resumed.md`, and returns the name of that.
    pub fn close(&self, entry: &Entry, reason: &str, session: Option<String>) -> Result<String> {
        let writer = self.writer()?;
        // Another command may have closed it since it was read.
        let closer = entry.closed_by.clone().or_else(|| writer.closed_today().remove(&entry.name));
        if closer.is_some() || !entry.is_open() {
            let by = closer.map(|name| format!(", by {name}")).unwrap_or_default();
            return Err(Error::new(format!("{} is closed already{by}", entry.name))
                .hint("`git wrapup parked` lists the open ones"));
        }
        let transition = Record { session, ..Record::transition(&entry.name, reason) };
        let path = writer.draft(&transition, State::Resumed)?;

        // A draft is closed by a draft. In another clone its name may be another record's.
        if entry.committed
            && let Err(cause) = writer.add(&path, &bytes::read(&path)?)
        {
            // Left there, the file would close the record all the same.
            _ = std::fs::remove_file(&path);
            return Err(Error::new(format!("the commit failed ({cause})"))
                .hint(format!("{} stays open; once that is mended, try again", entry.name)));
        }
        Ok(self.name_of(&path)?.to_owned())
    }
}

fn already_committed(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().display();
    Error::new(format!("{name} is committed already")).hint("resume it, or supersede it")
}
