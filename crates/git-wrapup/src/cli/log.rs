//! `git wrapup log`.

use coda::{Result, text};
use git_wrapup::journal::{self, Operation, Outcome, Step};
use serde_json::json;

use super::{
    candidates, here,
    output::{self, BOLD, one_line, say},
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

pub fn run(args: Args) -> Result<()> {
    let repo = here::repo()?;
    let undoable = journal::undoable(&repo);
    let read = |id| journal::read(&repo, id);
    let newest_first = journal::ids(&repo).into_iter().rev();
    let operations = match args.operation {
        Some(id) => vec![read(id)?],
        None => newest_first.filter_map(|id| read(id).inspect_err(output::error).ok()).collect(),
    };
    let state_of = |operation: &Operation| state_of(operation, undoable.contains(&operation.id));
    if args.json {
        let entry = |operation: &Operation| {
            let steps: Vec<_> = operation.steps.iter().map(steps::json).collect();
            json!({"id": operation.id, "time": operation.time, "state": state_of(operation), "undoes": operation.undoes, "steps": steps})
        };
        output::json(&json!({"operations": operations.iter().map(entry).collect::<Vec<_>>()}));
        return Ok(());
    }
    if operations.is_empty() {
        say("Nothing has been cleaned up here yet.");
    }
    for operation in &operations {
        let failed = |step: &Step| matches!(step.outcome, Outcome::Skipped(_) | Outcome::Failed(_));
        let acted = operation.steps.iter().filter(|step| !failed(step));
        let items = text::some_of(&acted.map(|step| one_line(&step.item)).collect::<Vec<_>>(), 3);
        let state =
            operation.undoes.map_or(state_of(operation).into(), |id| format!("undo of {id}"));
        let (id, time) = (operation.id, when(operation));
        say(format_args!("{BOLD}{id:>3}{BOLD:#}  {time}  {state:<10}  {items}"));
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
    Ok(())
}

pub fn when(operation: &Operation) -> String {
    let time = jiff::Timestamp::from_second(operation.time).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn state_of(operation: &Operation, is_kept: bool) -> &'static str {
    let any = |outcome: Outcome| {
        operation.steps.iter().any(|step| step.undoable && step.outcome == outcome)
    };
    match (operation.undoes, is_kept) {
        (Some(_), _) => "undo",
        (_, true) if !operation.finished => "unfinished",
        (_, true) => "undoable",
        _ if any(Outcome::Done) => "freed",
        _ if any(Outcome::Undone) => "undone",
        _ => "final",
    }
}
