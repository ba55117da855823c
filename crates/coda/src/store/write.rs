//! Parks, closes and reopens records.

use std::path::{Path, PathBuf};

use super::saving::Saving;
use super::writer::{Outcome, Secrets};
use super::{Entry, Records, Store, bytes};
use crate::git::Status;
use crate::record::{Record, State};
use crate::{Error, Result};

impl Store {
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
            return Err(Error::new("a record needs a next action")
                .hint("say what you would do first; any text is accepted"));
        }
        let writer = self.writer()?;
        writer.commit(&writer.draft(record, State::Parked)?, secrets, saving, status)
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
                .hint(format!("{} stays open; once that is fixed, try again", entry.name)));
        }
        Ok(self.name_of(&path)?.to_owned())
    }

    /// Records are only ever added, so a closed thread comes back as a new record with the same words
    /// and work. Returns its file, or `None` if the thread is open or has come back already.
    pub fn reopen(&self, entry: &Entry, records: &Records) -> Result<Option<PathBuf>> {
        let is_whole = entry.committed && !entry.record.next_action.is_empty();
        // A killed command may have got only as far as the draft.
        if entry.is_open() || records.successors(entry).any(|it| it.committed || !is_whole) {
            return Ok(None);
        }
        let again =
            Record { confirmed: entry.record.confirmed, ..entry.correction(&self.text(entry)?) };
        if !is_whole {
            return self.draft(&again).map(Some);
        }
        // These words are committed already, so there is no secret left to ask about.
        let (Outcome::Committed { path, .. } | Outcome::Held { path, .. }) =
            self.park(&again, Secrets::Allow, Saving::Inherit, None)?;
        Ok(Some(path))
    }
}
