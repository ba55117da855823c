//! The closure summary's facts, and the end of a session.

use coda::{
    Result,
    git::Repo,
    secret,
    store::{Entry, Records, Reflection},
    time::DAY,
};
use itertools::Itertools;

use crate::{
    journal::{self, Outcome},
    model::{Id, Kind, Owner, Survey},
    session::{caller, entry, lifetime, wrap_up},
    sources::boundary,
    system::checkout::Checkout,
};

/// The open records that this session parked; where sessions are not told apart, today's.
pub fn parked(repo: &Repo, records: &Records) -> Vec<String> {
    let session = lifetime::session_id(repo);
    let today = jiff::ZonedDateTime::now().date().to_string();
    let is_ours = |entry: &&Entry| match (&session, entry.record.session.as_deref()) {
        (Some(ours), Some(theirs)) if theirs != "unknown" => ours == theirs,
        _ => entry.record.created.as_ref() == Some(&today),
    };
    let committed = records.open().filter(|entry| entry.committed);
    committed.filter(is_ours).map(|entry| entry.name.clone()).collect()
}

/// What landed in this session, or else in the last day, whether or not it has been cleaned up.
pub fn landed(repo: &Repo, survey: &Survey) -> Vec<String> {
    let since = survey.session_start.unwrap_or(jiff::Timestamp::now().as_second() - DAY);
    let objects = repo.objects().ok();
    // Cleaning up after an earlier session does not make its work this one's.
    let is_recent = |commit: &str| {
        let commit = commit.parse().ok().and_then(|id| objects.as_ref()?.commit(&id).ok());
        commit.is_some_and(|commit| commit.time >= since)
    };
    let is_ours = |owner: Option<Owner>, commit: &Option<String>| match owner {
        Some(Owner::ThisSession) => true,
        Some(Owner::OtherSession) => false,
        Some(Owner::Earlier) if survey.has_session && survey.session_start.is_none() => false,
        _ => commit.as_deref().is_some_and(is_recent),
    };
    let operations = journal::ids(repo).into_iter().rev().flat_map(|id| journal::read(repo, id));
    let steps = operations.take_while(|it| it.time >= since).flat_map(|it| it.steps);
    let cleaned =
        steps.filter(|it| it.outcome == Outcome::Done).map(|it| (it.item, it.owner, it.landed_as));
    let present =
        survey.items.iter().map(|it| (it.id.clone(), Some(it.owner), it.landed_as.clone()));
    let name = |(id, owner, commit): (Id, _, _)| {
        // A worktree's or a record's work is named by its branch.
        let name = match id.kind {
            Kind::Branch => id.name,
            Kind::Pr => id.to_string(),
            _ => return None,
        };
        let is_ours = is_ours(owner, &commit);
        Some(format!("{} ({})", secret::hide(name), commit.filter(|_| is_ours)?.get(..7)?))
    };
    cleaned.chain(present).filter_map(name).unique().collect()
}

/// Takes out of `reflection` what a saved summary has already said.
pub fn keep_news(repo: &Repo, reflection: &mut Reflection) {
    let last = wrap_up::Last::read(repo);
    let Reflection { landed, parked, closed, words } = reflection;
    [landed, parked, closed].into_iter().for_each(|list| list.retain(|it| !last.has_said(it)));
    words.retain(|it| !last.has_said(&dated(it)));
}

/// Notes that a summary has been saved. If this cannot be written, the next one may repeat it.
pub fn note_saved(repo: &Repo, Reflection { landed, parked, closed, words }: &Reflection) {
    let said = landed.iter().chain(parked).chain(closed).cloned();
    _ = wrap_up::Last::read(repo).with(said.chain(words.iter().map(|it| dated(it)))).save(repo);
}

/// The same words on another day are news.
fn dated(words: &str) -> String {
    format!("{} {words}", jiff::ZonedDateTime::now().date())
}

/// Ends the caller's session, as one that somebody has checked.
pub fn end_session(repo: &Repo) -> Result<()> {
    boundary::consume(repo)?;
    // In a sandbox that cannot write it, the next wrap-up only asks about more.
    _ = wrap_up::Last {
        time: Some(jiff::Timestamp::now().as_second()),
        ..wrap_up::Last::read(repo)
    }
    .save(repo);
    let Some(mut session) = caller::session(Some(&repo.common_dir)) else { return Ok(()) };
    if session.active.is_none() {
        // Only its transcript knows of it. Where no ledger can be begun, that also shows this command.
        _ = session.write(Some(&Checkout::from(repo)), Vec::new());
    }
    session.end(entry::Entry::Closed)
}
