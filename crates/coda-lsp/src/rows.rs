//! A thread as every editor lists it: its words, its branch, its place and its age.

use std::{collections::HashMap, path::PathBuf};

use coda::{
    Result,
    git::Repo,
    record::slug,
    saved::{Part, Present, Workspace},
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
    let mut lines = HashMap::new();
    let row = |entry: &&Entry| {
        // Looking inside each other worktree would cost a `git status`. Resuming does look.
        let checkout =
            checkout_of(entry.record.about.branches.first().map(String::as_str), &locator);
        let is_afar = checkout.is_some_and(|top| places.iter().all(|place| place.root() != top));
        let work =
            if is_afar { Located::default() } else { locator.locate(entry).unwrap_or_default() };
        let branch = branch_of(entry, &work, &locator).or_else(|| {
            let tip = entry.record.about.tips.first().filter(|_| work.whereabouts.is_none())?;
            lines.entry(tip.clone()).or_insert_with(|| line_with(tip, &locator)).clone()
        });
        let (place, worktree) = place_of(&work, branch.as_deref(), &locator, places);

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
    let first = |parts: &[Part]| parts.iter().find_map(|part| part.branch.clone());
    let named = entry.record.about.branches.first().cloned();
    let saved = || first(&locator.saved(entry).ok()??.1.parts);
    named.or_else(|| first(&work.snapshot.parts)).or_else(saved)
}

/// The long-lived branch that a thread with no work of its own was parked on.
fn line_with(tip: &str, locator: &Locator) -> Option<String> {
    let Workspace { repo, refs, targets, .. } = &locator.workspace;
    let (tip, is_only) = (tip.parse().ok()?, targets.iter().count() == 1);
    let lines =
        targets.iter().map(|line| (&line.name, refs.branch(&line.name).unwrap_or(line.tip)));
    let mut nearest = lines.sorted_by_key(|(_, own)| *own != tip);
    Some(nearest.find(|(_, own)| is_only || repo.descends(*own, tip))?.0.clone())
}

/// Where the work is, in words, and the worktree whose files are the thread's.
fn place_of(
    work: &Located,
    branch: Option<&str>,
    locator: &Locator,
    places: &[Repo],
) -> (Option<String>, Option<PathBuf>) {
    let Workspace { repo, refs, .. } = &locator.workspace;
    let with_work = work.present.iter().find_map(|present| match present {
        Some(Present::In(top)) => Some(top),
        _ => None,
    });
    let branch = branch.filter(|branch| refs.branch(branch).is_some());
    let words = match (work.whereabouts, with_work.or(checkout_of(branch, locator))) {
        (Some(Whereabouts::Elsewhere), _) => "in another clone",
        (Some(Whereabouts::Saved), _) if with_work.is_none() => "saved, not restored",
        (_, Some(top)) => {
            let is_here = places.iter().any(|place| place.root() == top);
            let there = format!("in {}", top.file_name().unwrap_or_default().display());
            return (Some(if is_here { "here".into() } else { there }), Some(top.clone()));
        }
        _ if branch.is_some() => "not checked out",
        _ => return (None, Some(repo.root().to_owned())),
    };
    (Some(words.into()), None)
}

fn checkout_of<'a>(branch: Option<&str>, locator: &'a Locator) -> Option<&'a PathBuf> {
    Some(&locator.workspace.checkout_on(branch?).ok()??.path)
}
