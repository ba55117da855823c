//! The ledger: what a session did, as identifiers, one line of JSON each.
//!
//! A session has a file in each repository that it touched, and one in the user's state folder
//! that points to those. Lines are only appended, so hooks that run at once need no lock. A file's
//! modification time is the session's last sign of life.

use std::{
    fs,
    io::{
        Write, {self},
    },
    path::{Path, PathBuf},
    time::SystemTime,
};

use bstr::ByteSlice;
use coda::{Context, Error, Result, time::DAY};
use etcetera::BaseStrategy;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::system::walk::dated;

const VERSION: u32 = 1;
pub const KEPT_FOR: i64 = 30 * DAY;

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    v: u32,
    pub entry: Entry,
    pub at: Timestamp,
}

/// How every line that this version writes begins.
const ENTRY_START: &str = r#"{"v":1,"entry":"#;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Depth {
    Whole,
    /// No claims, and only the last position, so that a hook stays quick in a long session.
    Skimmed,
}

/// A folder of ledgers.
#[derive(Debug, Clone, PartialEq)]
pub struct LedgerDir(PathBuf);

impl LedgerDir {
    pub fn of_repository(common_dir: &Path) -> Self {
        Self(common_dir.join("wrapup/sessions"))
    }

    pub fn of_user() -> Option<Self> {
        let state = etcetera::base_strategy::Xdg::new().ok()?.state_dir()?;
        Some(Self(state.join("git-wrapup/sessions")))
    }

    /// The repository's, if there is one, and the user's.
    pub fn around(common_dir: Option<&Path>) -> impl Iterator<Item = Self> {
        common_dir.map(Self::of_repository).into_iter().chain(Self::of_user())
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// One of a session's files. Its id is the agent's or the user's text, so it is escaped.
    pub fn file(&self, id: &str, extension: &str) -> PathBuf {
        let name: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
        self.0.join(format!("{name}.{extension}"))
    }

    /// The sessions that have a ledger here, and were active within so many seconds.
    pub fn ids_within(&self, period: i64) -> Vec<String> {
        let id = |(path, _): (PathBuf, i64)| {
            let name = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
            Some(url::form_urlencoded::parse(name.as_bytes()).next()?.0.into_owned())
        };
        self.files().filter(|(_, idle)| *idle < period).filter_map(id).collect()
    }

    pub fn ids(&self) -> Vec<String> {
        self.ids_within(KEPT_FOR)
    }

    /// Each with the seconds since it was written to.
    fn files(&self) -> impl Iterator<Item = (PathBuf, i64)> {
        let now = Timestamp::now().as_second();
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(move |file| {
            Some((file.path(), now - dated(file.metadata().ok()?.modified())?.as_second()))
        })
    }

    /// A session's lines and its last sign of life. A line that was cut short, or that another
    /// version wrote, costs only itself.
    pub fn read(&self, id: &str, depth: Depth) -> Option<(Vec<Line>, Timestamp)> {
        let mut file = fs::File::open(self.file(id, "jsonl")).ok()?;
        let active = dated(file.metadata().ok()?.modified())?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        let mut has_position = false;
        let mut is_wanted = |line: &[u8]| match line.get(ENTRY_START.len()..).unwrap_or_default() {
            _ if depth == Depth::Whole => true,
            entry if entry.starts_with(br#"{"at""#) => !std::mem::replace(&mut has_position, true),
            entry => !entry.starts_with(br#"{"made""#) && !entry.starts_with(br#"{"background""#),
        };
        let mut lines: Vec<Line> = (bytes.rsplit_str("\n"))
            .filter(|line| !line.is_empty() && is_wanted(line))
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok())
            .filter(|line| line.v == VERSION)
            .collect();
        lines.reverse();
        Some((lines, active))
    }

    /// Whether the ledger has this entry, found without parsing it.
    pub fn holds(&self, id: &str, entry: &Entry) -> bool {
        let found = fs::read(self.file(id, "jsonl")).ok().zip(serde_json::to_string(entry).ok());
        found.is_some_and(|(bytes, entry)| bytes.contains_str(format!("{ENTRY_START}{entry},")))
    }

    /// Appends `entries`; with none, only marks the session as active.
    pub fn append(&self, id: &str, entries: &[Entry]) -> Result<()> {
        let mut bytes = Vec::new();
        for entry in entries {
            // The break comes first, so that a line that was cut short cannot swallow this one.
            bytes.push(b'\n');
            let line = Line { v: VERSION, at: Timestamp::now(), entry: entry.clone() };
            serde_json::to_writer(&mut bytes, &line).context("cannot note this in the ledger")?;
        }
        let path = self.file(id, "jsonl");
        let open = || fs::OpenOptions::new().create(true).append(true).open(&path);
        open()
            .or_else(|_| fs::create_dir_all(&self.0).and_then(|()| open()))
            .and_then(|mut file| match bytes.is_empty() {
                true => file.set_modified(SystemTime::now()),
                false => file.write_all(&bytes),
            })
            .map_err(|cause| Error::write(&self.0, cause))
    }

    /// Deletes what has not been written to for 30 days. What is missed goes next time.
    pub fn expire(&self) {
        for (path, _) in self.files().filter(|(_, idle)| *idle >= KEPT_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{session::entry::Claim, system::checkout::Position};

    #[test]
    fn any_id_stays_in_the_ledger_folder_and_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let dir = LedgerDir(folder.path().join("sessions"));
        let mut ids = ["../../out", "a b+c&d=e", "größe", ".."];
        for id in ids {
            dir.append(id, &[Entry::Began]).unwrap();
        }
        let mut found = dir.ids();
        found.sort();
        ids.sort();
        assert_eq!(found, ids);
    }

    #[test]
    fn a_skim_leaves_out_the_claims_and_can_still_tell_them() {
        let folder = tempfile::tempdir().unwrap();
        let dir = LedgerDir(folder.path().to_owned());
        let made = |name: &str| Entry::Made(Claim::Branch(name.into()));
        let at = |path: &str| {
            let (common_dir, worktree) = (path.into(), path.into());
            Entry::At(Position { common_dir, worktree, branch: None, tip: None })
        };
        dir.append("s", &[Entry::Began, at("/a"), made("fix"), at("/b"), Entry::Ended]).unwrap();
        let (lines, _) = dir.read("s", Depth::Skimmed).unwrap();
        let entries: Vec<_> = lines.into_iter().map(|line| line.entry).collect();
        assert_eq!(entries, [Entry::Began, at("/b"), Entry::Ended]);
        assert!(dir.holds("s", &made("fix")) && !dir.holds("s", &made("fi")));
    }

    #[test]
    fn a_torn_line_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let dir = LedgerDir(folder.path().to_owned());
        fs::write(dir.file("s", "jsonl"), "\n{\"v\":1,\"at\":\"20").unwrap();
        dir.append("s", &[Entry::Closed]).unwrap();
        let (lines, _) = dir.read("s", Depth::Whole).unwrap();
        assert_eq!(lines.iter().map(|line| &line.entry).collect::<Vec<_>>(), [&Entry::Closed]);
    }
}
