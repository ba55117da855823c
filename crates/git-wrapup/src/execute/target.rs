//! Takes ids to the repositories that they are in. Each has its own executor, lock and journal.

use std::path::PathBuf;

use coda::{Result, git::Repo, written};
use itertools::Itertools;

use super::executor::{Chosen, Executor};
use crate::{
    across::{self, All, RepoSurvey},
    journal::{Operation, Outcome, Step},
    model::{Id, Options, Suggestion, Survey},
    survey,
    system::transaction,
};

/// What ids are looked up in: this repository, and the others if it lacks one or `--all` is given.
pub enum SurveyTarget<'a> {
    /// With nobody to wait for, the executor's own survey is the only one needed.
    Locked(Executor<'a>),
    Here(&'a Repo, Survey),
    Across(All, Survey),
}

impl<'a> SurveyTarget<'a> {
    pub fn find(
        here: &'a Result<Repo>,
        ids: &[String],
        all: bool,
        acts_at_once: bool,
        options: &Options,
    ) -> Result<Self> {
        let (focused, options) = (options, &Options { only: &[], ..*options });
        // With no other repository to look in, the first error stands.
        let widen = |here: Option<&Repo>, lack| {
            let has_others = across::has_others(here, options);
            if has_others { All::take(here, options) } else { Err(lack) }
        };
        let all = match here {
            _ if all => All::take(here.as_ref().ok(), options)?,
            Err(absent) if ids.is_empty() => return Err(absent.clone()),
            Err(absent) => widen(None, absent.clone())?,
            Ok(repo) => {
                let target = match acts_at_once {
                    true => Self::Locked(Executor::begin(repo, focused)?),
                    false => Self::Here(repo, survey::take(repo, focused)?),
                };
                match ids.iter().find_map(|id| target.survey().find(id).err()) {
                    Some(lack) => widen(Some(repo), lack)?,
                    None => return Ok(target),
                }
            }
        };
        let merged = all.merged();
        Ok(Self::Across(all, merged))
    }

    pub fn survey(&self) -> &Survey {
        match self {
            Self::Locked(executor) => &executor.survey,
            Self::Here(_, survey) | Self::Across(_, survey) => survey,
        }
    }

    /// What a choice by rule takes from. That is in other repositories only with `everywhere`.
    pub(super) fn reach(&self, everywhere: bool) -> Option<&Survey> {
        match self {
            Self::Across(all, _) if !everywhere => all.own(),
            _ => Some(self.survey()),
        }
    }

    pub(super) fn repo_of(&self, id: &Id) -> Option<&Repo> {
        match self {
            Self::Locked(Executor { repo, .. }) | Self::Here(repo, _) => Some(repo),
            Self::Across(all, _) => all.places().get(id).map(|(part, _)| &part.repo),
        }
    }

    pub fn carry_out(self, chosen: &[Chosen], options: &Options) -> Result<Vec<Done>> {
        let executor = match self {
            Self::Locked(executor) => executor,
            Self::Here(repo, _) => Executor::begin_with(repo, chosen, options)?,
            Self::Across(all, _) => return Ok(carry_out(&all, chosen, options)),
        };
        (options.progress)("cleaning up");
        Ok(vec![Done::new(executor.repo, executor.carry_out(chosen)?)])
    }
}

/// What was done in one repository.
#[derive(Default)]
pub struct Done {
    /// With the ids of the merged survey.
    pub steps: Vec<Step>,
    /// Its number in that repository's journal, if anything was attempted.
    pub operation: Option<u32>,
    /// The repository, unless it is the one that the command runs in.
    pub elsewhere: Option<PathBuf>,
    /// Also set where a step failed half-way.
    is_undoable: bool,
    /// The size of the files that are kept for undo.
    pub kept_bytes: u64,
    /// The size of what was deleted for good.
    pub freed_bytes: u64,
    /// The files that it wrote, and that are the person's to commit.
    pub uncommitted: Vec<PathBuf>,
    /// git's lock files, if a step failed.
    pub locks: Vec<PathBuf>,
}

impl Done {
    fn new(repo: &Repo, operation: Operation) -> Self {
        let attempted = operation.steps.iter().any(|step| step.action.is_some());
        let is_undoable = !operation.reversible(repo).is_empty();
        let has_failed = operation.steps.iter().any(|it| matches!(it.outcome, Outcome::Failed(_)));
        Self {
            operation: attempted.then_some(operation.id),
            elsewhere: None,
            is_undoable,
            kept_bytes: operation.kept_bytes.unwrap_or(0),
            freed_bytes: operation.freed_bytes(),
            locks: if has_failed { transaction::lock_files(repo) } else { Vec::new() },
            uncommitted: operation
                .written_files()
                .unique()
                .filter(|it| written::is_uncommitted(it))
                .collect(),
            steps: operation.steps,
        }
    }

    /// The command that does `verb`, "undo" or "free", to this operation.
    pub fn command(&self, verb: &str) -> Option<Suggestion> {
        let arguments = format!("{verb} {}", self.operation.filter(|_| self.is_undoable)?);
        Some(Suggestion { folder: self.elsewhere.clone(), arguments })
    }
}

pub fn carry_out(all: &All, chosen: &[Chosen], options: &Options) -> Vec<Done> {
    let places = all.places();
    let run = format!("{}-{}", jiff::Timestamp::now().as_millisecond(), std::process::id());
    let share = |part: &RepoSurvey| {
        let own = chosen.iter().filter_map(|one| {
            let (_, item) = places.get(&one.id).filter(|(found, _)| std::ptr::eq(*found, part))?;
            Some(Chosen { id: item.id.clone(), ..one.clone() })
        });
        let own: Vec<_> = own.collect();
        (!own.is_empty()).then(|| in_part(part, &own, &run, options))
    };
    // The first goes last: it has the scratch folders, and one of those may hold another of the repositories.
    let Some((first, others)) = all.parts.split_first() else { return Vec::new() };
    let others = across::each(others, share);
    [share(first)].into_iter().chain(others).flatten().collect()
}

fn in_part(part: &RepoSurvey, chosen: &[Chosen], run: &str, options: &Options) -> Done {
    let operation = Executor::begin_with(&part.repo, chosen, options).and_then(|mut executor| {
        executor.run = Some(run.to_owned());
        executor.carry_out(chosen)
    });
    let mut done = match operation {
        Ok(operation) => Done::new(&part.repo, operation),
        Err(error) => {
            let failed = |one: &Chosen| one.step(Outcome::Failed(error.with_hint()));
            Done { steps: chosen.iter().map(failed).collect(), ..Done::default() }
        }
    };
    done.steps.iter_mut().for_each(|step| step.item = part.id(&step.item));
    done.elsewhere = part.label.as_ref().map(|_| part.repo.root().to_owned());
    done
}
