//! What the shell is offered for ids, records and operations.

use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use coda::{
    git::Repo,
    store::{Entry, Store},
};
use git_wrapup::{
    journal,
    model::{Item, Options},
    survey,
};

use super::output::one_line;

/// What `offer` finds in the repository here. Outside one, nothing.
fn candidates(
    offer: impl Fn(&Repo) -> Option<Vec<(String, String)>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let offered = Repo::discover(".".as_ref()).ok().and_then(|repo| offer(&repo));
        let candidate = |(value, help)| {
            CompletionCandidate::new(one_line(value)).help(Some(one_line(help).into()))
        };
        offered.into_iter().flatten().map(candidate).collect()
    })
}

pub fn ids(wanted: fn(&Item) -> bool) -> ArgValueCandidates {
    candidates(move |repo| {
        let survey = survey::take(repo, &Options { offline: true, ..Options::default() }).ok()?;
        let items = survey.items.into_iter().filter(wanted);
        Some(items.map(|item| (item.id.to_string(), item.reason)).collect())
    })
}

pub fn operations() -> ArgValueCandidates {
    candidates(|repo| {
        let ids = journal::undoable(repo).into_iter().rev();
        Some(ids.map(|id| (id.to_string(), String::new())).collect())
    })
}

/// The items that undo can bring back.
pub fn removed() -> ArgValueCandidates {
    candidates(|repo| {
        let operations =
            journal::undoable(repo).into_iter().rev().flat_map(|id| journal::read(repo, id));
        let steps = |it: journal::Operation| {
            let steps = it.reversible(repo).into_iter().map(|nth| &it.steps[nth]);
            steps.map(|step| (step.item.to_string(), step.summary.clone())).collect::<Vec<_>>()
        };
        Some(operations.flat_map(steps).collect())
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
