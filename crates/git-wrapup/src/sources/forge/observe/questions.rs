//! What to ask the forge, round by round.

use std::collections::{BTreeSet, HashMap};

use coda::{
    git::{Config, Refs},
    target::Targets,
};
use itertools::Itertools;

use super::{bases, branches, focus::Focus, permalinks, searches::EarlierSearches};
use crate::{
    forge::{
        api::{Forge, Question},
        model::{Hosted, LATELY, Pull, Stage},
    },
    local::Local,
    model::tracker::Key,
    sources::forge::{branch::ForgeBranch, facts::ForgeFacts},
};

/// What shows the user's work, whether or not it has a branch here.
const MY_WORK: [Question; 3] =
    [Question::MyOpenPulls, Question::MyLatestPulls, Question::MyLatestComments];

pub fn first(config: &Config, refs: &Refs, is_focused: bool) -> Vec<Question> {
    let mut questions = BTreeSet::from([Question::Repository]);
    if !is_focused {
        questions.extend(MY_WORK.into_iter().chain([Question::Releases]));
        let targets = Targets::as_fetched(config, refs);
        let work = refs.branches().filter(|(name, _)| targets.get(name).is_none());
        let names = work.flat_map(|(name, _)| branches::names_of(config, &targets, name));
        questions.extend(names.map(Question::PullsNamed));
    }
    questions.into_iter().collect()
}

/// A forge that has answered the first round, and what decides the further ones.
pub struct Asker<'a> {
    pub forge: &'a dyn Forge,
    pub focus: Focus,
    pub earlier: &'a EarlierSearches,
    /// The branches that were searched for, or left out for lack of searches.
    pub offered: BTreeSet<Hosted>,
}

pub fn next(asker: &mut Asker, facts: &mut ForgeFacts, local: &Local) -> Vec<Question> {
    let questions = BTreeSet::from_iter(std::mem::take(&mut facts.answers.raised));
    let (by_name, mut offered) =
        (branches::by_name(&facts.answers), std::mem::take(&mut asker.offered));
    let mut round = Round { facts, local, asker, by_name, questions };
    round.pulls_of_branches();
    round.holds(&mut offered);
    round.progress();
    round.bases();
    if round.asker.focus.has_tickets {
        round.tickets();
    }
    let new = round.questions.into_iter().filter(|it| !facts.answers.asked.contains(it)).collect();
    asker.offered = offered;
    new
}

struct Round<'a> {
    facts: &'a ForgeFacts,
    local: &'a Local,
    asker: &'a Asker<'a>,
    by_name: HashMap<&'a str, Vec<&'a Pull>>,
    questions: BTreeSet<Question>,
}

impl<'a> Round<'a> {
    fn branches(&self) -> impl Iterator<Item = &'a ForgeBranch> + use<'a> {
        let focus = &self.asker.focus;
        self.facts
            .branches
            .iter()
            .filter(|it| !it.is_long_lived && (focus.has_tickets || focus.has(it)))
    }

    fn pulls_named(&self, names: &[String]) -> Vec<&'a Pull> {
        names.iter().filter_map(|name| self.by_name.get(&**name)).flatten().copied().collect()
    }

    fn pulls_of_branches(&mut self) {
        let names = self.branches().flat_map(|branch| &branch.names);
        self.questions.extend(names.cloned().map(Question::PullsNamed));
        for branch in self.branches().filter(|branch| branch.lacks_pull()) {
            let named = self.pulls_named(&branch.names).into_iter();
            let may_have_grown = named.filter(|pull| pull.stage != Stage::Closed);
            self.questions.extend(may_have_grown.map(|pull| Question::CommitsOf(pull.number)));
            // Its name may yet find the pull request.
            let is_asked = |name: &String| {
                self.facts.answers.asked.contains(&Question::PullsNamed(name.clone()))
            };
            if branch.names.iter().all(is_asked) {
                self.questions.insert(Question::PullsWith(branch.tip.id));
            }
        }
    }

    /// What could keep a branch that has landed, or may turn out to have.
    fn holds(&mut self, offered: &mut BTreeSet<Hosted>) {
        let (answers, earlier) = (&self.facts.answers, self.asker.earlier);
        let mut to_search = Vec::new();
        for branch in self.branches().filter(|branch| self.asker.focus.has(branch)) {
            let Some(hosted) = &branch.hosted else { continue };
            let was_merged =
                self.pulls_named(&branch.names).iter().any(|it| it.stage == Stage::Merged);
            if !(branch.tip.landed_as().is_some() || branch.lacks_pull() && was_merged) {
                continue;
            }
            if branch.hosted_tip.is_some() {
                self.questions.insert(Question::Guard(hosted.clone()));
            }
            self.questions.insert(Question::LatestText);
            to_search.push((earlier.time(hosted), !branch.is_on_forge, -branch.tip.time, hosted));
        }
        // Searches are few. They go first to the branches that have waited longest. Those whose last
        // search is recent enough to stand are left until all others have been answered.
        to_search.sort();
        let waiting =
            to_search.into_iter().map(|it| it.3).filter(|it| !offered.contains(it)).unique();
        let (recent, due): (Vec<_>, Vec<_>) =
            waiting.cloned().partition(|it| earlier.found_no_link(it));
        let is_searching =
            self.questions.iter().any(|it| matches!(it.first(), Question::Search(_)));
        let is_done =
            || offered.is_empty() || !is_searching && answers.searched().is_superset(offered);
        let batch = if due.is_empty() && is_done() { recent } else { due };
        self.questions.extend(self.asker.forge.searches(&batch).into_iter().map(Question::Search));
        offered.extend(batch);
        self.questions.extend(permalinks::other_slugs(self.facts).map(Question::IsAlias));
    }

    /// How far each pull request has come, and the checks on its target after it.
    fn progress(&mut self) {
        let (facts, local, is_everything) =
            (self.facts, self.local, self.asker.focus.is_everything);
        for pull in facts.pulls_since(local.now - LATELY) {
            let is_off_target = local.trunk.is_ok() && facts.target(local, &pull.base).is_none();
            let has_arrived = facts.arrivals.contains_key(&pull.number);
            if pull.stage == Stage::Open && is_everything {
                self.questions.insert(Question::Progress(pull.number));
            } else if pull.stage == Stage::Merged && is_off_target && !has_arrived {
                self.questions.insert(Question::PullsNamed(pull.base.clone()));
                let parents = self.by_name.get(&*pull.base).into_iter().flatten();
                let merged = parents.filter(|parent| parent.stage == Stage::Merged);
                self.questions.extend(merged.map(|parent| Question::CommitsOf(parent.number)));
            }
        }
        if let Some((_, landed)) = facts.last_landing(local.now).filter(|_| is_everything) {
            self.questions.extend([landed.commit, landed.target.tip].map(Question::Checks));
        }
    }

    /// What would show the base of a pull request to be long-lived.
    fn bases(&mut self) {
        let branches = self.branches().filter_map(|branch| branch.pull);
        let wanted: BTreeSet<_> =
            branches.map(|(it, _)| &self.facts.answers.pulls[&it].base).collect();
        let is_wanted = |base: &Hosted| self.asker.focus.has_tickets || wanted.contains(&base.name);
        for base in bases::unknown(self.facts, self.local).into_iter().filter(is_wanted) {
            self.questions.extend([Question::PullsNamed(base.name.clone()), Question::Guard(base)]);
        }
    }

    fn tickets(&mut self) {
        self.questions.extend(MY_WORK);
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
