//! All that was gathered, and what both the next questions and the verdicts need to know of it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use coda::{
    git::ObjectId,
    target::{Landed, Target},
    time::DAY,
};

use super::{answers::Answers, branch::ForgeBranch};
use crate::{
    forge::{
        conventions::Conventions,
        dismissed::Dismissed,
        model::{Hosted, Pull, Stage, Text},
        prose::references::{self, Reference},
    },
    local::{Local, Tip},
    model::{
        Id, Unchecked,
        tracker::{ForgeKind, Key, Site, TextLocation},
    },
};

/// An older comment is history, and is read as such.
const CURRENT: i64 = 30 * DAY;

#[derive(Default)]
pub struct ForgeFacts {
    pub site: Option<Site>,
    pub conventions: Conventions,
    pub dismissed: Dismissed,
    pub answers: Answers,
    pub branches: Vec<ForgeBranch>,
    /// The issues, pull requests and comments that this session created, or lately an unchecked one.
    pub claimed: Vec<TextLocation>,
    /// What became of each merged pull request that reached a target.
    pub arrivals: BTreeMap<u64, Arrival>,
    pub work: Vec<Contribution>,
    pub links: Vec<Linked>,
    /// The branches to which all links are known.
    pub searched: BTreeSet<Hosted>,
    /// The repository is a fork, and its branches may have pull requests in its parent, which was not asked.
    pub is_lone_fork: bool,
    /// The first release that holds a commit.
    pub released: BTreeMap<ObjectId, String>,
    pub tags: Vec<Tag>,
    /// The branches that only the forge shows to be long-lived.
    pub lines: Vec<Arc<Target>>,
    /// The tips that a pull request has proved something of, by the id of their item.
    pub proved: HashMap<Id, Tip>,
    /// There is a forge and a token for it, and no answer came.
    pub is_down: bool,
    pub unchecked: Vec<Unchecked>,
}

/// Where a merged pull request reached a target.
#[derive(Debug, Clone)]
pub struct Arrival {
    pub landed: Landed,
    pub reverted: Option<ObjectId>,
}

/// A pull request, a branch, or one commit of the user's on a target.
#[derive(Debug, Default)]
pub struct Contribution {
    /// As a reason names it.
    pub name: String,
    pub pull: Option<u64>,
    /// The id of the branch that it is.
    pub branch: Option<Id>,
    /// `None` while it is under way.
    pub landed: Option<Landed>,
    /// When it landed, if it is the user's.
    pub mine_since: Option<i64>,
    pub tickets: Vec<Reference>,
    /// Tickets of a tracker that is not read.
    pub elsewhere: Vec<Reference<String>>,
}

#[derive(Debug)]
pub struct Linked {
    pub to: Hosted,
    pub from: TextLocation,
    pub url: String,
    /// `None` where no lasting commit shows the same.
    pub permalink: Option<String>,
}

/// A tag that is both here and on the forge, and that has no tagger other than the user.
#[derive(Debug)]
pub struct Tag {
    pub name: String,
    pub commit: ObjectId,
    pub made: i64,
}

impl ForgeFacts {
    /// The ids of the branches that `is_wanted` picks.
    pub fn branch_ids(&self, is_wanted: impl Fn(&ForgeBranch) -> bool) -> Vec<Id> {
        self.branches.iter().filter(|branch| is_wanted(branch)).map(|it| it.id.clone()).collect()
    }

    pub fn is_claimed(&self, key: &Key) -> bool {
        self.claimed.iter().any(|place| place.on == *key && place.comment.is_none())
    }

    /// The long-lived branch of this name, if work lands in it.
    pub fn target<'a>(&'a self, local: &'a Local, name: &str) -> Option<&'a Arc<Target>> {
        local.targets.taking_work(name).or(self.lines.iter().find(|line| line.name == name))
    }

    /// The pull request that a reference means. Only GitLab numbers them apart from issues.
    pub fn pull(&self, key: &Key) -> Option<&Pull> {
        match key {
            Key::Issue(_) if self.site.as_ref()?.kind == ForgeKind::GitLab => None,
            Key::Issue(number) | Key::Pull(number) => self.answers.pulls.get(number),
            Key::File(_) => None,
        }
    }

    /// The pull requests of the branches here, and the user's own that are open or ended after `since`.
    pub fn pulls_since(&self, since: i64) -> impl Iterator<Item = &Pull> {
        let matched: BTreeSet<_> = self.branches.iter().filter_map(|it| Some(it.pull?.0)).collect();
        self.answers.pulls.values().filter(move |pull| {
            let is_current = pull.stage == Stage::Open || pull.ended >= Some(since);
            matched.contains(&pull.number)
                || self.is_claimed(&Key::Pull(pull.number))
                || pull.description.mine && is_current
        })
    }

    /// When the user's own work last landed, and where, if that was within a day.
    pub fn last_landing(&self, now: i64) -> Option<(i64, &Landed)> {
        let mine = self.work.iter().filter_map(|work| work.mine_since.zip(work.landed.as_ref()));
        mine.filter(|(time, _)| *time >= now - DAY).min_by_key(|(time, _)| -time)
    }

    /// The user's current comments, each with what it speaks of as yet to happen, and in which words.
    pub fn awaiting(&self, now: i64) -> impl Iterator<Item = (&Text, Vec<(Key, String)>)> {
        let is_correction = |line: &str| {
            let line = line.replace(['*', '_'], "").to_lowercase();
            line.starts_with("update:") || line.starts_with("edit:")
        };
        let mine = self.answers.texts.values().filter(|it| it.mine && it.place.comment.is_some());
        mine.filter(move |it| it.written >= now - CURRENT)
            .filter(move |it| !it.body.lines().skip(1).any(is_correction))
            .filter_map(|it| Some((it, references::awaited(&it.body, self.site.as_ref()?))))
    }
}
