//! Writes a file whole or not at all. A file that is replaced keeps its mode.

#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::{Error, Result, fault};

const UNFINISHED: &str = ".wrapup-unfinished-";
/// Modes before the umask.
const USUAL: u32 = 0o666;
const PRIVATE: u32 = 0o600;

/// Fails where the file exists.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, USUAL, |file| {
        fault::point("file written");
        Ok(file.persist_noclobber(path)?)
    })
}

/// As [`create`], with these permissions, less the umask.
pub fn create_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    write(path, bytes, mode, |file| Ok(file.persist_noclobber(path)?))
}

/// As [`create`], readable by the user alone.
pub fn create_privately(path: &Path, bytes: &[u8]) -> Result<()> {
    create_with_mode(path, bytes, PRIVATE)
}

/// Makes an existing file readable by the user alone.
pub fn make_private(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(path, PermissionsExt::from_mode(PRIVATE))
        .map_err(|cause| Error::write(path, cause))?;
    Ok(())
}

pub fn is_private(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| file.mode() & 0o077 == 0);
    #[cfg(not(unix))]
    false
}

/// Does not wait for the disk, so a power cut may empty the file. Use it for what can be rebuilt.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, USUAL, |file| {
        fault::point("file written");
        Ok(file.persist(path)?)
    })
}

/// As [`replace`], and a new file is readable by the user alone.
pub fn replace_cache(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, PRIVATE, |file| Ok(file.persist(path)?))
}

/// Waits for the disk.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, USUAL, |file| Ok(synced(file)?.persist(path)?))
}

/// Waits for the disk, and a new file is readable by the user alone.
pub fn replace_privately(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, PRIVATE, |file| Ok(synced(file)?.persist(path)?))
}

/// Replaces one of git's own files under git's lock, if it still reads `before`. The new text is
/// complete before it becomes the lock, so the lock is held only for an instant.
pub fn swap(path: &Path, before: &[u8], after: &[u8]) -> Result<()> {
    write(path, after, USUAL, |file| {
        let lock = path.with_added_extension("lock");
        let file = synced(file)?.persist_noclobber(&lock)?;
        if fs::read(path).is_ok_and(|now| now == before) {
            return fs::rename(&lock, path).map(|()| file);
        }
        fs::remove_file(&lock).and(Err(io::Error::other("it changed meanwhile")))
    })
}

/// As [`swap`] for a reflog, which git guards with the lock of its ref.
pub fn swap_reflog(path: &Path, ref_file: &Path, before: &[u8], after: &[u8]) -> Result<()> {
    write(path, after, USUAL, |file| {
        let (file, lock) = (synced(file)?, ref_file.with_added_extension("lock"));
        File::create_new(&lock)?;
        let swapped = match fs::read(path).is_ok_and(|now| now == before) {
            true => file.persist(path).map_err(io::Error::from),
            false => Err(io::Error::other("it changed meanwhile")),
        };
        // Once the file is replaced, the caller must hear of success.
        _ = fs::remove_file(&lock);
        swapped
    })
}

/// Whether it is the temporary file of a writer.
pub fn is_unfinished(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
}

/// Removes the temporary files of a killed writer. The caller must hold the lock on `folder`.
pub fn sweep(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_unfinished(&file.path()) {
            _ = fs::remove_file(file.path());
        }
    }
}

fn synced(file: NamedTempFile) -> io::Result<NamedTempFile> {
    file.as_file().sync_data().map(|()| file)
}

fn write(
    path: &Path,
    bytes: &[u8],
    #[cfg_attr(not(unix), expect(unused))] mode: u32,
    place: impl FnOnce(NamedTempFile) -> io::Result<File>,
) -> Result<()> {
    let attempt = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(PermissionsExt::from_mode(mode));
        let mut file = builder.prefix(UNFINISHED).tempfile_in(folder)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file_mut().write_all(bytes)?;
        place(file)
    };
    attempt().map(drop).map_err(|cause| Error::write(path, cause))
}
