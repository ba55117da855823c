//! The one place that acts: it surveys again, writes the journal, acts, and verifies.

use std::collections::{HashMap, HashSet};

use coda::{Result, fault, git::Repo, secret, written};
use itertools::Itertools;

use super::actions;
use crate::{
    journal::{self, Lock, Operation, Outcome, Step},
    model::{Action, Id, Item, Kind, Options, Proposal, Survey},
    survey,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Carry out the survey's proposal.
    Apply,
    /// Drop the work on purpose.
    Discard,
}

/// A proposal that the person has picked.
#[derive(Debug, Clone)]
pub struct Chosen {
    pub id: Id,
    pub intent: Intent,
    pub proposal: Proposal,
    /// What the item is, where its id does not say.
    pub subject: Option<String>,
}

impl Chosen {
    /// The item's proposal, if it has one.
    pub fn of(item: &Item, intent: Intent) -> Option<Self> {
        let proposal = intent.proposal(item)?.clone();
        let is_number = matches!(item.kind, Kind::Stash | Kind::Process | Kind::Issue | Kind::Pr);
        let subject = Some(&item.headline.subject).filter(|it| is_number && !it.is_empty());
        Some(Self { id: item.id.clone(), intent, proposal, subject: subject.map(secret::hide) })
    }

    pub fn step(&self, outcome: Outcome) -> Step {
        let step =
            Step::new(self.id.clone(), &self.proposal.summary, self.proposal.undoable, outcome);
        Step { subject: self.subject.clone(), ..step }
    }

    /// Neither a tick nor Enter is enough for what cannot be undone, or for text that has not been shown.
    pub fn needs_a_look(&self) -> bool {
        !self.proposal.undoable || self.proposal.preview.is_some()
    }
}

impl Intent {
    pub fn proposal(self, item: &Item) -> Option<&Proposal> {
        match self {
            Self::Apply => item.action.as_ref(),
            Self::Discard => item.discard.as_ref(),
        }
    }
}

/// Holds the lock, and a survey that was taken under it.
pub struct Executor<'a> {
    pub repo: &'a Repo,
    lock: Lock,
    pub survey: Survey,
    /// Names the command, if it cleans up in several repositories.
    pub(super) run: Option<String>,
}

impl<'a> Executor<'a> {
    pub fn begin(repo: &'a Repo, options: &Options) -> Result<Self> {
        let lock = Lock::take(repo, || (options.progress)("waiting for another clean-up"))?;
        let survey = survey::take(repo, options)?;
        Ok(Self { repo, lock, survey, run: None })
    }

    /// As [`Self::begin`], where it is known what is to be done.
    pub fn begin_with(repo: &'a Repo, chosen: &[Chosen], options: &Options) -> Result<Self> {
        let only = &chosen.iter().map(|one| one.id.to_string()).collect_vec();
        Self::begin(repo, &Options { only, ..*options })
    }

    /// Carries out each choice that the fresh survey still proposes, and goes on past any that fail.
    pub fn carry_out(self, chosen: &[Chosen]) -> Result<Operation> {
        let (steps, fresh) = self.plan(chosen);
        let mut own = written::files(self.repo);
        let files = steps.iter().flat_map(|step| &step.action).flat_map(Action::written_files);
        let edited: Vec<_> =
            files.filter(|it| !own.contains(it) && written::is_uncommitted(it)).collect();
        let new =
            Operation { steps, run: self.run.clone(), ..Operation::new(self.repo, &self.lock) };
        let operation = run(self.repo, new, &fresh)?;
        if operation.written_files().next().is_some() {
            own.extend(operation.written_files().filter(|file| !edited.contains(file)));
            written::set(self.repo, own);
        }
        Ok(operation)
    }

    /// A step for each choice, in the order in which they have to run, and the fresh survey's
    /// proposal for each.
    fn plan(&self, chosen: &[Chosen]) -> (Vec<Step>, Vec<Option<&Proposal>>) {
        let items: HashMap<_, _> =
            self.survey.items.iter().zip(0..).map(|(it, nth)| (&it.id, (it, nth))).collect();
        let planned = chosen.iter().map(|one| {
            let (item, nth) = items.get(&one.id).copied().unzip();
            let fresh = item.and_then(|item| one.intent.proposal(item));
            let fresh = fresh.filter(|fresh| fresh.action == one.proposal.action);
            let outcome = match item {
                _ if fresh.is_some() => Outcome::Pending,
                Some(it) => Outcome::Skipped(format!("it changed since the survey: {}", it.reason)),
                None => Outcome::Skipped("it is no longer there".into()),
            };
            let landed_as = item.and_then(|item| item.landed_as.clone());
            let owner = item.filter(|_| landed_as.is_some()).map(|item| item.owner);
            let action = fresh.map(|it| it.action.clone());
            let order = (actions::stage(&one.proposal.action), fresh.map_or(0, |it| it.rank), nth);
            let freed_bytes = item.and_then(|item| item.bytes).filter(|_| !one.proposal.undoable);
            (order, (Step { landed_as, owner, action, freed_bytes, ..one.step(outcome) }, fresh))
        });
        planned.sorted_by_key(|(order, _)| *order).map(|(_, planned)| planned).unzip()
    }
}

/// Writes a new operation down and takes its steps, given the proposal behind each. The caller holds the lock.
pub(super) fn run(
    repo: &Repo,
    mut operation: Operation,
    fresh: &[Option<&Proposal>],
) -> Result<Operation> {
    let pins = actions::prepare(repo, &mut operation)?;
    if operation.steps.iter().all(|step| step.action.is_none()) {
        operation.finished = true;
        return Ok(operation);
    }
    operation.begin(repo, pins)?;

    let mut done = HashSet::new();
    let mut unsaved: Result<()> = Ok(());
    let batches = actions::batches(&operation.steps, 0..operation.steps.len());
    // A branch that another is stacked on goes in a later transaction than that one.
    let rank = |nth: &usize| fresh[*nth].map(|proposal| proposal.rank);
    for batch in batches.iter().flat_map(|batch| batch.chunk_by(|a, b| rank(a) == rank(b))) {
        fault::point("before a step");
        let mut ready = Vec::new();
        for &nth in batch {
            let mut needs = fresh[nth].iter().flat_map(|proposal| &proposal.needs);
            let outcome = &mut operation.steps[nth].outcome;
            match (&unsaved, needs.find(|need| !done.contains(*need))) {
                (Err(cause), _) => *outcome = Outcome::Skipped(cause.with_hint()),
                (_, Some(need)) => *outcome = Outcome::Skipped(format!("{need} has to go first")),
                _ => ready.push(nth),
            }
        }
        for (nth, result) in ready.iter().zip(actions::perform(repo, &mut operation, &ready)) {
            let step = &mut operation.steps[*nth];
            step.outcome = Outcome::of(result, Outcome::Done);
            tracing::debug!(item = %step.item, outcome = ?step.outcome, "step");
            done.extend((step.outcome == Outcome::Done).then(|| step.item.clone()));
        }
        fault::point("after a step");
        operation.finished = operation.steps.iter().all(|it| it.outcome != Outcome::Pending);
        unsaved = unsaved.and_then(|()| operation.save(repo));
    }
    unsaved.map_err(|cause| {
        cause.hint(format!("`git wrapup undo {}` restores what was removed", operation.id))
    })?;
    if operation.reversible(repo).is_empty() {
        journal::free(repo, operation.id)?;
    } else if operation.measure(repo) {
        // Without the figure, the files are measured when it is wanted.
        _ = operation.save(repo);
    }
    Ok(operation)
}
