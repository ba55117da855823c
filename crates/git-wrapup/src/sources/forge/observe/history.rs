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

    /// Goes on to the commits of `time`, and a day past it for clocks that were wrong.
    pub fn back_to(
        &mut self,
        objects: &Objects,
        time: i64,
        mut visit: impl FnMut(ObjectId, Commit),
    ) {
        while let Some(&(_, id)) = self.queue.peek().filter(|(at, _)| *at >= time - DAY) {
            self.queue.pop();
            let Ok(commit) = objects.commit(&id) else { continue };
            commit.parents.iter().for_each(|parent| self.push(objects, *parent));
            visit(id, commit);
        }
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
        const MOST_OF_MINE: usize = 200;
        let mut history = Self {
            objects: repo.objects()?,
            mine: Vec::new(),
            walk: Walk::default(),
            reverts: Vec::new(),
        };
        local.trunk.iter().for_each(|trunk| history.walk.push(&history.objects, trunk.tip));
        let (me, since) = (repo.config.get("user.email").unwrap_or_default(), local.now - LATELY);
        let mut mine = Vec::new();
        history.read_back_to(since, |id, commit| {
            if commit.time >= since
                && commit.author_email.eq_ignore_ascii_case(me)
                && mine.len() < MOST_OF_MINE
            {
                mine.push((id, commit.clone()));
            }
        });
        Ok(Self { mine, ..history })
    }

    fn read_back_to(&mut self, time: i64, mut visit: impl FnMut(ObjectId, &Commit)) {
        self.walk.back_to(&self.objects, time, |id, commit| {
            visit(id, &commit);
            if is_revert(&commit) {
                self.reverts.push((id, commit));
            }
        });
    }

    pub fn contains(&mut self, id: &ObjectId) -> bool {
        if let Ok(commit) = self.objects.commit(id) {
            self.read_back_to(commit.time, |_, _| {});
        }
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
        let undoes = |revert: &Commit| {
            revert.message.contains(&by_id)
                || revert.time >= commit.time
                    && (revert.message.starts_with(&by_title)
                        || revert.message.lines().any(names_pull))
        };
        let stands = |other: &ObjectId| {
            let again = format!("This reverts commit {other}");
            !self.reverts.iter().any(|(_, revert)| revert.message.contains(&again))
        };
        self.reverts
            .iter()
            .find(|(other, revert)| other != id && undoes(revert) && stands(other))
            .map(|it| it.0)
    }
}

pub fn is_revert(commit: &Commit) -> bool {
    ["Revert \"", "This reverts ", "\nReverts "].iter().any(|mark| commit.message.contains(mark))
}
