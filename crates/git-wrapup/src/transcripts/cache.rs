//! Finds the transcripts, and reads what is new in them. The readings are kept in a private file
//! that is safe to delete.

use std::{
    cmp::Reverse, collections::HashMap, fs, io::ErrorKind, path::PathBuf, sync::Mutex, thread,
};

use coda::{Error, file};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::reading::Reading;
use crate::{
    agents::{self, Agent},
    calls::World,
    system::stored,
};

const VERSION: u32 = 1;
/// Each reader has a buffer, and more of them than this only wait for the disk.
const MAX_READERS: usize = 8;

#[derive(Serialize, Deserialize)]
struct Stored<Readings> {
    version: String,
    readings: Readings,
}

#[derive(Default)]
pub struct Readings {
    pub all: Vec<(&'static Agent, Reading)>,
    /// How many bytes were left for a later time.
    pub unread: u64,
    pub errors: Vec<Error>,
}

fn path() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir().join("git-wrapup/transcripts.json"))
}

/// A cache of any other version is made anew: a later release may understand more rows. What is scratch
/// also depends on the temp folder.
fn version() -> String {
    format!("{VERSION} {} {}", env!("CARGO_PKG_VERSION"), std::env::temp_dir().display())
}

pub fn remove_if(is_unwanted: impl FnOnce() -> bool) {
    _ = path().filter(|path| path.exists() && is_unwanted()).map(fs::remove_file);
}

fn load() -> HashMap<PathBuf, Reading> {
    let stored = path().and_then(|path| serde_json::from_str(&fs::read_to_string(path).ok()?).ok());
    let stored = stored.filter(|it: &Stored<Vec<Reading>>| it.version == version());
    stored.into_iter().flat_map(|it| it.readings).map(|it| (it.path.clone(), it)).collect()
}

/// If it cannot be written, the next command reads the transcripts again.
fn save(readings: Vec<&Reading>) -> Option<()> {
    let path = path()?;
    let json = serde_json::to_vec(&Stored { version: version(), readings }).ok()?;
    stored::private_dir(path.parent()?).and_then(|()| file::replace_cache(&path, &json)).ok()
}

/// Reads about `most` new bytes at most, the newest transcripts first.
pub fn read(mut most: u64, progress: &(dyn Fn(&str) + Sync)) -> Readings {
    let mut known = load();
    let (mut readings, mut stale) = (Readings::default(), Vec::new());
    for agent in agents::ALL {
        for (path, found) in agent.transcript_files() {
            match known.remove(&path) {
                Some(reading) if reading.is_current(&found) => readings.all.push((agent, reading)),
                reading => {
                    stale.push((agent, reading.unwrap_or_else(|| Reading::new(path)), found))
                }
            }
        }
    }
    if stale.is_empty() && known.is_empty() {
        return readings;
    }

    progress("reading the agents' transcripts");
    stale.sort_by_key(|(.., found)| Reverse(found.modified().ok()));
    let mut jobs = Vec::new();
    for (agent, reading, found) in stale {
        let new = found.len().checked_sub(reading.offset).unwrap_or(found.len());
        readings.unread += new.saturating_sub(most);
        match most {
            0 => readings.all.extend((reading.offset > 0).then_some((agent, reading))),
            _ => jobs.push((agent, reading, new, most)),
        }
        most = most.saturating_sub(new);
    }
    // The longest are taken first, so that none is left to run alone at the end.
    jobs.sort_by_key(|(_, _, new, _)| *new);
    let readers =
        thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS).min(jobs.len());
    let (world, jobs, shared) = (World::default(), Mutex::new(jobs), Mutex::new(&mut readings));
    let next = || jobs.lock().expect("taking a job does not panic").pop();
    let work = || {
        while let Some((agent, mut reading, _, most)) = next() {
            let outcome = reading.update(agent, &world, most);
            let mut readings = shared.lock().expect("keeping a reading does not panic");
            match outcome {
                Ok(()) => readings.all.push((agent, reading)),
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                Err(cause) => readings
                    .errors
                    .push(Error::new(format!("cannot read {}: {cause}", reading.path.display()))),
            }
        }
    };
    thread::scope(|scope| (0..readers).for_each(|_| drop(scope.spawn(work))));
    save(readings.all.iter().map(|(_, reading)| reading).collect());
    readings
}
