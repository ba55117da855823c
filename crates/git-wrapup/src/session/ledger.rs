//! The ledger: what a session did, as identifiers, one line of JSON each.
//!
//! A session has a file in each repository that it touched, and one in the user's state folder
//! that points to those. Lines are only appended, so hooks that run at once need no lock. A file's
//! modification time is the session's last sign of life.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use coda::{Context, Error, Result};
use etcetera::BaseStrategy;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    note,
    process::{Agent, Identity},
    scratch::Scratch,
    site::{Position, Site},
};

const VERSION: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// `start` ran, or the agent's hook.
    Began,
    Agent(Agent),
    /// Only in the user's file: the session has a file in this repository too.
    Touched(Site),
    At(Position),
    Made(Claim),
    Asked(note::Kind),
    Greeted,
    Ended,
    /// Ended by `close`, which is to say that somebody checked.
    Closed,
}

/// Something that a session made, or took as its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
    Branch(String),
    Worktree(PathBuf),
    /// It wrote files in this worktree.
    Changes(PathBuf),
    Scratch(Scratch),
    /// A file outside any repository that may be the deliverable.
    Wrote(PathBuf),
    /// With the place where the work that it hands over was going on.
    Handoff(PathBuf, Option<Position>),
    Process(Identity),
    Container(String),
    Image(String),
    Url(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    v: u32,
    pub at: Timestamp,
    pub entry: Entry,
}

/// A folder of ledgers.
#[derive(Debug, Clone, PartialEq)]
pub struct Shelf(PathBuf);

impl Shelf {
    pub fn of_repository(common_dir: &Path) -> Self {
        Self(common_dir.join("wrapup/sessions"))
    }

    pub fn of_user() -> Option<Self> {
        let state = etcetera::base_strategy::Xdg::new().ok()?.state_dir()?;
        Some(Self(state.join("git-wrapup/sessions")))
    }

    /// One of a session's files. Its id is the agent's or the user's text, so it is escaped.
    pub fn file(&self, id: &str, extension: &str) -> PathBuf {
        let name: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
        self.0.join(format!("{name}.{extension}"))
    }

    /// The sessions that have a ledger here, and were active within `period`.
    pub fn ids_within(&self, period: Duration) -> Vec<String> {
        self.files()
            .filter(|(_, idle)| *idle < period)
            .filter_map(|(path, _)| {
                let name = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
                Some(url::form_urlencoded::parse(name.as_bytes()).next()?.0.into_owned())
            })
            .collect()
    }

    pub fn ids(&self) -> Vec<String> {
        self.ids_within(KEPT_FOR)
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, Duration)> {
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(|file| {
            let idle = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            Some((file.path(), idle))
        })
    }

    /// A session's lines and its last sign of life. A line that was cut short, or that another
    /// version wrote, costs only itself.
    pub fn read(&self, id: &str) -> Option<(Vec<Line>, SystemTime)> {
        let mut file = fs::File::open(self.file(id, "jsonl")).ok()?;
        let active = file.metadata().ok()?.modified().ok()?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        let lines = bytes
            .split(|byte| *byte == b'\n')
            .filter(|line| !line.is_empty())
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok())
            .filter(|line| line.v == VERSION);
        Some((lines.collect(), active))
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

    #[test]
    fn any_id_stays_on_the_shelf_and_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = Shelf(folder.path().join("sessions"));
        let mut ids = ["../../out", "a b+c&d=e", "größe", ".."];
        for id in ids {
            shelf.append(id, &[Entry::Began]).unwrap();
        }
        let mut found = shelf.ids();
        found.sort();
        ids.sort();
        assert_eq!(found, ids);
    }

    #[test]
    fn a_torn_line_costs_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let shelf = Shelf(folder.path().to_owned());
        fs::write(shelf.file("s", "jsonl"), "\n{\"v\":1,\"at\":\"20").unwrap();
        shelf.append("s", &[Entry::Closed]).unwrap();
        let (lines, _) = shelf.read("s").unwrap();
        assert_eq!(lines.iter().map(|line| &line.entry).collect::<Vec<_>>(), [&Entry::Closed]);
    }
}
