//! The closure summary's facts, and the lines that open the next session.

use std::collections::HashSet;

use coda::{
    Result,
    git::{Refs, Repo},
    secret,
    store::{Entry, Records, Store},
    text,
    time::DAY,
};
use itertools::Itertools;

use crate::{
    journal::{self, Outcome},
    model::{Item, Kind, Next, Owner, State, Suggestion},
    session::{caller, entry, lifetime, wrap_up},
    sources::boundary,
};

/// Of the last day's open records, the one about the branch that is checked out, or else the one
/// written last. Names hold only the date, so the files' times say which that is.
fn foremost<'a>(records: &'a Records, refs: &Refs) -> Option<&'a Entry> {
    let mut open = records.open().filter(|entry| !entry.record.next_action.is_empty()).peekable();
    let date = open.peek()?.name.get(..10);
    let rank = |entry: &&Entry| {
        let is_here = refs.head.iter().any(|head| entry.record.about.branches.contains(head));
        (is_here, entry.path.metadata().and_then(|file| file.modified()).ok())
    };
    open.take_while(|entry| entry.name.get(..10) == date).max_by_key(rank)
}

/// The closing lines, given what has been parked or closed since `items` were surveyed. They suggest
/// no sweep: the debris that is left was never shown, or the person chose to leave it.
pub fn next_now(repo: &Repo, items: &[Item]) -> Result<Next> {
    let refs = repo.refs()?;
    let records = Store::open(repo).and_then(|store| store.list_at(&refs)).unwrap_or_default();
    Ok(next(&records, &refs, items, None))
}

/// `sweep` is the command to suggest if no record is open.
pub(crate) fn next(all: &Records, refs: &Refs, items: &[Item], sweep: Option<Suggestion>) -> Next {
    let landed = items.iter().filter(|it| it.kind == Kind::Record && it.state == State::Landed);
    let landed: HashSet<&str> = landed.map(|item| &*item.id.name).collect();
    let is_live = |it: &&Entry| !landed.contains(&*it.name) && !it.record.next_action.is_empty();
    if let Some(entry) = foremost(all, refs).into_iter().chain(all.open()).find(is_live) {
        return Next {
            command: Suggestion::new(format!("resume {}", quoted(all.short_name(entry)))),
            resumes: true,
            sweeps: false,
            prompt: format!("/coda resume {}", quoted(&entry.name)),
        };
    }
    let waiting = items.iter().filter(|it| it.waiting_on.is_some() && it.state == State::InFlight);
    let waiting: Vec<String> = waiting.map(|item| quoted(&item.id.to_string())).collect();
    let prompt = match waiting.is_empty() {
        true => "/wrap-up".into(),
        false => format!("/wrap-up check on {}", text::some_of(&waiting, 3)),
    };
    Next { sweeps: sweep.is_some(), command: sweep.unwrap_or_default(), prompt, resumes: false }
}

/// A name is anybody's text, and must not read as more of the command or the prompt.
fn quoted(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c));
    if is_plain { name.to_owned() } else { text::shell_word(name) }
}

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
pub fn landed(repo: &Repo, items: &[Item]) -> Vec<String> {
    let began = caller::session(Some(&repo.common_dir)).and_then(|session| session.began);
    let since = began.map_or(jiff::Timestamp::now().as_second() - DAY, |began| began.as_second());
    let operations = journal::ids(repo).into_iter().rev().flat_map(|id| journal::read(repo, id));
    let steps = operations.take_while(|it| it.time >= since).flat_map(|it| it.steps);
    let cleaned = steps.filter(|it| it.outcome == Outcome::Done).map(|it| (it.item, it.landed_as));
    let is_recent = |item: &&Item| {
        item.owner == Owner::ThisSession || item.touched.is_some_and(|touched| touched >= since)
    };
    let present = items.iter().filter(is_recent).map(|it| (it.id.clone(), it.landed_as.clone()));
    let named = cleaned.chain(present).filter_map(|(id, commit)| {
        // A worktree's or a record's work is named by its branch.
        let name = match id.kind {
            Kind::Branch => id.name,
            Kind::Pr => id.to_string(),
            _ => return None,
        };
        Some(format!("{} ({})", secret::hide(name), commit?.get(..7)?))
    });
    named.unique().collect()
}

/// Ends the caller's session, as one that somebody has checked.
pub fn end_session(repo: &Repo) -> Result<()> {
    boundary::consume(repo)?;
    // In a sandbox that cannot write it, the next wrap-up only asks about more.
    _ = wrap_up::note(repo);
    let session = caller::session(Some(&repo.common_dir));
    session.map_or(Ok(()), |session| session.end(entry::Entry::Closed))
}
