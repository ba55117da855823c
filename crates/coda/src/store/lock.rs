//! One writer at a time, and a note of what it is doing in case it is killed.
//!
//! The lock is the system's, so it goes with its process. The note is the lock file's content.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use super::Store;
use crate::{Error, Result, fault, file, lock::FileLock};

const VERSION: &str = "1 ";
/// The holder may be waiting for a commit hook or a passphrase.
const TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Store {
    pub(super) fn lock(&self) -> Result<Lock> {
        let path = self.lock_path();
        let FileLock(file) = FileLock::take(&path, TIMEOUT, || {})?;
        // A note means that the last writer was killed, and may have left temporary files.
        if file.metadata().is_ok_and(|file| file.len() > 0) {
            for records in [self.own_folder()].into_iter().chain(self.working_folder()) {
                file::sweep(&records);
                file::sweep(&records.join(super::record_ref::REFLECTIONS));
            }
            let work = self.keys().into_iter().map(|key| self.work_folder().join(key));
            let pins = self.repo.common_dir.join("logs/refs");
            work.chain([self.work_folder(), pins]).for_each(|folder| file::sweep(&folder));
        }
        Ok(Lock { file, path })
    }

    /// What a command that was killed was doing, as a sentence with the way forward.
    pub fn unfinished(&self) -> Option<String> {
        let path = self.lock_path();
        let read = || std::fs::read_to_string(&path).ok().filter(|note| !note.is_empty());
        read().filter(|_| !FileLock::is_held(&path))?;
        // Read again: the first note may have been that of a writer who has finished since.
        Some(read()?.strip_prefix(VERSION)?.to_owned())
    }

    /// As [`Self::unfinished`], but said only once.
    pub fn take_unfinished(&self) -> Option<String> {
        self.unfinished().inspect(|_| _ = self.lock())
    }

    fn lock_path(&self) -> PathBuf {
        self.repo.state_dir().join("records.lock")
    }
}

impl Lock {
    /// Leaves `note` for the next command, in case this one is killed before it drops the lock.
    pub fn if_killed(&self, note: &str) -> Result<()> {
        let note = format!("{VERSION}{note}");
        let written = self.file.set_len(0).and_then(|()| (&self.file).write_all(note.as_bytes()));
        written.map_err(|cause| Error::write(&self.path, cause))?;
        fault::point("note written");
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.file.set_len(0);
    }
}
