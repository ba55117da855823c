//! What to ask the forge, round by round.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use coda::{
    git::{Config, Refs},
    target::Targets,
};

use super::{bases, branches};
use crate::{
    forge::{
        api::{Forge, Question},
        model::{Hosted, LATELY, Pull, Stage},
    },
    local::Local,
    model::tracker::{Key, Site},
    sources::forge::{branch::ForgeBranch, facts::ForgeFacts},
};

/// Where each costs a request, only this many of the newest tips are looked up by commit.
const TIPS: usize = 50;

pub fn first(config: &Config, refs: &Refs, site: &Site, forge: &dyn Forge) -> Vec<Question> {
    use Question::*;
    let mut questions =
        BTreeSet::from([Repository, MyOpenPulls, MyLatestPulls, MyLatestComments, Releases]);
    let targets = Targets::as_fetched(config, refs);
    let remotes = branches::remotes(config, Some(site));
    for (name, _) in refs.branches().filter(|(name, _)| targets.get(name).is_none()) {
        questions.extend(branches::names_of(config, &targets, name).into_iter().map(PullsNamed));
        if forge.batches()
            && let Some(remote) = branches::remote_of(config, refs, name)
            && refs.remote_branch(remote, name).is_some()
            && let Some(Some(slug)) = remotes.get(remote)
        {
            questions.insert(Guard(Hosted { slug: slug.clone(), name: name.to_owned() }));
        }
    }
    questions.into_iter().collect()
}

/// A forge that has answered the first round.
pub struct Asker {
    pub forge: Box<dyn Forge>,
    /// What is left of the deadline. Time spent on local work does not count against it.
    pub time: Duration,
    /// The branch names that were searched for, or left out for lack of searches.
    pub offered: BTreeSet<String>,
}

pub fn next(asker: &mut Asker, facts: &mut ForgeFacts, local: &Local) -> Vec<Question> {
    let questions = BTreeSet::from_iter(std::mem::take(&mut facts.answers.raised));
    let by_name = branches::by_name(&facts.answers);
    let mut round = Round { facts, local, forge: &*asker.forge, by_name, questions };
    round.pulls_of_branches();
    round.holds(&mut asker.offered);
    round.progress();
    round.bases();
    round.tickets();
    round.questions.into_iter().filter(|it| !facts.answers.asked.contains(it)).collect()
}

struct Round<'a> {
    facts: &'a ForgeFacts,
    local: &'a Local,
    forge: &'a dyn Forge,
    by_name: HashMap<&'a str, Vec<&'a Pull>>,
    questions: BTreeSet<Question>,
}

impl<'a> Round<'a> {
    fn branches(&self) -> impl Iterator<Item = &'a ForgeBranch> + use<'a> {
        self.facts.branches.iter().filter(|branch| !branch.is_long_lived)
    }

    fn pulls_named(&self, names: &[String]) -> Vec<&'a Pull> {
        names.iter().filter_map(|name| self.by_name.get(&**name)).flatten().copied().collect()
    }

    fn pulls_of_branches(&mut self) {
        let names = self.branches().flat_map(|branch| &branch.names);
        self.questions.extend(names.cloned().map(Question::PullsNamed));
        let mut unmatched: Vec<_> = self.branches().filter(|branch| branch.lacks_pull()).collect();
        for branch in &unmatched {
            let named = self.pulls_named(&branch.names).into_iter();
            let may_have_grown = named.filter(|pull| pull.stage != Stage::Closed);
            self.questions.extend(may_have_grown.map(|pull| Question::CommitsOf(pull.number)));
        }
        if !self.forge.batches() {
            let asked = &self.facts.answers.asked;
            let is_first_time = !asked.iter().any(|it| matches!(it, Question::PullsWith(_)));
            unmatched.sort_by_key(|branch| -branch.tip.time);
            unmatched.truncate(if is_first_time { TIPS } else { 0 });
        }
        self.questions.extend(unmatched.iter().map(|branch| Question::PullsWith(branch.tip.id)));
    }

    /// What could keep a branch that has landed, or may turn out to have.
    fn holds(&mut self, offered: &mut BTreeSet<String>) {
        let answers = &self.facts.answers;
        let mut to_search = Vec::new();
        for branch in self.branches() {
            let Some(hosted) = &branch.hosted else { continue };
            let was_merged =
                self.pulls_named(&branch.names).iter().any(|it| it.stage == Stage::Merged);
            if !(branch.tip.landed_as().is_some() || branch.lacks_pull() && was_merged) {
                continue;
            }
            if branch.hosted_tip.is_some() {
                self.questions.insert(Question::Guard(hosted.clone()));
            }
            let guard = answers.guards.get(hosted);
            let is_held = guard.is_some_and(|it| it.protected || !it.base_of.is_empty())
                || branch.pull.is_some_and(|(it, _)| answers.pulls[&it].stage == Stage::Open);
            to_search.push((is_held || !branch.is_on_forge, -branch.tip.time, &hosted.name));
        }
        // Searches are few. They go first to what only a search keeps on the forge, so that each
        // clean-up makes room for the next.
        to_search.sort();
        let names = to_search.into_iter().map(|(_, _, name)| name.clone());
        let names: Vec<String> = names.filter(|name| offered.insert(name.clone())).collect();
        if !names.is_empty() {
            self.questions.extend(self.forge.searches(&names));
            self.questions.insert(Question::LatestText);
        }
    }

    /// How far each pull request has come, and the checks on its target after it.
    fn progress(&mut self) {
        let (facts, local) = (self.facts, self.local);
        for pull in facts.pulls_since(local.now - LATELY) {
            let is_off_target = local.trunk.is_ok() && facts.target(local, &pull.base).is_none();
            let has_arrived = facts.arrivals.contains_key(&pull.number);
            if pull.stage == Stage::Open {
                self.questions.insert(Question::Progress(pull.number));
            } else if pull.stage == Stage::Merged && is_off_target && !has_arrived {
                self.questions.insert(Question::PullsNamed(pull.base.clone()));
                let parents = self.by_name.get(&*pull.base).into_iter().flatten();
                let merged = parents.filter(|parent| parent.stage == Stage::Merged);
                self.questions.extend(merged.map(|parent| Question::CommitsOf(parent.number)));
            }
        }
        if let Some((_, landed)) = facts.last_landing(local.now) {
            self.questions.extend([landed.commit, landed.target.tip].map(Question::Checks));
        }
    }

    /// What would show the base of a pull request to be long-lived.
    fn bases(&mut self) {
        for (base, _) in bases::unknown(self.facts, self.local) {
            self.questions.extend([Question::PullsNamed(base.name.clone()), Question::Guard(base)]);
        }
    }

    fn tickets(&mut self) {
        let (facts, tickets) = (self.facts, &self.facts.answers.tickets);
        let landed = facts.work.iter().filter(|work| work.landed.is_some());
        let referred = landed.flat_map(|work| &work.tickets).map(|reference| reference.to.clone());
        let awaited = facts.awaiting(self.local.now).flat_map(|(_, it)| it).map(|(key, _)| key);
        let claimed = facts.claimed.iter().map(|place| place.on.clone());
        let is_known = |it: &Key| tickets.contains_key(it) || facts.pull(it).is_some();
        let keys = referred.chain(awaited).chain(claimed);
        let unknown = keys.filter(|key| !matches!(key, Key::File(_)) && !is_known(key));
        self.questions.extend(unknown.map(Question::About));
    }
}
