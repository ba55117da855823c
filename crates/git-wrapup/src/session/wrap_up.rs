//! When this clone was last wrapped up. It is kept in `last-wrap-up.json`.

use std::path::PathBuf;

use coda::{Result, file, git::Repo};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Last {
    version: u32,
    /// In seconds since 1970.
    time: i64,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("last-wrap-up.json")
}

/// In seconds since 1970. It only widens what is asked about, so a file that cannot be read counts as none.
pub fn last(repo: &Repo) -> Option<i64> {
    let last: Last = serde_json::from_slice(&std::fs::read(path(repo)).ok()?).ok()?;
    (last.version == VERSION).then_some(last.time)
}

pub fn note(repo: &Repo) -> Result<()> {
    let last = Last { version: VERSION, time: jiff::Timestamp::now().as_second() };
    file::replace(&path(repo), serde_json::json!(last).to_string().as_bytes())
}
