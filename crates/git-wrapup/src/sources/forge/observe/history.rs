//! The targets' histories, read only as far back as a question needs.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
    sync::Arc,
};

use coda::{
    Result,
    git::{Commit, ObjectId, Objects, Repo},
    landing::Reverts,
    target::{Landed, Target},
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

/// One target, as far as it has been read.
#[derive(Default)]
struct Line {
    walk: Walk,
    reverts: Reverts,
}

pub struct History {
    pub objects: Objects,
    /// The user's own commits of late, newest first.
    pub mine: Vec<(Landed, Commit)>,
    lines: HashMap<String, Line>,
}

impl History {
    pub fn new(repo: &Repo, local: &Local) -> Result<Self> {
        const MAX_OWN_COMMITS: usize = 200;
        let (objects, mut lines, mut mine) =
            (repo.objects()?, HashMap::<_, Line>::new(), Vec::new());
        let (me, since) = (repo.config.get("user.email").unwrap_or_default(), local.now - LATELY);
        let mut seen = HashSet::new();
        for target in local.targets.iter().filter(|target| target.takes_work()) {
            let Line { walk, reverts } = lines.entry(target.name.clone()).or_default();
            walk.push(&objects, target.tip);
            while let Some((id, commit)) = walk.next_since(&objects, since) {
                reverts.note(id, &commit);
                if commit.time >= since
                    && commit.author_email.eq_ignore_ascii_case(me)
                    && seen.insert(id)
                {
                    mine.push((Landed { commit: id, target: target.clone() }, commit));
                }
            }
        }
        mine.sort_by_key(|(_, commit)| Reverse(commit.time));
        mine.truncate(MAX_OWN_COMMITS);
        Ok(Self { objects, mine, lines })
    }

    pub fn find(&mut self, commit: ObjectId, target: &Arc<Target>) -> Option<Landed> {
        let time = self.objects.commit(&commit).ok()?.time;
        let Line { walk, reverts } = self.lines.entry(target.name.clone()).or_default();
        walk.push(&self.objects, target.tip);
        while let Some((id, older)) = walk.next_since(&self.objects, time) {
            reverts.note(id, &older);
        }
        walk.seen.contains(&commit).then(|| Landed { commit, target: target.clone() })
    }

    /// A commit of the same target that says that it reverts the landing, and still stands.
    pub fn revert_of(&self, landed: &Landed, pull: Option<&str>) -> Option<ObjectId> {
        let reverts = &self.lines.get(&landed.target.name)?.reverts;
        reverts.of(&self.objects, &landed.commit, pull).first().copied()
    }
}
