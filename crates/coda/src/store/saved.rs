//! Which saved work is whose record's.
//!
//! A record does not name its saved work, since its text is fixed before that is saved. The work is
//! filed under a key that any clone can work out from the record. `work/KEY/saved.json` names the
//! commit, and [`Pins`] keep it.

use std::{
    collections::BTreeSet,
    fs,
    iter::successors,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Entry, Records, Store};
use crate::{
    Context, Error, Result, fault, file,
    git::{ObjectId, Pins, hex},
    record::Record,
    versioned,
};

const VERSION: u32 = 1;
const NOTE: &str = "saved.json";

/// A record's saved work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedWork {
    version: u32,
    #[serde(with = "hex")]
    pub commit: ObjectId,
    /// It came from a remote.
    pub received: bool,
    /// When it was parked or restored in this clone.
    pub placed_at: Option<jiff::Timestamp>,
}

impl SavedWork {
    pub(super) fn new(commit: ObjectId, received: bool) -> Self {
        let placed_at = (!received).then(jiff::Timestamp::now);
        Self { version: VERSION, commit, received, placed_at }
    }
}

/// Saved work that no open record has.
#[derive(Debug, Clone)]
pub struct ClosedWork {
    pub key: String,
    /// Its record's name, unless that has gone with a branch.
    pub record: Option<String>,
    /// When it was closed, in seconds since 1970.
    pub since: i64,
}

/// Saved work is found by this in every clone and on remotes, so what goes into it must never change.
pub(super) fn key(name: &str, record: &Record) -> String {
    let (tips, files) = (record.about.tips.join("\n"), record.about.files.join("\n"));
    let text = [name, &tips, &files, &record.context, &record.next_action].join("\0");
    crate::text::digest(&text)
}

pub(super) fn is_key(name: &str) -> bool {
    name.len() == crate::text::DIGEST_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Entry {
    pub(super) fn key(&self) -> String {
        key(&self.name, &self.record)
    }
}

impl Records {
    /// `entry`, and then each earlier record about the same work that it corrects.
    fn versions<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let earlier = |later: &&Entry| {
            let earlier = self.get(later.record.supersedes.first()?);
            earlier.filter(|it| it.record.about == later.record.about)
        };
        successors(Some(entry), earlier).take(self.entries.len())
    }
}

impl Store {
    pub(super) fn work_folder(&self) -> PathBuf {
        self.repo.state_dir().join("work")
    }

