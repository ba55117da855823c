//! The work that has landed or is under way, and the tickets that it refers to.

use std::collections::{BTreeMap, BTreeSet};

use coda::{
    git::{Commit, ObjectId, Objects},
    landing::Verdict,
};

use super::{
    Branch, Facts, Fit, LATELY,
    history::{History, is_revert},
};
use crate::forge::{
    conventions::Tracked,
    model::{Key, Pull, Stage},
    prose::references::{self, Files, Reference},
};

/// Where a merged pull request reached the trunk.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub commit: ObjectId,
    pub reverted: Option<ObjectId>,
}

/// A pull request, a branch, or one commit of the user's on the trunk.
#[derive(Debug)]
pub struct Work {
    /// As a reason names it.
    pub name: String,
    pub pull: Option<u64>,
    /// The id of the branch that it is.
    pub branch: Option<String>,
    /// `None` while it is under way.
    pub landed_as: Option<ObjectId>,
    /// When it landed, if it is the user's.
    pub mine_since: Option<i64>,
    pub tickets: Vec<Reference>,
    /// Tickets of a tracker that is not read.
    pub elsewhere: Vec<Reference<String>>,
}

impl Facts {
    /// The ids of the branches whose work the item `id` is about, to tell whose item it is.
    pub fn branches_behind(&self, id: &str) -> Vec<&str> {
        let Some((kind @ ("pr" | "issue" | "links"), name)) = id.split_once(':') else {
            return Vec::new();
        };
        let refers = |work: &&Work| {
            let keys = work.tickets.iter().map(|it| it.to.to_string());
            keys.chain(work.elsewhere.iter().map(|it| it.to.clone()))
                .any(|key| key.trim_start_matches('#') == name)
        };
        let work: Vec<_> =
            self.work.iter().filter(|work| kind == "issue" && refers(work)).collect();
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

    /// The pull requests of the branches here, and the user's own that are open or ended after `since`.
    pub(in crate::forge) fn pulls_since(&self, since: i64) -> impl Iterator<Item = &Pull> {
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
}

pub fn arrivals(facts: &Facts, now: i64, history: &mut History) -> BTreeMap<u64, Arrival> {
    let Some(site) = &facts.site else { return BTreeMap::new() };
    let mut by_content = BTreeMap::new();
    for branch in &facts.branches {
        let arrival = match branch.tip.landing.verdict {
            Verdict::Landed { commit, .. } => Arrival { commit, reverted: None },
            Verdict::Reverted { landed, reverted } => {
                Arrival { commit: landed, reverted: Some(reverted) }
            }
            _ => continue,
        };
        // That a part of a pull request has landed says nothing of the rest.
        by_content.extend(
            branch.pull.filter(|(_, fit)| *fit == Fit::Head).map(|(number, _)| (number, arrival)),
        );
    }
    let found = &facts.found;
    let mut arrival = |pull: &Pull| {
        let mut pull = pull;
        // One of a stack arrives inside the pull request that it was merged into.
        for _ in 0..10 {
            if let Some(arrival) = by_content.get(&pull.number) {
                return Some(*arrival);
            }
            let commit = pull.merged_as?;
            if history.contains(&commit) {
                let reverted = history.revert_of(&commit, Some(&site.pull(pull.number)));
                return Some(Arrival { commit, reverted });
            }
            let holds = |it: &Pull| {
                it.head == commit
                    || found.commits.get(&it.number).is_some_and(|it| it.contains(&commit))
            };
            pull = found
                .pulls
                .values()
                .find(|it| it.stage == Stage::Merged && it.branch == pull.base && holds(it))?;
        }
        None
    };
    let merged = facts.pulls_since(now - LATELY).filter(|pull| pull.stage == Stage::Merged);
    merged.filter_map(|pull| Some((pull.number, arrival(pull)?))).collect()
}

/// Pull requests come first, as they are the best names for what they hold.
pub fn all(facts: &Facts, now: i64, history: &History) -> Vec<Work> {
    let files = facts.found.tickets.keys().filter(|key| matches!(key, Key::File(_)));
    let (has_files, files) = (files.clone().next().is_some(), Files::new(files));
    let site = facts.site.as_ref().filter(|_| facts.conventions.on_forge());
    let work = |name: String, landed_as, texts: &[&str]| {
        let mut work = Work {
            name,
            pull: None,
            branch: None,
            landed_as,
            mine_since: None,
            tickets: Vec::new(),
            elsewhere: Vec::new(),
        };
        for text in texts {
            work.tickets.extend(site.into_iter().flat_map(|site| references::to_forge(text, site)));
            if has_files {
                work.tickets.extend(files.referred_to(text, site.is_none()));
            } else if matches!(facts.conventions.tracked, Tracked::Elsewhere(_)) {
                work.elsewhere.extend(references::to_elsewhere(text));
            }
        }
        work
    };
    let message = |commit: &Commit| {
        let is_about_work =
            !(is_revert(commit) || has_files && only_keeps_tickets(commit, &history.objects));
        is_about_work.then(|| without_pull_number(&commit.message))
    };

    let mut all = Vec::new();
    for (pull, site) in facts.pulls_since(now - LATELY).zip(facts.site.iter().cycle()) {
        let landed_as = match facts.arrivals.get(&pull.number) {
            Some(Arrival { commit, reverted: None }) => Some(*commit),
            _ if pull.stage == Stage::Open => None,
            _ => continue,
        };
        let mut one = work(
            site.pull_name(pull.number),
            landed_as,
            &[&pull.title, &pull.description.body, &pull.branch],
        );
        let linked = pull.closes.iter().filter(|_| facts.conventions.on_forge());
        one.tickets
            .extend(linked.map(|number| Reference { to: Key::Issue(*number), closes: true }));
        all.push(Work {
            pull: Some(pull.number),
            mine_since: pull.ended.filter(|_| pull.description.mine),
            ..one
        });
    }
    let mut tips = BTreeSet::new();
    for branch in facts
        .branches
        .iter()
        .filter(|it| !it.is_unused && !it.is_long_lived && tips.insert(it.tip.id))
    {
        // The trunk has all the commits of a branch that was truly merged; its last is the one that is read.
        let own = &branch.tip.landing.own;
        let own = own
            .iter()
            .chain(own.is_empty().then_some(&branch.tip.id))
            .filter_map(|id| message(&history.objects.commit(id).ok()?));
        let texts: Vec<String> = own.chain(branch.names.iter().cloned()).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let one = work(branch.id.replacen(':', " ", 1), branch.landed(), &texts);
        all.push(Work { pull: branch.contained_in(), branch: Some(branch.id.clone()), ..one });
    }
    for (id, commit) in history.mine.iter().filter(|(id, _)| history.revert_of(id, None).is_none())
    {
        let name = format!("commit {}", coda::git::short(id));
        let one = work(name, Some(*id), &[&message(commit).unwrap_or_default()]);
        all.push(Work { mine_since: Some(commit.time), ..one });
    }
    all
}

/// A forge puts the pull request's number in the subject, and that is no ticket's.
fn without_pull_number(message: &str) -> String {
    let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
    let squashed = subject.strip_suffix(')').and_then(|it| it.rsplit_once(" (#"));
    match squashed.filter(|(_, number)| number.parse::<u64>().is_ok()) {
        _ if subject.starts_with("Merge pull request ") => body.to_owned(),
        Some((title, _)) => format!("{title}\n{body}"),
        None => message.to_owned(),
    }
}

/// Writing a ticket is no work on it.
fn only_keeps_tickets(commit: &Commit, objects: &Objects) -> bool {
    let rest = |tree| {
        let mut entries = objects.tree(&tree).ok()?;
        entries.retain(|(name, _)| name != ".scratch");
        Some(entries)
    };
    let parent = commit.parents.first().and_then(|parent| objects.commit(parent).ok());
    parent
        .is_some_and(|parent| parent.tree != commit.tree && rest(parent.tree) == rest(commit.tree))
}
