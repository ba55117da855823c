//! The boundary events that the public plugin's hooks note, such as a stop hour passing.
//!
//! They are stated as facts. Only what the person writes about one is ever recorded.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use coda::{Error, Result, git::Repo};

use super::source::{Basis, Facts, Input};
use crate::model::{Evidence, Findings, Item, Kind, State};

const CONSUMED: &str = "consumed-by-coda";

/// Each event's time as the plugin wrote it, and what happened.
struct Events(Vec<(String, String)>);

pub fn observe(input: &Input) -> Box<dyn Facts> {
    Box::new(Events(events(input.repo)))
}

impl Facts for Events {
    fn classify(&self, _: &Basis) -> Findings {
        let item = |(time, fact): &(String, String)| Item {
            evidence: Evidence::Asked,
            touched: time.parse().ok().map(jiff::Timestamp::as_second),
            ..Item::new(Kind::Event, time, State::Unrecorded, fact)
        };
        Findings { items: self.0.iter().rev().map(item).collect(), ..Findings::default() }
    }
}

/// The events since the last ritual, newest first.
fn events(repo: &Repo) -> Vec<(String, String)> {
    let notes = notes(repo).and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    let notes = String::from_utf8_lossy(&notes);
    let entries = notes.lines().rev().filter_map(|line| line.trim().split_once(' '));
    let fresh = entries.take_while(|(_, what)| *what != CONSUMED);
    fresh.map(|(time, what)| (time.into(), in_words(what))).collect()
}

/// Marks them as asked about. The plugin needs the lines to stay, or it would give its notices again.
pub fn consume(repo: &Repo) -> Result<()> {
    let Some(path) = notes(repo).filter(|_| !events(repo).is_empty()) else { return Ok(()) };
    let ends_line = std::fs::read(&path).is_ok_and(|notes| notes.ends_with(b"\n"));
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
    let line = format!("{}{now} {CONSUMED}\n", if ends_line { "" } else { "\n" });
    let file = std::fs::File::options().append(true).open(&path);
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .map_err(|cause| Error::write(&path, cause))
}

fn notes(repo: &Repo) -> Option<PathBuf> {
    let named =
        std::env::var_os("CLAUDE_MAST_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".claude/mast")))?;
    Some(folder.join(format!("{}.notes", slug(repo.root()))))
}

/// The plugin's name for a repository's notes.
fn slug(root: &Path) -> String {
    let dashed = root
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-");
    dashed.trim_matches('-').chars().take(120).collect()
}

fn in_words(what: &str) -> String {
    let hour = what.split(' ').find_map(|field| field.strip_prefix("hard_stop_hour="));
    match (what.split(' ').next(), hour) {
        (Some("reached"), Some(hour)) => format!("the stop hour, {hour}, was reached"),
        (Some("approaching"), Some(hour)) => {
            format!("notice was given that the stop hour, {hour}, was near")
        }
        _ => what.to_owned(),
    }
}
