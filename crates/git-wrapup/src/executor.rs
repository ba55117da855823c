//! The one place that acts: it looks and decides again, writes the journal, acts, and verifies.

use std::collections::{BTreeSet, HashMap, HashSet};

use coda::{Error, Result, fault, git::Repo};

use crate::{
    actions,
    item::{Item, Proposal},
    journal::{self, Lock, Operation, Outcome, Step},
    survey::{Options, Survey},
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
    pub id: String,
    pub intent: Intent,
    pub proposal: Proposal,
}

impl Chosen {
    /// Neither a tick nor Enter is enough for what cannot be undone, or for text that has not been shown.
    pub fn needs_a_look(&self) -> bool {
        !self.proposal.undoable || self.proposal.preview.is_some()
    }
}

impl Intent {
    fn proposal(self, item: &Item) -> Option<&Proposal> {
        match self {
            Self::Apply => item.action.as_ref(),
            Self::Discard => item.discard.as_ref(),
        }
    }
}

/// The proposals for the items with these ids, and a skipped step for each item that has none. An
/// id that names nothing is an error.
pub fn choose(survey: &Survey, ids: &[String], intent: Intent) -> Result<(Vec<Chosen>, Vec<Step>)> {
    let (mut chosen, mut declined) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for id in ids {
        let item = survey.find(id)?;
        match intent.proposal(item) {
            _ if !seen.insert(&item.id) => {}
            Some(proposal) => {
                chosen.push(Chosen { id: item.id.clone(), intent, proposal: proposal.clone() })
            }
            None => {
                let refusal = if intent == Intent::Apply {
                    "nothing is proposed"
                } else {
                    "it cannot be discarded"
                };
                let outcome = Outcome::Skipped(format!("{refusal}: {}", item.reason));
                declined.push(Step {
                    item: item.id.clone(),
                    summary: String::new(),
                    undoable: false,
                    landed_as: None,
                    outcome,
                    action: None,
                });
            }
        }
    }
    Ok((chosen, declined))
}

/// The proposals for [`Survey::swept`].
pub fn swept(survey: &Survey) -> Vec<Chosen> {
    let chosen = |item: &Item| {
        Some(Chosen { id: item.id.clone(), intent: Intent::Apply, proposal: item.action.clone()? })
    };
    survey.swept().into_iter().filter_map(chosen).collect()
}

/// Holds the lock, and a survey that was taken under it.
pub struct Executor<'a> {
    repo: &'a Repo,
    lock: Lock,
    pub survey: Survey,
}

impl<'a> Executor<'a> {
    pub fn begin(repo: &'a Repo, options: &Options) -> Result<Self> {
        let lock = Lock::take(repo, || (options.progress)("waiting for another clean-up"))?;
        let survey = Survey::take(repo, options)?;
        Ok(Self { repo, lock, survey })
    }

    /// Carries out each choice that the fresh survey still proposes, and goes on past any that fail.
    pub fn carry_out(self, chosen: &[Chosen]) -> Result<Operation> {
        let repo = self.repo;
        let mut operation = Operation::new(repo, &self.lock);
        let needs = self.plan(&mut operation, chosen);
        actions::prepare(repo, &mut operation.steps)?;
        let mut pins = BTreeSet::new();
        for nth in 0..operation.steps.len() {
            let place = operation.place(repo, nth);
            let step = &mut operation.steps[nth];
            let Some(action) = &mut step.action else { continue };
            match action.act().prepare(&place) {
                Ok(()) => pins.extend(action.act().pins()),
                Err(cause) => {
                    (step.outcome, step.action) = (Outcome::Skipped(cause.with_hint()), None)
                }
            }
        }
        if operation.steps.iter().all(|step| step.action.is_none()) {
            operation.finished = true;
            return Ok(operation);
        }
        operation.begin(repo, pins)?;

        let mut done = HashSet::new();
        let mut unsaved = Ok(());
        for batch in actions::batches(&operation.steps, 0..operation.steps.len()) {
            fault::point("before a step");
            let mut ready = Vec::new();
            for nth in batch {
                let step = &mut operation.steps[nth];
                match (&unsaved, needs[nth].iter().find(|need| !done.contains(*need))) {
                    (Err(cause), _) => step.outcome = Outcome::Skipped(Error::with_hint(cause)),
                    (_, Some(need)) => {
                        step.outcome = Outcome::Skipped(format!("{need} has to go first"))
                    }
                    _ => ready.push(nth),
                }
            }
            for (nth, result) in
                ready.clone().into_iter().zip(actions::perform(repo, &mut operation, &ready))
            {
                let step = &mut operation.steps[nth];
                step.outcome = result
                    .map_or_else(|cause| Outcome::Failed(cause.with_hint()), |()| Outcome::Done);
                if let Some(made) = step.action.as_mut().and_then(|action| action.act().made()) {
                    step.summary += &format!(": {made}");
                }
                done.extend((step.outcome == Outcome::Done).then(|| step.item.clone()));
            }
            fault::point("after a step");
            operation.finished =
                operation.steps.iter().all(|step| step.outcome != Outcome::Pending);
            unsaved = unsaved.and_then(|()| operation.save(repo));
        }
        unsaved.map_err(|cause| {
            cause.hint(format!("`git wrapup undo {}` restores what was removed", operation.id))
        })?;
        if operation.reversible(repo).is_empty() {
            journal::free(repo, operation.id)?;
        }
        Ok(operation)
    }

    /// Adds a step for each choice, in the order in which they have to run, and returns their needs.
    fn plan(&self, operation: &mut Operation, chosen: &[Chosen]) -> Vec<Vec<String>> {
        let items: HashMap<&str, (usize, &Item)> = self
            .survey
            .items
            .iter()
            .enumerate()
            .map(|(nth, item)| (item.id.as_str(), (nth, item)))
            .collect();
        let mut chosen: Vec<&Chosen> = chosen.iter().collect();
        chosen.sort_by_key(|one| {
            (one.proposal.action.stage(), items.get(one.id.as_str()).map(|(nth, _)| *nth))
        });
        let step = |Chosen { id, intent, proposal }: &Chosen| {
            let item = items.get(id.as_str()).map(|(_, item)| *item);
            let fresh = item
                .and_then(|item| intent.proposal(item))
                .filter(|fresh| fresh.action == proposal.action);
            let outcome = match (item, fresh) {
                (_, Some(_)) => Outcome::Pending,
                (Some(item), None) => {
                    Outcome::Skipped(format!("it changed since the survey: {}", item.reason))
                }
                (None, _) => Outcome::Skipped("it is no longer there".into()),
            };
            let action = fresh.map(|fresh| fresh.action.clone());
            operation.steps.push(Step {
                item: id.clone(),
                summary: proposal.summary.clone(),
                undoable: proposal.undoable,
                landed_as: item.and_then(|item| item.landed_as.clone()),
                outcome,
                action,
            });
            fresh.map(|fresh| fresh.needs.clone()).unwrap_or_default()
        };
        chosen.into_iter().map(step).collect()
    }
}
