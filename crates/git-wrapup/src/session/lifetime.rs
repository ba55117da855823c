//! Begins and ends the caller's session.

use coda::{Result, git::Repo};
use jiff::Timestamp;

use super::{
    account::Session,
    baseline::Baseline,
    caller,
    ledger::{Entry, Shelf},
    site::Site,
};

/// The caller's session.
#[derive(Debug, Clone)]
pub struct Current {
    pub id: String,
    /// `None` if neither `start` nor a hook saw it begin.
    pub began: Option<Timestamp>,
}

impl From<Session> for Current {
    fn from(session: Session) -> Self {
        Self { id: session.id, began: session.began }
    }
}

pub fn current(repo: &Repo) -> Option<Current> {
    caller::session(Some(&repo.common_dir)).map(Current::from)
}

/// Begins the caller's session, or carries it into this repository. True if it was already here.
pub fn start(repo: Option<&Repo>) -> Result<(Current, bool)> {
    let mut session = caller::own_session(repo.map(|repo| repo.common_dir.as_path()));
    let is_live = session.is_live();
    if !is_live || session.began.is_none() {
        let agent = caller::agent(&session).or(session.agent.clone().filter(|_| is_live));
        begin(&mut session, repo, Vec::from_iter(agent.map(Entry::Agent)))?;
        return Ok((session.into(), false));
    }
    session.write(repo.map(Site::from).as_ref(), Vec::new())?;
    let unnoted = repo.filter(|repo| Baseline::read(&repo.common_dir, &session.id).is_none());
    unnoted.map_or(Ok(()), |repo| Baseline::note(repo, &session.id))?;
    Ok((session.into(), unnoted.is_none()))
}

pub fn begin(session: &mut Session, repo: Option<&Repo>, mut entries: Vec<Entry>) -> Result<()> {
    // If it is being resumed, what it once found elsewhere is out of date.
    session.touched.iter().for_each(|site| Baseline::forget(&site.common_dir, &session.id));
    Shelf::around(repo.map(|repo| repo.common_dir.as_path())).for_each(|shelf| shelf.expire());
    entries.insert(0, Entry::Began);
    session.write(repo.map(Site::from).as_ref(), entries)?;
    repo.map_or(Ok(()), |repo| Baseline::note(repo, &session.id))
}

/// Writes to the ledger at `site` for the caller, who is in `here` and whose session may never have
/// been begun. Returns that session's id.
pub fn write(here: Option<&Repo>, site: Option<&Site>, entry: Option<Entry>) -> Result<String> {
    let here = here.map(|repo| repo.common_dir.as_path());
    let mut session = caller::session(here).unwrap_or_else(caller::fresh);
    let agent = session.agent.is_none().then(|| caller::agent(&session)).flatten();
    session.write(site, agent.map(Entry::Agent).into_iter().chain(entry).collect())?;
    Ok(session.id)
}

/// Ends the caller's session in every repository, as one that somebody has checked.
pub fn close(repo: &Repo) -> Result<()> {
    caller::session(Some(&repo.common_dir)).map_or(Ok(()), |session| session.end(Entry::Closed))
}
