//! Looks through folders on all cores. It follows no link.

use std::{
    collections::HashMap,
    fs::{
        Metadata, {self},
    },
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

#[derive(Debug, Default, Clone)]
pub struct Tally {
    /// The size of all files. Only [`measure`] sets it.
    pub bytes: u64,
    /// What deleting it all would free. It leaves out the holes in a file, and a file that has another
    /// name elsewhere, as pnpm's do. Only [`measure`] sets it.
    pub on_disk: u64,
    /// The latest change to anything, in seconds since 1970. Only [`measure`] sets it.
    pub modified: i64,
    /// The earliest birth of anything that has no second name, as git's and npm's shared files do. Only
    /// [`measure`] sets it.
    pub first_born: Option<jiff::Timestamp>,
    /// Everything that is called `.git` or `HEAD`, and so may mark a repository. Sorted.
    pub markers: Vec<PathBuf>,
    /// A folder that could not be listed.
    pub unreadable: Option<PathBuf>,
}

/// Looks at names alone, which is several times as fast as [`measure`].
pub fn list(roots: &[PathBuf], skipped: &[PathBuf]) -> Tally {
    Walk { skipped, ..Walk::default() }.run(roots)
}

/// Also reads each size and time, and so can tell another file system, which it does not enter.
pub fn measure(roots: &[PathBuf], skipped: &[PathBuf]) -> Tally {
    Walk { skipped, measures: true, ..Walk::default() }.run(roots)
}

/// The bytes that deleting `path` would free.
pub fn size(path: &Path) -> u64 {
    measure(&[path.to_owned()], &[]).on_disk
}

/// The file system that a file is on.
pub fn device(#[cfg_attr(not(unix), expect(unused))] file: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::dev(file);
    #[cfg(not(unix))]
    0
}

/// When a file last changed, in seconds since 1970.
pub fn modified(file: &Metadata) -> i64 {
    dated(file.modified()).map_or(0, |time| time.as_second())
}

/// When a file was last written or moved.
pub fn last_change(file: &Metadata) -> Option<jiff::Timestamp> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        jiff::Timestamp::new(file.ctime(), file.ctime_nsec() as i32).ok()
    }
    #[cfg(not(unix))]
    dated(file.modified())
}

/// One of a file's times.
pub fn dated(time: io::Result<std::time::SystemTime>) -> Option<jiff::Timestamp> {
    time.ok()?.try_into().ok()
}

impl Tally {
    fn count(&mut self, file: &Metadata) {
        self.bytes += if file.is_file() { file.len() } else { 0 };
        self.modified = self.modified.max(modified(file));
        #[cfg(unix)]
        if file.is_dir() || std::os::unix::fs::MetadataExt::nlink(file) == 1 {
            self.first_born = self.first_born.into_iter().chain(dated(file.created())).min();
        }
    }

    fn add(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.on_disk += other.on_disk;
        self.modified = self.modified.max(other.modified);
        self.first_born = self.first_born.into_iter().chain(other.first_born).min();
        self.markers.extend(other.markers);
        self.unreadable = self.unreadable.take().into_iter().chain(other.unreadable).min();
    }
}

#[derive(Default)]
struct Walk<'a> {
    skipped: &'a [PathBuf],
    measures: bool,
    tally: Mutex<Tally>,
    /// For each file that has several names, how many of them have been seen.
    names_seen: Mutex<HashMap<u64, u64>>,
}

impl Walk<'_> {
    fn count(&self, file: &Metadata, tally: &mut Tally) {
        use std::os::unix::fs::MetadataExt;
        tally.count(file);
        let is_last_name = || {
            let mut names_seen = self.names_seen.lock().expect("walking does not panic");
            let seen = names_seen.entry(file.ino()).or_default();
            *seen += 1;
            *seen == file.nlink()
        };
        if file.is_file() && (file.nlink() == 1 || is_last_name()) {
            tally.on_disk += file.len().min(file.blocks() * 512);
        }
    }

    fn run(self, roots: &[PathBuf]) -> Tally {
        let (mut top, mut folders) = (Tally::default(), Vec::new());
        for root in roots.iter().filter(|root| !self.skipped.contains(root)) {
            let Ok(found) = root.symlink_metadata() else { continue };
            self.count(&found, &mut top);
            folders.extend(found.is_dir().then(|| (root.clone(), device(&found))));
        }
        if !folders.is_empty() {
            rayon::scope(|scope| {
                folders.into_iter().for_each(|(root, device)| self.enter(scope, root, device))
            });
        }
        top.add(self.tally.into_inner().expect("walking does not panic"));
        top.markers.sort();
        top
    }

    fn enter<'s>(&'s self, scope: &rayon::Scope<'s>, folder: PathBuf, device: u64) {
        scope.spawn(move |scope| {
            let mut tally = Tally::default();
            let read = self.read(&folder, device, &mut tally, |it| self.enter(scope, it, device));
            if read.is_err_and(|cause| cause.kind() != io::ErrorKind::NotFound) {
                tally.unreadable = Some(folder);
            }
            self.tally.lock().expect("walking does not panic").add(tally);
        });
    }

    fn read(
        &self,
        folder: &Path,
        home: u64,
        tally: &mut Tally,
        enter: impl Fn(PathBuf),
    ) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let found = self.measures.then(|| entry.metadata().ok()).flatten();
            found.iter().for_each(|found| self.count(found, tally));
            let is_folder = entry.file_type()?.is_dir();
            let is_marker = [".git", "HEAD"].map(Some).contains(&entry.file_name().to_str());
            if !(is_folder || is_marker) || self.skipped.contains(&entry.path()) {
                continue;
            }
            tally.markers.extend(is_marker.then(|| entry.path()));
            if is_folder && found.is_none_or(|found| device(&found) == home) {
                enter(entry.path());
            }
        }
        Ok(())
    }
}
