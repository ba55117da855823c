//! What the forge has answered so far, and what it has not.

use std::collections::{BTreeMap, BTreeSet};

use coda::{Error, git::ObjectId};
use itertools::Itertools;

use crate::{
    forge::{
        api::{Answer, Fact, Question},
        model::{Check, CheckResult, Guard, Hosted, Progress, Pull, Release, Text, Ticket},
    },
    model::tracker::{Key, TextLocation},
};

#[derive(Debug, Default)]
pub struct Answers {
    pub default_branch: Option<String>,
    pub fork_of: Option<String>,
    pub pulls: BTreeMap<u64, Pull>,
    pub commits: BTreeMap<u64, Vec<ObjectId>>,
    pub progress: BTreeMap<u64, Progress>,
    checks: BTreeMap<ObjectId, Vec<Check>>,
    pub tickets: BTreeMap<Key, Ticket>,
    pub texts: BTreeMap<TextLocation, Text>,
    pub releases: Vec<Release>,
    pub tags: BTreeMap<String, ObjectId>,
    pub guards: BTreeMap<Hosted, Guard>,
    /// The slugs under which links reach the repository.
    pub aliases: BTreeSet<String>,
    pub asked: BTreeSet<Question>,
    /// Questions that answers have raised.
    pub raised: Vec<Question>,
    pub failed: Vec<(Question, Error)>,
}

impl Answers {
    pub fn add_all(&mut self, answers: Vec<Answer>) {
        for (question, facts) in answers {
            self.asked.insert(question.clone());
            match facts {
                Ok(facts) => facts.into_iter().for_each(|fact| self.add(fact)),
                Err(error) => self.failed.push((question, error)),
            }
        }
    }

    pub fn add(&mut self, fact: Fact) {
        match fact {
            Fact::Repository { default_branch, fork_of } => {
                (self.default_branch, self.fork_of) = (Some(default_branch), fork_of);
            }
            Fact::Pull(pull) => {
                self.add(Fact::Text(pull.description.clone()));
                self.pulls.insert(pull.number, pull);
            }
            Fact::Ticket(ticket) => {
                self.add(Fact::Text(ticket.description.clone()));
                self.tickets.insert(ticket.key.clone(), ticket);
            }
            Fact::Text(text) => drop(self.texts.insert(text.place.clone(), text)),
            Fact::Commits(number, ids) => self.commits.entry(number).or_default().extend(ids),
            Fact::Progress(number, progress) => drop(self.progress.insert(number, progress)),
            Fact::Checks(commit, checks) => self.checks.entry(commit).or_default().extend(checks),
            Fact::Release(release) => self.releases.push(release),
            Fact::Tag(name, commit) => drop(self.tags.insert(name, commit)),
            Fact::Guard(branch, guard) => drop(self.guards.insert(branch, guard)),
            Fact::Alias(slug) => drop(self.aliases.insert(slug)),
            Fact::Failed(question, error) => self.failed.push((question, error)),
            Fact::Ask(question) => self.raised.push(question),
        }
    }

    pub fn has_commit(&self, pull: &Pull, commit: ObjectId) -> bool {
        pull.head == commit || self.commits.get(&pull.number).is_some_and(|it| it.contains(&commit))
    }

    /// Whether every question that `is_relevant` got its whole answer, if it was asked.
    pub fn none_failed(&self, is_relevant: impl Fn(&Question) -> bool) -> bool {
        !self.failed.iter().any(|(question, _)| is_relevant(question.first()))
    }

    /// The newest run of each check on `commit`, unless that was cancelled.
    pub fn checks(&self, commit: ObjectId) -> Vec<&Check> {
        let runs = self.checks.get(&commit).into_iter().flatten();
        let by_check = runs.clone().into_grouping_map_by(|run| (&run.name, &run.workflow));
        let newest = by_check.max_by_key(|_, run| run.order);
        let checks = runs.map(|run| (&run.name, &run.workflow)).unique().map(|it| newest[&it]);
        checks.filter(|run| run.result != CheckResult::NotRun).collect()
    }

    /// The branches for which all text that could link to them has been read.
    pub fn searched(&self) -> BTreeSet<Hosted> {
        fn branches(question: &Question) -> &[Hosted] {
            if let Question::Search(search) = question.first() { &search.branches } else { &[] }
        }
        let failed: BTreeSet<_> = self.failed.iter().flat_map(|(it, _)| branches(it)).collect();
        let asked = self.asked.iter().flat_map(branches).filter(|it| !failed.contains(it));
        if self.has_read_new_text() { asked.cloned().collect() } else { BTreeSet::new() }
    }

    /// Whether the questions about links that concern every branch were answered.
    pub fn has_read_new_text(&self) -> bool {
        use Question::{Comments, IsAlias, LatestText};
        self.asked.contains(&LatestText)
            && self.none_failed(|it| matches!(it, LatestText | Comments(_) | IsAlias(_)))
    }
}
