//! One writer at a time, and a note of what it is doing in case it is killed.
//!
//! The lock is the system's, so it goes with its process. The note is the lock file's content.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Store;
use crate::{Error, Result, fault, file};

const VERSION: &str = "1 ";
/// The holder may be waiting for a commit hook or a passphrase.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Store {
    pub(super) fn lock(&self) -> Result<Lock> {
        let path = self.lock_path();
        let file = std::fs::create_dir_all(self.repo.state_dir())
            .and_then(|()| File::options().create(true).append(true).open(&path))
            .map_err(|cause| Error::write(&self.repo.state_dir(), cause))?;
        let began = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(Error::write(&path, cause)),
                Err(_) if began.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(10))
                }
                Err(_) => {
                    return Err(Error::new("another command is still writing records here")
                        .hint("let it finish, then try again"));
                }
            }
        }
        let lock = Lock { file, path };
        if lock.file.metadata().is_ok_and(|file| file.len() > 0) {
            self.sweep();
        }
        Ok(lock)
    }

    /// What a command that was killed was doing, as a sentence with the way forward.
    pub fn unfinished(&self) -> Option<String> {
        let read =
            || std::fs::read_to_string(self.lock_path()).ok().filter(|note| !note.is_empty());
        read()?;
        let file = File::open(self.lock_path()).ok()?;
        file.try_lock_shared().ok()?;
        // Read again: the first note may have been that of a writer who has finished since.
        Some(read()?.strip_prefix(VERSION)?.to_owned())
    }

    /// As [`Self::unfinished`], but said only once.
    pub fn take_unfinished(&self) -> Option<String> {
        let note = self.unfinished()?;
        _ = self.lock();
        Some(note)
    }

    fn lock_path(&self) -> PathBuf {
        self.repo.state_dir().join("records.lock")
    }

    fn sweep(&self) {
        for records in [self.own_folder()].into_iter().chain(self.working_folder()) {
            file::sweep(&records);
            file::sweep(&records.join(super::record_ref::REFLECTIONS));
        }
    }
}

impl Lock {
    /// Leaves `note` for the next command, should this one not live to drop the lock.
    pub fn if_killed(&self, note: &str) -> Result<()> {
        let written = self
            .file
            .set_len(0)
            .and_then(|()| (&self.file).write_all(format!("{VERSION}{note}").as_bytes()));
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
