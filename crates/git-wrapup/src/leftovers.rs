//! What each agent's session left, for `git wrapup sessions` and the start-up greeting.

use std::{cmp::Reverse, path::PathBuf};

use coda::{Error, Result, git::Repo, text};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    across::All,
    agents,
    model::{Evidence, Id, Item, Kind, Options, State, Unchecked, as_date},
    reach::Reach,
    roster::Machine,
    session::{account::Session, caller},
    sources::source::Cache,
    transcripts::Extent,
};

#[derive(Serialize)]
pub struct Listed {
    pub agent: String,
    pub id: String,
    pub title: Option<String>,
    #[serde(serialize_with = "as_date")]
    pub started: Option<i64>,
    /// `None` while it may be running.
    #[serde(serialize_with = "as_date")]
    pub ended: Option<i64>,
    pub wrapped_up: bool,
    /// The agent's own command.
    pub resume: String,
    /// Where to run that.
    pub folder: Option<String>,
    pub items: Vec<Id>,
}

#[derive(Serialize)]
pub struct Sessions {
    /// The newest first.
    pub sessions: Vec<Listed>,
    pub unchecked: Vec<Unchecked>,
}

/// Whether the item is still somebody's to deal with.
pub fn is_left(item: &Item) -> bool {
    let is_deliverable = item.kind == Kind::Path && item.evidence == Evidence::Asked;
    let is_level = item.kind == Kind::Trunk && item.state != State::InFlight;
    item.state != State::Landed && item.kind != Kind::Record && !is_deliverable && !is_level
}

/// The sessions that left something here, or with `everywhere` in any repository. It asks no remote.
pub fn list(here: Option<&Repo>, everywhere: bool, options: &Options) -> Sessions {
    let common_dir = here.map(|repo| repo.common_dir.as_path());
    let machine = Machine::new(caller::session(common_dir), Extent::Everything);
    let cache = Cache { machine, ..Cache::default() };
    let reach = if everywhere { Reach::EverySession } else { Reach::Here };
    let all =
        All::take_with(here, reach, &Options { offline: true, since: None, ..*options }, &cache);
    let mut survey = all.merged();
    let transcripts = cache.machine.transcripts_for(here, options);

    survey.items.retain(is_left);
    let labels = survey
        .items
        .iter()
        .flat_map(|item| item.session.iter().chain(&item.last_session).map(move |it| (it, item)));
    let listed =
        labels.into_group_map_by(|(label, _)| &label.id).into_iter().filter_map(|(id, items)| {
            let mut session = Session::read(id, common_dir);
            transcripts
                .sessions
                .get(id)
                .iter()
                .for_each(|it| session.add_transcript(it.transcript.clone()));
            let label = items[0].0.clone();
            let active =
                session.active.filter(|it| options.since.is_none_or(|since| *it >= since))?;
            let listed = Listed {
                resume: agents::named(&label.agent)?.resume_command(id),
                folder: session.transcript.as_ref().map(|it| it.folder.display().to_string()),
                agent: label.agent,
                id: label.id,
                title: label.title,
                started: label.started,
                ended: (!session.is_live()).then_some(active.as_second()),
                wrapped_up: session.closed,
                items: items.iter().map(|(_, item)| item.id.clone()).collect(),
            };
            Some((Reverse(active), listed))
        });
    let sessions =
        listed.sorted_by_key(|(active, it)| (*active, it.id.clone())).map(|(_, it)| it).collect();
    let mut unchecked = [all.broken, transcripts.unchecked.clone()].concat();
    if transcripts.is_off {
        let off = Error::new("wrapup.transcripts is off, so only sessions with hooks are known");
        unchecked.push(Unchecked::failed("transcripts", &off));
    }
    Sessions { sessions, unchecked }
}

/// The command that resumes this session and the folder to run it in, if its transcript is on this machine.
pub fn way_back(repo: &Repo, id: &str) -> Option<(String, PathBuf)> {
    let machine = Machine::default();
    let transcripts = (id != "unknown" && !caller::is_unnamed(id))
        .then(|| machine.transcripts_for(Some(repo), &Options::default()))?;
    let transcript = &transcripts.sessions.get(id)?.transcript;
    Some((transcript.agent.resume_command(id), transcript.folder.clone()))
}

/// For `doctor`: how many sessions of each agent are known.
pub fn diagnose(repo: Option<&Repo>, options: &Options) -> Result<String> {
    let machine = Machine::new(None, Extent::Everything);
    let transcripts = machine.transcripts_for(repo, options);
    if let Some(unchecked) = transcripts.unchecked.first() {
        return Err(Error::new(&unchecked.why));
    }
    let counts =
        transcripts.sessions.values().counts_by(|it| it.transcript.agent.name).into_iter().sorted();
    let listed =
        counts.map(|(agent, n)| format!("{} of {agent}", text::count(n, "session"))).join(", ");
    Ok(match listed.is_empty() {
        true if transcripts.is_off => "not read, as wrapup.transcripts is off".into(),
        true => "none found".into(),
        false => listed,
    })
}
