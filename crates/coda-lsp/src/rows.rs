//! A thread as every editor lists it: its words, its branch, its place and its age.

use std::path::{Path, PathBuf};

use coda::{
    Result,
    git::Repo,
    record::slug,
    saved::Present,
    store::{Entry, Located, Locator, Records, Store, Whereabouts},
    text,
};
use itertools::Itertools;
use serde::Serialize;

/// A row or a message is read at a glance; the record has the rest.
const MAX_CHARACTERS: usize = 300;

#[derive(Serialize)]
pub struct Row {
    name: String,
    path: String,
    pub title: String,
    next_action: String,
    committed: bool,
    branch: Option<String>,
    place: Option<String>,
    age: Option<String>,
    /// The next action, with the title if that says more than the branch.
    pub label: String,
    /// The branch, the place and the age, on one line.
    pub details: String,
    /// The worktree whose files are the thread's, if any is.
    #[serde(skip)]
    pub worktree: Option<PathBuf>,
}

/// `places` are the worktrees that the person works in. `names_repo` is for a list of several.
pub fn of(
    store: &Store,
    records: &Records,
    entries: &[&Entry],
    places: &[Repo],
    names_repo: bool,
) -> Result<Vec<Row>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let (repo, refs) = (store.repo(), store.repo().refs()?);
    let locator = store.locator(records, &refs)?;
    let row = |entry: &&Entry| {
        let work = locator.locate(entry).unwrap_or_default();
        let branch = branch_of(entry, &work, &locator);
        let worktree = work.present.iter().find_map(|present| match present {
            Some(Present::In(top)) => Some(top.clone()),
            _ => None,
        });
        let place = place_of(&work, worktree.as_deref(), places);
        let worktree = worktree.or(place.is_none().then(|| repo.root().to_owned()));

        let (title, next_action, age) =
            (words(entry, &entry.title()), next_action(entry), entry.age());
        let is_plain = branch.as_ref().is_some_and(|branch| {
            [slug(branch), slug(&format!("work on {branch}"))].contains(&slug(&title))
        });
        let label = match (is_plain, next_action.is_empty()) {
            (_, true) => title.clone(),
            (true, false) => next_action.clone(),
            (false, false) => format!("{title}: {next_action}"),
        };
        let (draft, repo) =
            ((!entry.committed).then(|| "draft".into()), names_repo.then(|| repo.name()));
        let details = [&draft, &repo, &branch, &place, &age].into_iter().flatten().join(" · ");
        Row {
            name: entry.name.clone(),
            path: entry.path.to_string_lossy().into(),
            committed: entry.committed,
            details: text::line(&details).into(),
            title,
            next_action,
            branch,
            place,
            age,
            label,
            worktree,
        }
    };
    Ok(entries.iter().map(row).collect())
}

pub fn next_action(entry: &Entry) -> String {
    words(entry, &entry.record.next_action)
}

fn words(entry: &Entry, words: &str) -> String {
    text::line(&entry.printable(words)).chars().take(MAX_CHARACTERS).collect()
}

/// A record names no long-lived branch, but its saved work does.
fn branch_of(entry: &Entry, work: &Located, locator: &Locator) -> Option<String> {
    let first = |parts: &[coda::saved::Part]| parts.iter().find_map(|part| part.branch.clone());
    let named = entry.record.about.branches.first().cloned();
    let saved = || first(&locator.saved(entry).ok()??.1.parts);
    named.or_else(|| first(&work.snapshot.parts)).or_else(saved)
}

fn place_of(work: &Located, worktree: Option<&Path>, places: &[Repo]) -> Option<String> {
    Some(match (work.whereabouts, worktree) {
        (Some(Whereabouts::Elsewhere), _) => "in another clone".into(),
        (_, Some(top)) if places.iter().any(|place| place.root() == top) => "here".into(),
        (_, Some(top)) => format!("in {}", top.file_name()?.display()),
        (Some(Whereabouts::Saved), None) => "saved, not in place".into(),
        _ if work.present.is_empty() => return None,
        _ => "not checked out".into(),
    })
}
