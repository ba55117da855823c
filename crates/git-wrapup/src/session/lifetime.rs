//! Begins and ends the caller's session.

use coda::{Result, git::Repo};

use super::{account::Session, baseline::Baseline, caller, entry::Entry, ledger::LedgerDir};
use crate::system::checkout::Checkout;

/// The id of the caller's session.
pub fn session_id(repo: &Repo) -> Option<String> {
    caller::session(Some(&repo.common_dir)).map(|session| session.id)
}

/// Begins the caller's session, or carries it into this repository. Returns its id, and whether it
/// was already here.
pub fn start(repo: Option<&Repo>) -> Result<(String, bool)> {
    let mut session = caller::own_session(repo.map(|repo| repo.common_dir.as_path()));
    let is_live = session.is_live();
    let mut entries =
        Vec::from_iter(repo.map(|repo| Entry::StartedAt(Checkout::from(repo).position())));
    if !is_live || session.began.is_none() {
        let agent = caller::agent(&session).or(session.agent.clone().filter(|_| is_live));
        entries.extend(agent.map(Entry::Agent));
        begin(&mut session, repo, entries)?;
        return Ok((session.id, false));
    }
    session.write(repo.map(Checkout::from).as_ref(), entries)?;
    let unnoted = repo.filter(|repo| Baseline::read(&repo.common_dir, &session.id).is_none());
    unnoted.map_or(Ok(()), |repo| Baseline::save(repo, &session.id))?;
    Ok((session.id, unnoted.is_none()))
}

pub fn begin(session: &mut Session, repo: Option<&Repo>, mut entries: Vec<Entry>) -> Result<()> {
    // If it is being resumed, what it once found elsewhere is out of date.
    session.touched.iter().for_each(|checkout| Baseline::forget(&checkout.common_dir, &session.id));
    LedgerDir::around(repo.map(|repo| repo.common_dir.as_path())).for_each(|dir| dir.expire());
    entries.insert(0, Entry::Began);
    session.write(repo.map(Checkout::from).as_ref(), entries)?;
    repo.map_or(Ok(()), |repo| Baseline::save(repo, &session.id))
}

/// Writes to the ledger of `checkout` for the caller, who is in `here` and whose session may never
/// have been begun. Returns that session's id.
pub fn write(
    here: Option<&Repo>,
    checkout: Option<&Checkout>,
    entry: Option<Entry>,
) -> Result<String> {
    let here = here.map(|repo| repo.common_dir.as_path());
    let mut session = caller::session(here).unwrap_or_else(caller::fresh);
    let agent = session.agent.is_none().then(|| caller::agent(&session)).flatten();
    session.write(checkout, agent.map(Entry::Agent).into_iter().chain(entry).collect())?;
    Ok(session.id)
}
