//! A lock on a file. The system releases it when its holder dies.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    time::{Duration, Instant},
};

use crate::{Error, ErrorKind, Result};

/// The lock lasts as long as this file is open, here or in a child process that has inherited it.
pub struct FileLock(pub File);

impl FileLock {
    /// Makes the file and its folder if need be. If the lock is taken, this calls `waiting` and then
    /// waits for up to `timeout`.
    pub fn take(path: &Path, timeout: Duration, waiting: impl FnOnce()) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let failed = |cause: io::Error| Error::write(folder, cause);
        fs::create_dir_all(folder).map_err(failed)?;
        let file =
            File::options().create(true).read(true).append(true).open(path).map_err(failed)?;
        let (began, mut waiting) = (Instant::now(), Some(waiting));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                Err(_) if began.elapsed() > timeout => {
                    let error = Error::new("another command is still writing here");
                    let error = error.hint("let it finish, then try again");
                    return Err(error.of_kind(ErrorKind::Timeout));
                }
                Err(_) => waiting.take().into_iter().for_each(|tell| tell()),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}
