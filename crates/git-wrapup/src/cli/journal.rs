//! `git wrapup undo`, `log` and `free`.

use std::process::ExitCode;

use bytesize::ByteSize;
use coda::{Error, Result, text};
use git_wrapup::{
    journal::{self, Lock, Operation, Outcome},
    undo,
};
use serde_json::json;

use super::{
    apply,
    output::{self, BOLD, DIM, say},
    report,
};

/// Reverse the last operation, or a named one
///
/// It overwrites nothing that has appeared since.
#[derive(clap::Args)]
pub struct Undo {
    /// Its number in `git wrapup log`
    #[arg(value_name = "OP", add = super::complete::operations())]
    operation: Option<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// List the operations, newest first
#[derive(clap::Args)]
pub struct Log {
    /// Show every step of this one
    #[arg(value_name = "OP", add = super::complete::operations())]
    operation: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Let go of what is kept for undo, for good
#[derive(clap::Args)]
pub struct Free {
    /// Their numbers in `git wrapup log` [default: all]
    #[arg(value_name = "OP", add = super::complete::operations())]
    operations: Vec<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn undo(args: Undo) -> Result<ExitCode> {
    let repo = super::repo()?;
    let operation = undo::find(&repo, args.operation)?;
    if !args.yes {
        say(format_args!("This takes back, from {}:", when(&operation)));
        let steps: Vec<_> = operation
            .reversible(&repo)
            .into_iter()
            .rev()
            .map(|nth| &operation.steps[nth])
            .collect();
        let column = report::id_column(steps.iter().map(|step| step.item.as_str()));
        steps.iter().for_each(|step| report::row(&step.item, column, &step.summary, None, None));
    }
    if !output::confirm(args.yes, "Undo it?", true)? {
        return Ok(ExitCode::FAILURE);
    }
    let undone = output::with_progress(|progress| {
        progress("restoring");
        undo::undo(&repo, operation.id)
    })?;
    apply::print_steps(&undone.steps);
    for step in
        operation.steps.iter().filter(|step| !step.undoable && step.outcome == Outcome::Done)
    {
        say(format_args!("{} cannot be brought back.", text::line(&step.item)));
    }
    if !undone.is_whole() {
        say(format_args!(
            "{DIM}The rest is still kept; `git wrapup undo {}` tries again.{DIM:#}",
            operation.id
        ));
    }
    Ok(output::status(undone.is_whole()))
}

fn when(operation: &Operation) -> String {
    let time = jiff::Timestamp::from_second(operation.time).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn standing(operation: &Operation, is_held: bool) -> &'static str {
    let any = |outcome: Outcome| {
        operation.steps.iter().any(|step| step.undoable && step.outcome == outcome)
    };
    match () {
        () if operation.undoes.is_some() => "undo",
        () if is_held && !operation.finished => "unfinished",
        () if is_held => "undoable",
        () if any(Outcome::Done) => "freed",
        () if any(Outcome::Undone) => "undone",
        () => "final",
    }
}

pub fn log(args: Log) -> Result<ExitCode> {
    let repo = super::repo()?;
    let holding = journal::holding(&repo);
    let mut operations = Vec::new();
    match args.operation {
        Some(id) => operations.push(journal::read(&repo, id)?),
        None => {
            journal::ids(&repo).into_iter().rev().for_each(|id| match journal::read(&repo, id) {
                Ok(operation) => operations.push(operation),
                Err(cause) => output::error(&cause),
            })
        }
    }
    let standing = |operation: &Operation| standing(operation, holding.contains(&operation.id));
    if args.json {
        let entry = |operation: &Operation| {
            let steps: Vec<_> = operation.steps.iter().map(apply::step_json).collect();
            json!({"id": operation.id, "time": operation.time, "state": standing(operation), "undoes": operation.undoes, "steps": steps})
        };
        output::json(&json!({"operations": operations.iter().map(entry).collect::<Vec<_>>()}));
        return Ok(ExitCode::SUCCESS);
    }
    if operations.is_empty() {
        say("Nothing has been cleaned up here yet.");
    }
    for operation in &operations {
        let acted = operation
            .steps
            .iter()
            .filter(|step| !matches!(step.outcome, Outcome::Skipped(_) | Outcome::Failed(_)));
        let items = text::some_of(&acted.map(|step| &step.item).collect::<Vec<_>>(), 3);
        let state =
            operation.undoes.map_or(standing(operation).into(), |id| format!("undo of {id}"));
        say(format_args!(
            "{BOLD}{:>3}{BOLD:#}  {}  {state:<10}  {}",
            operation.id,
            when(operation),
            text::line(&items)
        ));
        for step in operation.steps.iter().filter(|_| args.operation.is_some()) {
            let step = apply::step_json(step);
            let field = |name: &str| step[name].as_str().unwrap_or_default();
            report::row(
                field("id"),
                0,
                format!("{}: {} {}", field("summary"), field("outcome"), field("why")).trim(),
                None,
                None,
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn free(args: Free) -> Result<ExitCode> {
    let repo = super::repo()?;
    let mut ids = journal::holding(&repo);
    if let Some(id) = args.operations.iter().find(|id| !ids.contains(id)) {
        return Err(Error::new(format!("nothing is kept for operation {id}"))
            .hint("`git wrapup log` lists them"));
    }
    ids.retain(|id| args.operations.is_empty() || args.operations.contains(id));
    if ids.is_empty() {
        say("Nothing is kept for undo.");
        return Ok(ExitCode::SUCCESS);
    }
    let size = ByteSize(ids.iter().map(|id| journal::size(&repo, *id)).sum()).display().si();
    let what = format!("{} ({size} of files)", text::count(ids.len(), "operation"));
    if !output::confirm(
        args.yes,
        &format!("Free {what}? They can then no longer be undone."),
        false,
    )? {
        return Ok(ExitCode::FAILURE);
    }
    let _lock = Lock::take(&repo, || {})?;
    ids.iter().try_for_each(|id| journal::free(&repo, *id))?;
    say(format_args!("Freed {what}."));
    Ok(ExitCode::SUCCESS)
}
