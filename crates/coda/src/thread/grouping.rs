//! Groups work into threads, and merges and splits them.

use std::collections::HashMap;

use itertools::Itertools;

use super::files;
use super::work::{LISTED_FILES, Work};
use crate::record::About;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub title: String,
    /// Why these belong together.
    pub reason: String,
    pub items: Vec<String>,
    /// The uncommitted ones first.
    pub files: Vec<String>,
    pub about: About,
    pub(super) parts: Vec<Work>,
}

/// Proposes threads. Work on one branch or in one worktree is one thread; changes made straight on the
/// trunk go by folder, with each test beside its source.
pub fn group(works: Vec<Work>) -> Vec<Thread> {
    let mut groups: Vec<Vec<Work>> = Vec::new();
    let mut places = HashMap::new();
    for work in works {
        // A worktree has one branch at most, so either says where the work is.
        let place = work.branch.clone().map(Ok).or(work.worktree.clone().map(Err));
        let at = place.map_or(groups.len(), |place| *places.entry(place).or_insert(groups.len()));
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(work);
    }
    groups.into_iter().flat_map(threads_of).collect()
}

/// One thread, unless the work is only changes made straight on the trunk.
fn threads_of(parts: Vec<Work>) -> Vec<Thread> {
    let work = match &parts[..] {
        [work @ Work { branch: None, worktree: None, .. }] if !work.changed.is_empty() => work,
        _ => return vec![Thread::of(parts)],
    };
    let threads = files::group(&work.changed).into_iter().map(|group| {
        let part = Work { changed: group.files, committed: Vec::new(), ..work.clone() };
        Thread { title: group.title, reason: group.reason, ..Thread::of(vec![part]) }
    });
    threads.collect()
}

impl Thread {
    /// One thread of all of `parts`.
    pub fn of(parts: Vec<Work>) -> Thread {
        let changed = uncommitted(&parts);
        let about = about(&parts, &changed);
        let label = parts.first().map_or("", |work| &work.label);
        let title = match (about.branches.first(), about.worktrees.first()) {
            (Some(branch), _) => branch.replace(['/', '-', '_'], " ").trim().to_owned(),
            (None, Some(worktree)) => worktree.clone(),
            (None, None) if changed.is_empty() => label.to_owned(),
            (None, None) => files::title(&changed),
        };
        let committed = parts.iter().flat_map(|work| work.committed.iter().cloned());
        Thread {
            title,
            reason: reason(&about, changed.len()).unwrap_or_else(|| label.to_owned()),
            items: parts.iter().map(|work| work.item.clone()).unique().collect(),
            files: changed.into_iter().chain(committed).unique().collect(),
            about,
            parts,
        }
    }

    /// All of its files that have uncommitted changes.
    pub fn uncommitted(&self) -> Vec<String> {
        uncommitted(&self.parts)
    }

    pub fn merge(threads: Vec<Thread>) -> Thread {
        let titles: Vec<&str> = threads.iter().map(|thread| thread.title.as_str()).collect();
        Thread {
            title: text::some_of(&titles, 2),
            reason: format!("you merged {}", text::count(titles.len(), "thread")),
            ..Thread::of(threads.into_iter().flat_map(|thread| thread.parts).collect())
        }
    }

    /// The smallest pieces that it can be split into: each branch, worktree, stash and changed file.
    pub fn pieces(&self) -> Vec<Work> {
        let mut pieces = Vec::new();
        for mut work in self.parts.iter().cloned() {
            let files = std::mem::take(&mut work.changed);
            pieces.extend(files.is_empty().then(|| work.clone()));
            pieces.extend(files.into_iter().map(|it| Work { changed: vec![it], ..work.clone() }));
        }
        pieces
    }

    /// Moves some of [`Self::pieces`] out to a second thread. `moves` says of each whether it goes.
    pub fn split(&self, moves: &[bool]) -> (Thread, Thread) {
        let [mut kept, mut moved] = [false, true].map(|side| {
            let pieces = self.pieces().into_iter().zip(moves).filter(|(_, goes)| **goes == side);
            Thread::of(pieces.map(|(work, _)| work).collect())
        });
        if moved.title == kept.title {
            moved.title = match &moved.about.files[..] {
                [] => moved.parts[0].label.clone(),
                files => files::title(files),
            };
        }
        if !self.about.branches.is_empty() && kept.about.branches == self.about.branches {
            kept.title.clone_from(&self.title);
        }
        (kept, moved)
    }
}

fn uncommitted(parts: &[Work]) -> Vec<String> {
    parts.iter().flat_map(|work| &work.changed).unique().cloned().collect()
}

fn about(parts: &[Work], changed: &[String]) -> About {
    let branches = parts.iter().filter_map(|work| work.branch.clone()).unique().collect_vec();
    let tip_of = |branch: &String| {
        let own = parts.iter().find(|work| work.branch.as_ref() == Some(branch));
        own.and_then(|work| Some(work.tip?.to_string())).unwrap_or_default()
    };
    let loose = parts.iter().filter(|work| work.branch.is_none());
    let loose_tips = loose.filter_map(|work| Some(work.tip?.to_string())).unique();
    let folder = |work: &Work| Some(work.worktree.as_ref()?.file_name()?.display().to_string());
    About {
        tips: branches.iter().map(tip_of).chain(loose_tips).collect(),
        branches,
        worktrees: parts.iter().filter_map(folder).unique().collect(),
        stashes: parts.iter().filter_map(|work| Some(work.stash?.to_string())).unique().collect(),
        files: changed.iter().take(LISTED_FILES).cloned().collect(),
    }
}

/// Where the work is, and what it has there besides commits.
fn reason(about: &About, changed: usize) -> Option<String> {
    let held = [(about.stashes.len(), "stash"), (changed, "changed file")];
    let mut held = held.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| text::count(*n, noun));
    let branch = about.branches.first().map(|branch| format!("the branch {branch}"));
    let worktree = about.worktrees.first().map(|worktree| format!("the worktree {worktree}"));
    match (&*branch.into_iter().chain(worktree).join(", in "), &*held.join(" and ")) {
        ("", "") => None,
        (place, "") => Some(place.to_owned()),
        ("", held) => Some(format!("{held}, on no branch of its own")),
        (place, held) => Some(format!("{place}, with {held}")),
    }
}
