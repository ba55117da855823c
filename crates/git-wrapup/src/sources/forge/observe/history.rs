//! The trunk's history, read only as far back as a question needs.

use std::collections::{BinaryHeap, HashSet};

use coda::{
    Result,
    git::{Commit, ObjectId, Objects, Repo},
    time::DAY,
};

use crate::{forge::model::LATELY, local::Local};

/// A walk from some commits, newest first, that meets each commit once.
#[derive(Default)]
pub struct Walk {
    queue: BinaryHeap<(i64, ObjectId)>,
    seen: HashSet<ObjectId>,
}

impl Walk {
    /// A commit that this clone lacks ends its line.
    pub fn push(&mut self, objects: &Objects, id: ObjectId) {
        if !self.seen.contains(&id)
            && let Ok(commit) = objects.commit(&id)
        {
            self.seen.insert(id);
            self.queue.push((commit.time, id));
        }
    }

    /// The next commit, back to `time` and a day past it for clocks that were wrong.
    pub fn next_since(&mut self, objects: &Objects, time: i64) -> Option<(ObjectId, Commit)> {
        let &(_, id) = self.queue.peek().filter(|(at, _)| *at >= time - DAY)?;
        self.queue.pop();
        let commit = objects.commit(&id).ok()?;
        commit.parents.iter().for_each(|parent| self.push(objects, *parent));
        Some((id, commit))
    }
}

pub struct History {
    pub objects: Objects,
    /// The user's own commits of late, newest first.
    pub mine: Vec<(ObjectId, Commit)>,
    walk: Walk,
    reverts: Vec<(ObjectId, Commit)>,
}

impl History {
    pub fn new(repo: &Repo, local: &Local) -> Result<Self> {
        const MAX_OWN_COMMITS: usize = 200;
        let (objects, mut walk) = (repo.objects()?, Walk::default());
        local.trunk.iter().for_each(|trunk| walk.push(&objects, trunk.tip));
        let (me, since) = (repo.config.get("user.email").unwrap_or_default(), local.now - LATELY);
        let (mut mine, mut reverts) = (Vec::new(), Vec::new());
        while let Some((id, commit)) = walk.next_since(&objects, since) {
            reverts.extend(is_revert(&commit).then(|| (id, commit.clone())));
            let is_mine = commit.time >= since && commit.author_email.eq_ignore_ascii_case(me);
            mine.extend((is_mine && mine.len() < MAX_OWN_COMMITS).then_some((id, commit)));
        }
        Ok(Self { objects, mine, walk, reverts })
    }

    pub fn contains(&mut self, id: &ObjectId) -> bool {
        let Ok(Commit { time, .. }) = self.objects.commit(id) else { return false };
        let older = std::iter::from_fn(|| self.walk.next_since(&self.objects, time));
        self.reverts.extend(older.filter(|(_, commit)| is_revert(commit)));
        self.walk.seen.contains(id)
    }

    /// The commit that says that it reverts `id`, unless it has been reverted in turn. A forge's
    /// button names the pull request, and a squash of that may keep only the title.
    pub fn revert_of(&self, id: &ObjectId, pull: Option<&str>) -> Option<ObjectId> {
        let commit = self.objects.commit(id).ok().filter(|_| !self.reverts.is_empty())?;
        let (by_id, by_title) =
            (format!("This reverts commit {id}"), format!("Revert \"{}\"", commit.subject()));
        let names_pull = |line: &str| {
            (line.starts_with("Reverts ") || line.starts_with("This reverts merge request "))
                && pull.is_some_and(|pull| line.trim_end().ends_with(pull))
        };
        let names_it = |text: &str| text.starts_with(&by_title) || text.lines().any(names_pull);
        let undoes = |it: &Commit| {
            it.message.contains(&by_id) || it.time >= commit.time && names_it(&it.message)
        };
        let stands = |other: &ObjectId| {
            let again = format!("This reverts commit {other}");
            !self.reverts.iter().any(|(_, revert)| revert.message.contains(&again))
        };
        let undoing = self.reverts.iter().filter(|(other, revert)| other != id && undoes(revert));
        undoing.map(|(other, _)| *other).find(stands)
    }
}

pub fn is_revert(commit: &Commit) -> bool {
    ["Revert \"", "This reverts ", "\nReverts "].iter().any(|mark| commit.message.contains(mark))
}
