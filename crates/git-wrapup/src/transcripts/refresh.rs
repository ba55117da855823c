//! Finds the transcripts, and reads what is new in them.

use std::{
    cmp::Reverse, collections::HashSet, fs::Metadata, io::ErrorKind, path::Path, sync::Mutex,
    thread,
};

use coda::Error;
use jiff::Timestamp;

use super::{
    cache::{self, Gist, Line},
    reading::Reading,
};
use crate::{
    agents::{self, Agent},
    calls::World,
    session::account::IDLE,
};

/// Each reader has a buffer, and more of them than this only wait for the disk.
const MAX_READERS: usize = 8;

/// The sessions that one repository's survey needs: the last day's, those that may have left something in
/// it, and some that are known otherwise.
pub struct Focus<'a> {
    pub common_dir: &'a Path,
    pub ids: HashSet<String>,
}

#[derive(Default)]
pub struct Readings {
    pub all: Vec<(&'static Agent, Reading)>,
    /// How many bytes were left for a later time.
    pub unread: u64,
    pub errors: Vec<Error>,
}

/// Reads about `most` new bytes at most, the newest transcripts first.
pub fn read(
    most: u64,
    focus: Option<&Focus>,
    caller: Option<&str>,
    progress: &(dyn Fn(&str) + Sync),
) -> Readings {
    let cache = cache::load();
    let (mut known, mut current, mut stale) = (cache::lines(&cache), Vec::new(), Vec::new());
    for agent in agents::ALL {
        for (path, found) in agent.transcript_files() {
            match known.remove(&cache::key(&path)) {
                Some(line) if line.is_current(&found) && Some(line.session) != caller => {
                    current.push((agent, line))
                }
                line => stale.push((
                    agent,
                    line.and_then(|it| it.reading()).unwrap_or_else(|| Reading::new(path)),
                    found,
                )),
            }
        }
    }
    let mut readings = Readings::default();
    if !stale.is_empty() || !known.is_empty() {
        progress("reading the agents' transcripts");
        readings = update(stale, most, caller);
        let new: Vec<_> =
            readings.all.iter().filter_map(|(_, reading)| cache::line_of(reading)).collect();
        cache::save(
            current.iter().map(|(_, line)| line.text).chain(new.iter().map(String::as_str)),
        );
    }
    if let Some(focus) = focus {
        let wanted = focus.sessions(current.iter().map(|(_, line)| line), &readings);
        current
            .retain(|(_, line)| wanted.contains(line.session) || focus.ids.contains(line.session));
    }
    readings.all.extend(current.iter().filter_map(|(agent, line)| Some((*agent, line.reading()?))));
    readings
}

impl Focus<'_> {
    /// A session is wanted whole if any of its transcripts is, or has just been read.
    fn sessions<'a>(
        &self,
        lines: impl Iterator<Item = &'a Line<'a>>,
        new: &Readings,
    ) -> HashSet<String> {
        let since = Timestamp::now().as_second() - IDLE;
        let here = serde_json::to_string(self.common_dir).unwrap_or_default();
        let wanted = lines.filter(|line| match line.gist {
            _ if line.ended >= since => true,
            Gist::Nothing => false,
            Gist::Leftovers => line.json.contains(&here),
            Gist::Anywhere => true,
        });
        let new = new.all.iter().filter_map(|(_, reading)| reading.session());
        wanted.map(|line| line.session).map(str::to_owned).chain(new.map(str::to_owned)).collect()
    }
}

fn update(
    mut stale: Vec<(&'static Agent, Reading, Metadata)>,
    mut most: u64,
    caller: Option<&str>,
) -> Readings {
    stale.sort_by_key(|(.., found)| Reverse(found.modified().ok()));
    let (mut readings, mut jobs) = (Readings::default(), Vec::new());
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
            let outcome = reading.update(agent, &world, most, caller);
            let mut readings = shared.lock().expect("keeping a reading does not panic");
            match outcome {
                Ok(()) => readings.all.push((agent, reading)),
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                Err(cause) => {
                    let path = reading.path.display();
                    readings.errors.push(Error::new(format!("cannot read {path}: {cause}")));
                }
            }
        }
    };
    thread::scope(|scope| (0..readers).for_each(|_| drop(scope.spawn(work))));
    readings
}
