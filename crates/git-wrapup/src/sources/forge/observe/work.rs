//! The work that has landed or is under way, and the tickets that it refers to.

use std::collections::BTreeMap;

use coda::{
    git::{Commit, Objects},
    landing::{Verdict, is_revert},
    target::Landed,
};
use itertools::Itertools;

use super::history::History;
use crate::{
    forge::{
        conventions::Tracked,
        model::{LATELY, Pull, Stage},
        prose::references::{self, Reference, TicketFiles},
    },
    local::Local,
    model::tracker::Key,
    sources::forge::{
        branch::{Fit, ForgeBranch},
        facts::{Arrival, Contribution, ForgeFacts},
    },
};

pub fn arrivals(
    facts: &ForgeFacts,
    local: &Local,
    history: &mut History,
) -> BTreeMap<u64, Arrival> {
    let Some(site) = &facts.site else { return BTreeMap::new() };
    let by_content = |branch: &ForgeBranch| {
        // That a part of a pull request has landed says nothing of the rest.
        let (number, _) =
            branch.pull.filter(|(_, fit)| *fit == Fit::Head && !branch.tip.is_of_line())?;
        let (commit, reverted) = match branch.tip.landing.verdict {
            Verdict::Landed { commit, .. } => (commit, None),
            Verdict::Reverted { landed, reverted } => (landed, Some(reverted)),
            _ => return None,
        };
        let landed = Landed { commit, target: branch.tip.target()?.clone() };
        Some((number, Arrival { landed, reverted }))
    };
    let by_content: BTreeMap<_, _> = facts.branches.iter().filter_map(by_content).collect();
    let answers = &facts.answers;
    let mut arrival = |pull: &Pull| {
        let mut pull = pull;
        // One of a stack arrives inside the pull request that it was merged into.
        for _ in 0..10 {
            if let Some(arrival) = by_content.get(&pull.number) {
                return Some(arrival.clone());
            }
            let commit = pull.merged_as?;
            let base = facts.target(local, &pull.base);
            // One that was merged into a feature may have gone on to any target with it.
            let others = local.targets.iter().filter(|it| base.is_none() && it.takes_work());
            if let Some(landed) =
                base.into_iter().chain(others).find_map(|it| history.find(commit, it))
            {
                let reverted = history.revert_of(&landed, Some(&site.pull(pull.number)));
                return Some(Arrival { landed, reverted });
            }
            if base.is_some() {
                return None;
            }
            let parents = answers.pulls.values().filter(|it| it.branch == pull.base);
            let mut merged = parents.filter(|it| it.stage == Stage::Merged);
            pull = merged.find(|it| answers.has_commit(it, commit))?;
        }
        None
    };
    let merged = facts.pulls_since(local.now - LATELY).filter(|pull| pull.stage == Stage::Merged);
    merged.filter_map(|pull| Some((pull.number, arrival(pull)?))).collect()
}

/// Pull requests come first, as they are the best names for what they hold.
pub fn all(facts: &ForgeFacts, now: i64, history: &History) -> Vec<Contribution> {
    let reader = Reader { facts, history, files: TicketFiles::new(facts.answers.tickets.keys()) };
    let pulls = facts.pulls_since(now - LATELY).filter_map(|pull| reader.pull(pull));
    let branches = facts.branches.iter().filter(|it| !it.is_unused && !it.is_long_lived);
    let branches = branches.unique_by(|it| it.tip.id).map(|branch| reader.branch(branch));
    let commits =
        history.mine.iter().filter(|(landed, _)| history.revert_of(landed, None).is_none());
    pulls
        .chain(branches)
        .chain(commits.map(|(landed, commit)| reader.commit(landed, commit)))
        .collect()
}

struct Reader<'a> {
    facts: &'a ForgeFacts,
    history: &'a History,
    files: TicketFiles,
}

impl Reader<'_> {
    fn pull(&self, pull: &Pull) -> Option<Contribution> {
        let landed = match self.facts.arrivals.get(&pull.number) {
            Some(Arrival { landed, reverted: None }) => Some(landed.clone()),
            _ if pull.stage == Stage::Open => None,
            _ => return None,
        };
        let mut work = Contribution {
            name: self.facts.site.as_ref()?.pull_name(pull.number),
            pull: Some(pull.number),
            landed,
            mine_since: pull.ended.filter(|_| pull.description.mine),
            ..self.references([&pull.title, &pull.description.body, &pull.branch])
        };
        if self.facts.conventions.on_forge() {
            let linked = pull.closes.iter().map(|number| Key::Issue(*number));
            work.tickets.extend(linked.map(|to| Reference { to, closes: true }));
        }
        Some(work)
    }

    fn branch(&self, branch: &ForgeBranch) -> Contribution {
        // The target has all the commits of a branch that was truly merged; its last is the one that is read.
        let own = &branch.tip.landing.own;
        let own = own.iter().chain(own.is_empty().then_some(&branch.tip.id));
        let messages = own.filter_map(|id| self.message(&self.history.objects.commit(id).ok()?));
        Contribution {
            name: format!("{} {}", branch.id.kind, branch.id.name),
            pull: branch.contained_in(),
            branch: Some(branch.id.clone()),
            landed: branch.landed(),
            ..self.references(messages.chain(branch.names.iter().cloned()))
        }
    }

    fn commit(&self, landed: &Landed, commit: &Commit) -> Contribution {
        Contribution {
            name: format!("commit {}", coda::git::short(&landed.commit)),
            landed: Some(landed.clone()),
            mine_since: Some(commit.time),
            ..self.references(self.message(commit))
        }
    }

    /// `None` for a commit that is no work on what it refers to.
    fn message(&self, commit: &Commit) -> Option<String> {
        let folder = self.facts.conventions.folder().filter(|_| !self.files.is_empty());
        let is_tickets_only =
            folder.is_some_and(|it| changes_only(&it.top, commit, &self.history.objects));
        (!is_tickets_only && !is_revert(commit)).then(|| without_pull_number(&commit.message))
    }

    /// Work of which only the tickets that `texts` refer to are filled in.
    fn references(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Contribution {
        let conventions = &self.facts.conventions;
        let site = self.facts.site.as_ref().filter(|_| conventions.on_forge());
        let mut work = Contribution::default();
        for text in texts {
            let text = text.as_ref();
            work.tickets.extend(site.into_iter().flat_map(|site| references::to_forge(text, site)));
            if !self.files.is_empty() {
                work.tickets.extend(self.files.referred_to(text, site.is_none()));
            } else if matches!(conventions.tracked, Tracked::Elsewhere(_)) {
                work.elsewhere.extend(references::to_elsewhere(text));
            }
        }
        work
    }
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

/// Whether `commit` changes nothing outside `folder`. Writing a ticket is no work on it.
fn changes_only(folder: &str, commit: &Commit, objects: &Objects) -> bool {
    let outside = |tree| {
        let (mut others, mut next) = (Vec::new(), Some(tree));
        for step in folder.split('/') {
            let mut entries = next.and_then(|tree| objects.tree(&tree).ok()).unwrap_or_default();
            next = entries.extract_if(.., |(name, _)| name == step).last().map(|(_, it)| it.id);
            others.push(entries);
        }
        others
    };
    let parent = commit.parents.first().and_then(|parent| objects.commit(parent).ok());
    parent.is_some_and(|it| it.tree != commit.tree && outside(it.tree) == outside(commit.tree))
}
