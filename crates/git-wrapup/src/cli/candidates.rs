//! What the shell is offered for ids, records and operations.

use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use coda::{
    git::Repo,
    store::{Entry, Store},
    text,
};
use git_wrapup::{
    journal,
    model::{Item, Options},
    survey,
};

/// What `offer` finds in the repository here. Outside one, nothing.
fn candidates(
    offer: impl Fn(&Repo) -> Option<Vec<(String, String)>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let offered =
            Repo::discover(".".as_ref()).ok().and_then(|repo| offer(&repo)).unwrap_or_default();
        let candidate = |(value, help): (String, String)| {
            CompletionCandidate::new(text::line(&value).into_owned())
                .help(Some(text::line(&help).into_owned().into()))
        };
        offered.into_iter().map(candidate).collect()
    })
}

fn ids(wanted: fn(&Item) -> bool) -> ArgValueCandidates {
    candidates(move |repo| {
        let survey = survey::take(repo, &Options { offline: true, ..Options::default() }).ok()?;
        Some(
            survey
                .items
                .into_iter()
                .filter(wanted)
                .map(|item| (item.id.to_string(), item.reason))
                .collect(),
        )
    })
}

pub fn items() -> ArgValueCandidates {
    ids(|_| true)
}

pub fn proposed() -> ArgValueCandidates {
    ids(|item| item.action.is_some())
}

pub fn discardable() -> ArgValueCandidates {
    ids(|item| item.discard.is_some())
}

pub fn operations() -> ArgValueCandidates {
    candidates(|repo| {
        Some(
            journal::undoable(repo)
                .into_iter()
                .rev()
                .map(|id| (id.to_string(), String::new()))
                .collect(),
        )
    })
}

pub fn open_records() -> ArgValueCandidates {
    candidates(|repo| {
        let records = Store::open(repo).and_then(|store| store.list()).ok()?;
        let described = |entry: &Entry| {
            (entry.name.clone(), entry.printable(&entry.record.next_action).into_owned())
        };
        Some(records.open().map(described).collect())
    })
}