    fn pins(&self, key: &str) -> Pins<'_> {
        Pins::new(&self.repo, &format!("work-{key}"), self.work_folder().join(key))
    }

    pub(super) fn keys(&self) -> BTreeSet<String> {
        let folders = fs::read_dir(self.work_folder()).into_iter().flatten().flatten();
        folders.filter_map(|it| it.file_name().into_string().ok()).filter(|it| is_key(it)).collect()
    }

    /// Makes sure that git has the objects.
    pub(super) fn saved_as(&self, key: &str) -> Result<Option<SavedWork>> {
        let path = self.work_folder().join(key).join(NOTE);
        let Some(work) = read_json::<SavedWork>(&path)? else { return Ok(None) };
        if self.repo.has_reftable() && !self.has_commit(&work.commit) {
            self.pins(key).restore()?;
        }
        Ok(Some(work))
    }

    /// A draft has the work of the record that it corrects. So has a correction from another clone,
    /// if that work was parked here: what was received may have been saved anew since.
    pub(super) fn saved_for(&self, entry: &Entry, records: &Records) -> Result<Option<SavedWork>> {
        for (nth, version) in records.versions(entry).enumerate() {
            if let Some(work) = self.saved_as(&version.key())? {
                return Ok(Some(work).filter(|work| nth == 0 || !entry.committed || !work.received));
            }
        }
        Ok(None)
    }

    /// The caller holds the lock. What the key had before stays pinned, so a kill loses neither.
    pub(super) fn keep(&self, key: &str, work: SavedWork) -> Result<()> {
        let folder = self.work_folder().join(key);
        let before = self.saved_as(key)?;
        fs::create_dir_all(&folder).map_err(|cause| Error::write(&folder, cause))?;
        let commits = before.iter().chain([&work]).map(|work| work.commit).collect();
        self.pins(key).hold(commits, file::replace)?;
        file::replace(
            &folder.join(NOTE),
            &serde_json::to_vec(&work).context("cannot save the work")?,
        )
    }

    /// The saved work that is this commit, under each key that has it.
    pub(super) fn saved_with(&self, commit: ObjectId) -> impl Iterator<Item = (String, SavedWork)> {
        let all = self.keys().into_iter().filter_map(|key| Some((self.saved_as(&key).ok()??, key)));
        all.filter(move |(work, _)| work.commit == commit).map(|(work, key)| (key, work))
    }

    /// Whether this is the commit of any record's saved work, open or closed.
    pub fn keeps(&self, commit: ObjectId) -> bool {
        self.saved_with(commit).next().is_some()
    }

    /// Notes that the saved work has just been put in place on its own branch, or taken out again.
    pub fn note_placed(&self, commit: ObjectId, is_placed: bool) -> Result<()> {
        let _lock = self.lock()?;
        let placed_at = is_placed.then(jiff::Timestamp::now);
        let mut changed = self.saved_with(commit).filter(|(_, work)| is_placed || work.received);
        changed.try_for_each(|(key, work)| self.keep(&key, SavedWork { placed_at, ..work }))
    }

    pub fn closed_work(&self, records: &Records) -> Vec<ClosedWork> {
        let mut keys = self.keys();
        if keys.is_empty() {
            return Vec::new();
        }
        for entry in records.open() {
            let mut versions = records.versions(entry).map(Entry::key);
            // A killed save may have left a folder with no work in it.
            let has_work = |key: &str| self.work_folder().join(key).join(NOTE).exists();
            _ = versions.any(|key| keys.remove(&key) && has_work(&key));
        }
        let written = |key: &str| {
            let time = self.work_folder().join(key).metadata().and_then(|it| it.modified()).ok();
            time.and_then(|time| jiff::Timestamp::try_from(time).ok())
                .map_or(0, |it| it.as_second())
        };
        let mut closed = Vec::new();
        for entry in records.entries.iter().filter(|entry| entry.closed_by.is_some()) {
            let Some(key) = keys.take(&entry.key()) else { continue };
            let closer = entry.closed_by.as_ref().and_then(|name| records.get(name));
            let day = closer.and_then(|it| it.record.created.as_ref()?.get(..10));
            let day =
                day.and_then(|day| format!("{day}T23:59:59Z").parse::<jiff::Timestamp>().ok());
            let since = day.map_or(0, |day| day.as_second()).max(written(&key));
            closed.push(ClosedWork { key, record: Some(entry.name.clone()), since });
        }
        // A record that cannot be read may be open.
        let orphans = keys.into_iter().filter(|_| records.skipped.is_empty());
        closed.extend(orphans.map(|key| ClosedWork { since: written(&key), key, record: None }));
        closed
    }

    /// Leaves to `git gc` whatever closed work is `wanted`.
    pub fn let_go(&self, wanted: impl Fn(&ClosedWork) -> bool) -> Result<()> {
        if self.keys().is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        for ClosedWork { key, .. } in self.closed_work(&self.list()?).into_iter().filter(wanted) {
            let folder = self.work_folder().join(&key);
            // The note goes first, so that it never names a commit that nothing keeps.
            _ = fs::remove_file(folder.join(NOTE));
            self.pins(&key).release()?;
            fault::point("work released");
            fs::remove_dir_all(&folder).map_err(|cause| Error::write(&folder, cause))?;
        }
        Ok(())
    }
}

/// One of our own files, each of which has a `version`. `None` where there is no such file.
pub(super) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        read => read.context(format_args!("cannot read {}", path.display()))?,
    };
    versioned::parse(&bytes, VERSION, &path.to_string_lossy()).map(Some)
}
