//! Takes ids to the repositories that they are in. Each has its own executor, lock and journal.

use std::{path::PathBuf, thread};

use coda::{Error, Result, git::Repo, text};
use git_wrapup::{
    actions::Action,
    executor::{Chosen, Executor},
    journal::{self, Operation, Outcome, Step},
    session::{
        self,
        all::{All, Part},
    },
    survey::{Options, Survey},
    transaction,
};

use crate::cli::{Scope, suggested, survey};

/// What ids are looked up in: this repository, and the others if it lacks one or `--all` is given.
pub enum Ground<'a> {
    /// With nobody to wait for, the executor's own survey is the only one needed.
    Locked(&'a Repo, Executor<'a>),
    Here(&'a Repo, Survey),
    Across(All, Survey),
}

impl<'a> Ground<'a> {
    pub fn find(
        here: &'a Result<Repo>,
        ids: &[String],
        scope: Scope,
        acts_at_once: bool,
    ) -> Result<Self> {
        let all = match here {
            _ if scope.all => take(here.as_ref().ok(), scope)?,
            Err(absent) if ids.is_empty() => return Err(absent.clone()),
            Err(absent) => widen(None, scope, absent.clone())?,
            Ok(repo) => {
                let ground = match acts_at_once {
                    true => Self::Locked(
                        repo,
                        survey::with_options(scope, |options| Executor::begin(repo, options))?,
                    ),
                    false => Self::Here(repo, survey::take(repo, scope)?),
                };
                match ids.iter().find_map(|id| ground.survey().find(id).err()) {
                    Some(lack) => widen(Some(repo), scope, lack)?,
                    None => return Ok(ground),
                }
            }
        };
        let merged = all.merged();
        Ok(Self::Across(all, merged))
    }

    pub fn survey(&self) -> &Survey {
        match self {
            Self::Locked(_, executor) => &executor.survey,
            Self::Here(_, survey) | Self::Across(_, survey) => survey,
        }
    }

    /// The survey that `--debris` sweeps from: it has other repositories only with `--all`.
    pub fn for_sweep(&self, scope: Scope) -> Option<&Survey> {
        match self {
            Self::Across(all, _) if !scope.all => {
                all.parts.iter().find(|part| part.label.is_none()).map(|own| &own.survey)
            }
            _ => Some(self.survey()),
        }
    }

    /// What to know before confirming, such as the likely duplicates of an issue.
    pub fn cautions(&self, one: &Chosen) -> Vec<String> {
        let Action::Session(action) = &one.proposal.action else { return Vec::new() };
        match self {
            Self::Locked(repo, _) | Self::Here(repo, _) => action.cautions(repo),
            Self::Across(all, _) => {
                all.find(&one.id).map_or(Vec::new(), |(part, _)| action.cautions(&part.repo))
            }
        }
    }

    pub fn carry_out(self, chosen: &[Chosen], scope: Scope) -> Result<Vec<Done>> {
        survey::with_options(scope, |options| {
            let (repo, executor) = match self {
                Self::Locked(repo, executor) => (repo, executor),
                Self::Here(repo, _) => (repo, Executor::begin(repo, options)?),
                Self::Across(all, _) => return Ok(carry_out(&all, chosen, options)),
            };
            (options.progress)("cleaning up");
            Ok(vec![Done::new(repo, executor.carry_out(chosen)?)])
        })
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
    pub elsewhere: Option<String>,
    /// Also set where a step failed half-way.
    is_undoable: bool,
    /// The size of the files that are kept for undo.
    pub kept_bytes: u64,
    /// git's lock files, if a step failed.
    pub locks: Vec<PathBuf>,
}

impl Done {
    fn new(repo: &Repo, operation: Operation) -> Self {
        let attempted = operation.steps.iter().any(|step| step.action.is_some());
        let is_undoable = !operation.reversible(repo).is_empty();
        let has_failed =
            operation.steps.iter().any(|step| matches!(step.outcome, Outcome::Failed(_)));
        Self {
            operation: attempted.then_some(operation.id),
            elsewhere: None,
            is_undoable,
            kept_bytes: if is_undoable { journal::size(repo, operation.id) } else { 0 },
            locks: if has_failed { transaction::lock_files(repo) } else { Vec::new() },
            steps: operation.steps,
        }
    }

    pub fn undo_command(&self) -> Option<String> {
        self.command("undo")
    }

    pub fn free_command(&self) -> Option<String> {
        self.command("free")
    }

    fn command(&self, verb: &str) -> Option<String> {
        let operation = self.operation.filter(|_| self.is_undoable)?;
        Some(match &self.elsewhere {
            Some(folder) => {
                format!("git -C {} wrapup {verb} {operation}", text::shell_word(folder))
            }
            None => suggested(&format!("git wrapup {verb} {operation}")),
        })
    }
}

pub fn take(here: Option<&Repo>, scope: Scope) -> Result<All> {
    survey::with_options(scope, |options| All::take(here, options))
}

/// Surveys the other repositories too, for an id that this one lacks. With none, `lack` stands.
fn widen(here: Option<&Repo>, scope: Scope, lack: Error) -> Result<All> {
    match session::repositories(here).len() > usize::from(here.is_some()) {
        true => take(here, scope),
        false => Err(lack),
    }
}

pub fn carry_out(all: &All, chosen: &[Chosen], options: &Options) -> Vec<Done> {
    let places = all.places();
    let share = |part: &Part| {
        let own = chosen.iter().filter_map(|one| {
            let (_, item) = places.get(&one.id).filter(|(found, _)| std::ptr::eq(*found, part))?;
            Some(Chosen { id: item.id.clone(), ..one.clone() })
        });
        let own: Vec<_> = own.collect();
        (!own.is_empty()).then(|| in_part(part, &own, options))
    };
    // The first goes last: it has the scratch folders, and one of those may hold another of the repositories.
    let Some((first, others)) = all.parts.split_first() else { return Vec::new() };
    let others: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = others.iter().map(|part| scope.spawn(|| share(part))).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().expect("an executor does not panic"))
            .collect()
    });
    [share(first)].into_iter().chain(others).flatten().collect()
}

fn in_part(part: &Part, chosen: &[Chosen], options: &Options) -> Done {
    let mut done = match Executor::begin(&part.repo, options)
        .and_then(|executor| executor.carry_out(chosen))
    {
        Ok(operation) => Done::new(&part.repo, operation),
        Err(error) => {
            let failed = |one: &Chosen| Step {
                landed_as: None,
                item: one.id.clone(),
                summary: one.proposal.summary.clone(),
                undoable: one.proposal.undoable,
                outcome: Outcome::Failed(error.with_hint()),
                action: None,
            };
            Done { steps: chosen.iter().map(failed).collect(), ..Done::default() }
        }
    };
    done.steps.iter_mut().for_each(|step| step.item = part.id(&step.item));
    done.elsewhere = part.label.as_ref().map(|_| part.repo.root().display().to_string());
    done
}
