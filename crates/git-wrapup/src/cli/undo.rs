//! `git wrapup undo`.

use std::process::ExitCode;

use coda::Result;
use git_wrapup::{execute::undo, model::Action, system::transaction};

use super::{
    candidates, here,
    log::when,
    output::{self, dim, one_line, say},
    steps,
};

/// Reverse the last operation, or a named one
///
/// It overwrites nothing that has appeared since.
#[derive(clap::Args)]
pub struct Args {
    /// Its number in `git wrapup log`
    #[arg(value_name = "OP", add = candidates::operations())]
    operation: Option<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let repo = here::repo()?;
    let operation = undo::find(&repo, args.operation)?;
    if !args.yes {
        say(format_args!("This takes back, from {}:", when(&operation)));
        let steps = operation.reversible(&repo).into_iter().rev().map(|nth| &operation.steps[nth]);
        let rows: Vec<_> = steps.map(|step| (step.item.clone(), step.summary.clone())).collect();
        steps::print_rows(&rows, usize::MAX);
    }
    for step in operation.steps.iter().filter(|step| step.is_done_for_good()) {
        say(format_args!("{} cannot be brought back.", one_line(&step.item)));
    }
    if !output::confirm(args.yes, "Undo it?", true)? {
        return Ok(ExitCode::FAILURE);
    }
    let undone = output::with_progress(|progress| {
        progress("restoring");
        undo::undo(&repo, operation.id)
    });
    let name_locks = || steps::print_locks(&transaction::lock_files(&repo));
    let undone = undone.inspect_err(|_| name_locks())?;
    let has = |is: fn(&Action) -> bool| operation.steps.iter().flat_map(|it| &it.action).any(is);
    let was_restore = has(|it| matches!(it, Action::RestoreWork(_) | Action::RestoreStash(_)));
    steps::print_as(if was_restore { "Taken back" } else { "Restored" }, &undone.steps);
    if was_restore && has(|it| matches!(it, Action::Record(_))) && undone.is_whole() {
        say(dim("The thread is open again, as a new record with the same words and work."));
    }
    if !undone.is_whole() {
        let again = here::command(format!("undo {}", operation.id));
        say(dim(format_args!("The rest is still kept; `{again}` tries again.")));
        name_locks();
    }
    Ok(output::status(undone.is_whole()))
}
