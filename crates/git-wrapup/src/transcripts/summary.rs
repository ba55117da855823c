//! Puts the transcripts of each session and of its subagents together.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::Arc,
};

use bytesize::ByteSize;
use coda::{Error, git::Git, text, time::DAY};
use itertools::Itertools;
use jiff::Timestamp;

use super::{
    cache,
    reading::{Reading, safe_title},
    refresh::{self, Focus, Readings},
    running::{self, Signs},
};
use crate::{
    agents::{Agent, transcript::SETTING},
    calls::Window,
    model::Unchecked,
    session::{trace::EngineTrace, transcript::Transcript},
    system::process::Glance,
};

/// A survey reads no more than this in one go, so that years of transcripts cost no long wait.
const MAX_SURVEY_BYTES: u64 = 1_500_000_000;
/// For so long a survey mentions a transcript that it does not understand.
const NEWS_FOR: i64 = 7 * DAY;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Extent {
    /// The newest of what is unread. The next command goes on with the rest.
    #[default]
    Newest,
    Everything,
}

pub struct Summary {
    pub transcript: Arc<Transcript>,
    pub engine: Vec<(Window, EngineTrace)>,
}

#[derive(Default)]
pub struct Transcripts {
    /// By the session's id.
    pub sessions: BTreeMap<String, Summary>,
    pub unchecked: Vec<Unchecked>,
    /// The person does not want them read.
    pub is_off: bool,
}

impl Transcripts {
    /// Where they are off for every repository, what was kept from them goes too.
    pub fn off() -> Self {
        cache::remove_if(|| {
            let setting =
                Git::at(".".as_ref()).args(["config", "--global", "--type=bool", SETTING]).text();
            setting.is_ok_and(|value| value == "false")
        });
        Self { is_off: true, ..Self::default() }
    }

    /// `caller` is the id of the session that runs this command.
    pub fn read(
        extent: Extent,
        focus: Option<&Focus>,
        caller: Option<&str>,
        processes: &Glance,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Self {
        let most = if extent == Extent::Everything { u64::MAX } else { MAX_SURVEY_BYTES };
        let mut readings = refresh::read(most, focus, caller, progress);
        let unchecked = unchecked(&readings, extent);
        readings.all.retain(|(_, it)| it.header.is_understood && it.session().is_some());
        readings.all.sort_by_key(|(_, it)| (it.header.is_subagent, it.started));

        let mut all: BTreeMap<String, (Transcript, Signs, Vec<_>)> = BTreeMap::new();
        for (agent, mut reading) in readings.all {
            let Some(first) = begin(agent, &mut reading) else { continue };
            let id = std::mem::take(&mut reading.header.session);
            let signs = Signs { has_exited: true, ..Signs::default() };
            let (transcript, signs, engine) = all.entry(id).or_insert((first, signs, Vec::new()));
            engine.append(&mut reading.engine);
            add(reading, transcript, signs);
        }
        let present = all.values().map(|(transcript, ..)| transcript.agent);
        for agent in present.unique_by(|agent| agent.program).collect_vec() {
            let titles = agent.settings_folder().map(|it| (agent.transcripts.titles)(&it));
            for (id, title) in titles.unwrap_or_else(|_| HashMap::new()) {
                all.entry(id).and_modify(|(transcript, ..)| transcript.title = safe_title(&title));
            }
        }
        let sessions =
            all.iter_mut().map(|(id, (transcript, signs, _))| (id.as_str(), transcript, &*signs));
        running::mark(sessions.collect(), caller, processes);
        let summary = |(id, (transcript, _, engine))| {
            (id, Summary { transcript: Arc::new(transcript), engine })
        };
        Self { sessions: all.into_iter().map(summary).collect(), unchecked, is_off: false }
    }
}

fn begin(agent: &'static Agent, reading: &mut Reading) -> Option<Transcript> {
    Some(Transcript {
        agent,
        title: None,
        folder: reading.first_folder.take()?,
        last_folder: PathBuf::new(),
        started: reading.started?,
        ended: reading.started?,
        touched: Vec::new(),
        claims: Vec::new(),
        stray_branches: Vec::new(),
        busy: Vec::new(),
        last_issued: None,
        detached: None,
        closed: None,
        may_be_running: false,
    })
}

fn add(mut reading: Reading, transcript: &mut Transcript, signs: &mut Signs) {
    if !reading.header.is_subagent {
        transcript.title = reading.header.title.map(|(_, title)| title).or(transcript.title.take());
        transcript.last_folder = reading.last_folder;
    }
    transcript.ended = transcript.ended.max(reading.ended.unwrap_or(transcript.ended));
    reading.touched.retain(|checkout| !transcript.touched.contains(checkout));
    transcript.touched.append(&mut reading.touched);
    transcript.claims.append(&mut reading.claims);
    transcript.stray_branches.append(&mut reading.stray_branches);
    transcript.busy.append(&mut reading.busy);
    transcript.last_issued = transcript.last_issued.max(reading.last_issued);
    let detached = transcript.detached.into_iter().chain(reading.detached);
    transcript.detached = detached.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
    transcript.closed = transcript.closed.max(reading.closed);
    signs.written = signs.written.max(reading.modified.or(reading.ended));
    signs.waiting = signs.waiting.max(reading.waiting);
    signs.has_exited &= reading.header.has_exited;
    signs.files.push(reading.path);
}

fn unchecked(readings: &Readings, extent: Extent) -> Vec<Unchecked> {
    let since = Timestamp::now().as_second() - NEWS_FOR;
    let is_strange = |reading: &Reading| {
        let is_news = extent == Extent::Everything
            || reading.modified.is_some_and(|it| it.as_second() > since);
        reading.offset > 0 && !reading.header.is_understood && is_news
    };
    let strange = readings.all.iter().filter(|(_, reading)| is_strange(reading));
    let mut errors = Vec::new();
    for (name, paths) in
        strange.map(|(agent, it)| (agent.name, &it.path)).into_group_map().into_iter().sorted()
    {
        let (count, example) = (text::count(paths.len(), "transcript"), paths[0].display());
        let error = Error::new(format!(
            "the format is not recognised in {count} of {name}, such as {example}"
        ));
        errors.push(error.hint("the format may have changed; upgrade git wrapup"));
    }
    errors.extend(readings.errors.first().cloned());
    if readings.unread > 0 {
        let error = Error::new(format!(
            "the oldest {} are not read yet",
            ByteSize(readings.unread).display().si()
        ));
        errors.push(error.hint("each survey reads more, and `git wrapup sessions` reads them all"));
    }
    errors.iter().map(|error| Unchecked::failed("transcripts", error)).collect()
}
