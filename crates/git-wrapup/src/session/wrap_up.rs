//! When this clone was last wrapped up, and what its summaries have said. It is kept in `last-wrap-up.json`.

use std::path::PathBuf;

use coda::{Result, file, git::Repo, text};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// Far more than land or are parked in the day that a summary can reach back.
const MAX_SAID: usize = 2_000;

#[derive(Serialize, Deserialize)]
pub struct Last {
    pub(crate) version: u32,
    /// In seconds since 1970.
    pub time: Option<i64>,
    /// A hash of each thing that the latest summaries named.
    #[serde(default)]
    pub(crate) said: Vec<String>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("last-wrap-up.json")
}

impl Last {
    /// It only narrows what is asked and said, so a file that cannot be read counts as none.
    pub fn read(repo: &Repo) -> Self {
        let stored = std::fs::read(path(repo)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let none = Self { version: VERSION, time: None, said: Vec::new() };
        stored.filter(|last: &Self| last.version == VERSION).unwrap_or(none)
    }

    pub fn has_said(&self, words: &str) -> bool {
        self.said.contains(&text::digest(words))
    }

    #[must_use]
    pub fn with(mut self, said: impl Iterator<Item = String>) -> Self {
        self.said.extend(said.map(|words| text::digest(&words)));
        self.said.drain(..self.said.len().saturating_sub(MAX_SAID));
        self
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        file::replace(&path(repo), serde_json::json!(self).to_string().as_bytes())
    }
}
