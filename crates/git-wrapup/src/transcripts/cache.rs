//! Keeps the readings in a private file that is safe to delete.
//!
//! After a line with the version, each reading has a line: a few words that say whether it is current
//! and whom it concerns, and then its JSON. A survey parses the JSON of only a few.

use std::{
    collections::HashMap,
    fs::{self, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use coda::file;
use etcetera::BaseStrategy;
use jiff::Timestamp;

use super::reading::Reading;
use crate::system::{stored, walk::dated};

const VERSION: u32 = 1;

/// One reading, not yet parsed.
pub struct Line<'a> {
    pub text: &'a str,
    /// A hash of the transcript's size and time.
    stamp: u64,
    /// The time of its last row, in seconds since 1970.
    pub ended: i64,
    pub gist: Gist,
    pub session: &'a str,
    pub json: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gist {
    /// It shows nothing that may be left.
    Nothing,
    /// It may have left something in the repositories that it names.
    Leftovers,
    /// It concerns any repository.
    Anywhere,
}

fn path() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir().join("git-wrapup/transcripts"))
}

/// A cache of any other version is made anew: a later release may understand more rows. What is scratch
/// also depends on the temp folder.
fn version() -> String {
    format!("{VERSION} {} {:?}\n", env!("CARGO_PKG_VERSION"), std::env::temp_dir())
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn key(transcript: &Path) -> u64 {
    hash(transcript.as_os_str())
}

fn stamp(size: u64, modified: Option<Timestamp>) -> u64 {
    hash((size, modified.map(Timestamp::as_nanosecond)))
}

pub fn load() -> String {
    path().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default()
}

/// By [`key`].
pub fn lines(cache: &str) -> HashMap<u64, Line<'_>> {
    cache.strip_prefix(&version()).unwrap_or_default().lines().filter_map(Line::read).collect()
}

impl<'a> Line<'a> {
    fn read(text: &'a str) -> Option<(u64, Self)> {
        let mut words = text.splitn(6, ' ');
        let (key, stamp, ended) =
            (words.next()?.parse().ok()?, words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let gist = *[Gist::Nothing, Gist::Leftovers, Gist::Anywhere]
            .get(words.next()?.parse::<usize>().ok()?)?;
        let (session, json) = (words.next()?, words.next().filter(|json| json.ends_with('}'))?);
        Some((key, Self { text, stamp, ended, gist, session, json }))
    }

    pub fn is_current(&self, file: &Metadata) -> bool {
        self.stamp == stamp(file.len(), dated(file.modified()))
    }

    pub fn reading(&self) -> Option<Reading> {
        serde_json::from_str(self.json).ok()
    }
}

/// `None` if it has a path that is not UTF-8. It is then read anew each time.
pub fn line_of(reading: &Reading) -> Option<String> {
    let gist = match reading {
        _ if !reading.header.is_understood || !reading.stray_branches.is_empty() => Gist::Anywhere,
        _ if reading.claims.is_empty()
            && reading.engine.is_empty()
            && reading.detached.is_none() =>
        {
            Gist::Nothing
        }
        _ => Gist::Leftovers,
    };
    let (key, stamp) = (key(&reading.path), stamp(reading.size, reading.modified));
    let (ended, session) =
        (reading.ended.map_or(0, Timestamp::as_second), reading.session().unwrap_or("-"));
    Some(format!(
        "{key} {stamp} {ended} {} {session} {}",
        gist as u8,
        serde_json::to_string(reading).ok()?
    ))
}

/// If it cannot be written, the next command reads the transcripts again.
pub fn save<'a>(lines: impl Iterator<Item = &'a str>) -> Option<()> {
    let (path, mut text) = (path()?, version());
    text.extend(lines.flat_map(|line| [line, "\n"]));
    stored::private_dir(path.parent()?)
        .and_then(|()| file::replace_cache(&path, text.as_bytes()))
        .ok()
}

pub fn remove_if(is_unwanted: impl FnOnce() -> bool) {
    _ = path().filter(|path| path.exists() && is_unwanted()).map(fs::remove_file);
}
