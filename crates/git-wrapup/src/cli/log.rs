//! `git wrapup log`.

use std::process::ExitCode;

use coda::{Result, text};
use git_wrapup::{
    journal,
    journal::{Operation, Outcome},
};
use serde_json::json;

use super::{
    candidates, here, output,
    output::{BOLD, say},
    report, steps,
};

/// List the operations, newest first
#[derive(clap::Args)]
pub struct Args {
    /// Show every step of this one
    #[arg(value_name = "OP", add = candidates::operations())]
    operation: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let repo = here::repo()?;
    let undoable = journal::undoable(&repo);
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
    let state_of = |operation: &Operation| state_of(operation, undoable.contains(&operation.id));
    if args.json {
        let entry = |operation: &Operation| {
            let steps: Vec<_> = operation.steps.iter().map(steps::json).collect();
            json!({"id": operation.id, "time": operation.time, "state": state_of(operation), "undoes": operation.undoes, "steps": steps})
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
        let items = text::some_of(&acted.map(|step| step.item.to_string()).collect::<Vec<_>>(), 3);
        let state =
            operation.undoes.map_or(state_of(operation).into(), |id| format!("undo of {id}"));
        say(format_args!(
            "{BOLD}{:>3}{BOLD:#}  {}  {state:<10}  {}",
            operation.id,
            when(operation),
            text::line(&items)
        ));
        for step in operation.steps.iter().filter(|_| args.operation.is_some()) {
            let outcome = match &step.outcome {
                Outcome::Pending => "pending".into(),
                Outcome::Done => "done".into(),
                Outcome::Undone => "undone".into(),
                Outcome::Skipped(why) => format!("skipped {why}"),
                Outcome::Failed(why) => format!("failed {why}"),
            };
            report::row(&step.item, 0, &format!("{}: {outcome}", step.summary), None, None);
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn when(operation: &Operation) -> String {
    let time = jiff::Timestamp::from_second(operation.time).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn state_of(operation: &Operation, is_held: bool) -> &'static str {
    let any = |outcome: Outcome| {
        operation.steps.iter().any(|step| step.undoable && step.outcome == outcome)
    };
    match (operation.undoes, is_held) {
        (Some(_), _) => "undo",
        (_, true) if !operation.finished => "unfinished",
        (_, true) => "undoable",
        _ if any(Outcome::Done) => "freed",
        _ if any(Outcome::Undone) => "undone",
        _ => "final",
    }
}
