//! All that was gathered, and what both the next questions and the verdicts need to know of it.

use std::collections::{BTreeMap, BTreeSet};

use coda::{git::ObjectId, time::DAY};

use super::{
    conventions::Conventions,
    dismissed::Dismissed,
    look::{Arrival, Branch, Found, Linked, Tag, Work},
    model::{Key, Place, Pull, Stage, Text},
    prose::references,
    site::{Kind, Site},
};
use crate::survey::Unchecked;

/// An older comment is history, and is read as such.
const CURRENT: i64 = 30 * DAY;

#[derive(Default)]
pub struct Facts {
    pub(super) site: Option<Site>,
    pub(super) conventions: Conventions,
    pub(super) dismissed: Dismissed,
    pub(super) found: Found,
    pub(super) branches: Vec<Branch>,
    /// The issues, pull requests and comments that the caller's session created.
    pub(super) claimed: Vec<Place>,
    /// What became of each merged pull request that reached the trunk.
    pub(super) arrivals: BTreeMap<u64, Arrival>,
    pub(super) work: Vec<Work>,
    pub(super) links: Vec<Linked>,
    /// The first release that holds a commit.
    pub(super) released: BTreeMap<ObjectId, String>,
    pub(super) tags: Vec<Tag>,
    pub(super) unchecked: Vec<Unchecked>,
}

impl Facts {
    /// The ids of the branches whose work the item `id` is about, to tell whose item it is.
    pub fn branches_behind(&self, id: &str) -> Vec<&str> {
        let (kind, name) = id.split_once(':').unwrap_or_default();
        let refers = |work: &&Work| {
            work.tickets.iter().any(|it| it.to.name() == name)
                || work.elsewhere.iter().any(|it| it.to == name)
        };
        let work: Vec<_> = self.work.iter().filter(|it| kind == "issue" && refers(it)).collect();
        let is_behind = |branch: &&Branch| {
            let pull = branch.pull.map(|(number, _)| number);
            match kind {
                "pr" => pull.is_some() && pull == name.parse().ok(),
                "links" => branch.names.iter().any(|it| it == name),
                _ => work.iter().any(|it| {
                    it.branch.as_ref() == Some(&branch.id) || pull.is_some() && it.pull == pull
                }),
            }
        };
        self.branches.iter().filter(is_behind).map(|branch| &*branch.id).collect()
    }

    pub(super) fn is_claimed(&self, key: &Key) -> bool {
        self.claimed.iter().any(|place| place.on == *key && place.comment.is_none())
    }

    /// The pull request that a reference means. Only GitLab numbers them apart from issues.
    pub(super) fn pull(&self, key: &Key) -> Option<&Pull> {
        match key {
            Key::Issue(_) if self.site.as_ref()?.kind == Kind::GitLab => None,
            Key::Issue(number) | Key::Pull(number) => self.found.pulls.get(number),
            Key::File(_) => None,
        }
    }

    /// The pull requests of the branches here, and the user's own that are open or ended after `since`.
    pub(super) fn pulls_since(&self, since: i64) -> impl Iterator<Item = &Pull> {
        let matched: BTreeSet<u64> =
            self.branches.iter().filter_map(|branch| Some(branch.pull?.0)).collect();
        self.found.pulls.values().filter(move |pull| {
            let is_current =
                pull.stage == Stage::Open || pull.ended.is_some_and(|ended| ended >= since);
            matched.contains(&pull.number)
                || self.is_claimed(&Key::Pull(pull.number))
                || pull.description.mine && is_current
        })
    }

    /// When the user's own work last landed, and as which commit, if that was within a day.
    pub(super) fn last_landing(&self, now: i64) -> Option<(i64, ObjectId)> {
        let mine = self.work.iter().filter_map(|work| work.mine_since.zip(work.landed_as));
        mine.filter(|(time, _)| *time >= now - DAY).min_by_key(|(time, _)| -time)
    }

    /// The user's current comments, each with what it speaks of as yet to happen, and in which words.
    pub(super) fn awaiting(&self, now: i64) -> impl Iterator<Item = (&Text, Vec<(Key, String)>)> {
        let is_corrected = |text: &Text| {
            let mut lines =
                text.body.lines().skip(1).map(|line| line.replace(['*', '_'], "").to_lowercase());
            lines.any(|line| line.starts_with("update:") || line.starts_with("edit:"))
        };
        let mine =
            self.found.texts.values().filter(|text| text.mine && text.place.comment.is_some());
        let current = mine.filter(move |text| text.written >= now - CURRENT && !is_corrected(text));
        current
            .filter_map(|text| Some((text, references::awaited(&text.body, self.site.as_ref()?))))
    }
}
