//! `git wrapup undo`.

use std::process::ExitCode;

use coda::Result;
use git_wrapup::{
    execute::undo::{self, Undoing},
    journal::Step,
    model::{Action, Id, Suggestion},
    system::transaction,
};
use itertools::Itertools;

use super::{
    candidates, here,
    log::when,
    output::{self, dim, one_line, say},
    results,
    scope::Repositories,
    screen::prompt,
    steps,
};

/// Undo the last clean-up, an earlier one, or one item
///
/// It overwrites nothing that has appeared since. With --all or --under, it takes back the last
/// clean-up in every repository that it covered.
#[derive(clap::Args)]
pub struct Args {
    /// Its number in `git wrapup log`
    #[arg(value_name = "OP", conflicts_with_all = ["all", "under"], add = candidates::operations())]
    operation: Option<u32>,
    /// Bring back only this item, and what it needs; may be given several times
    #[arg(long, value_name = "ID", add = candidates::removed())]
    item: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    repositories: Repositories,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let covered = args.repositories.open()?;
    let all = match &covered[..] {
        _ if !args.item.is_empty() => Undoing::of_items(&covered, args.operation, &args.item)?,
        [only] if !args.repositories.are_many() => {
            vec![Undoing::whole(only, undo::find(&only.0, args.operation)?)]
        }
        _ => Undoing::of_last_run(&covered)?,
    };
    for undoing in &all {
        if !args.yes {
            say(format_args!(
                "This reverses these steps of the clean-up of {}:",
                when(&undoing.operation)
            ));
            let row = |step: &Step| (undoing.id(step), step.summary.clone());
            steps::print_rows(&undoing.steps().map(row).collect_vec(), usize::MAX);
        }
        let lost = undoing.operation.steps.iter().filter(|step| step.is_done_for_good());
        for step in lost.filter(|_| args.item.is_empty()) {
            say(format_args!("{} cannot be brought back.", one_line(undoing.id(step))));
        }
    }
    if !prompt::confirm(args.yes, "Undo it?", true)? {
        return Ok(ExitCode::FAILURE);
    }
    // A repository where it fails does not keep the others.
    let mut is_whole = true;
    for undoing in &all {
        is_whole &= carry_out(undoing, &args.item).inspect_err(output::error).unwrap_or(false);
    }
    Ok(output::status(is_whole))
}

/// Returns whether all of it came back.
fn carry_out(undoing: &Undoing, items: &[String]) -> Result<bool> {
    let Undoing { covered: (repo, label), operation, .. } = undoing;
    let undone = output::with_progress(|progress| {
        progress("restoring");
        undoing.carry_out()
    });
    let name_locks = || results::print_locks(&transaction::lock_files(repo));
    let mut undone = undone.inspect_err(|_| name_locks())?;
    let ids: Vec<Id> = undone.steps.iter().map(|step| undoing.id(step)).collect();
    undone.steps.iter_mut().zip(ids).for_each(|(step, id)| step.item = id);
    let has = |is: fn(&Action) -> bool| undoing.steps().flat_map(|it| &it.action).any(is);
    let was_restore = has(|it| matches!(it, Action::RestoreWork(_) | Action::RestoreStash(_)));
    results::print_steps(&undone.steps, |_| {
        (if was_restore { "Took back" } else { "Restored" }, String::new())
    });
    if was_restore && has(|it| matches!(it, Action::Record(_))) && undone.is_whole() {
        say(dim("The thread is open again, as a new record with the same text and work."));
    }
    if !undone.is_whole() {
        let named = undoing.steps().filter(|_| !items.is_empty());
        let named =
            named.map(|step| format!(" --item {}", coda::text::shell_word(&step.item.to_string())));
        let arguments = format!("undo {}{}", operation.id, named.collect::<String>());
        let again = here::suggested(Suggestion {
            folder: label.as_ref().map(|_| repo.root().to_owned()),
            arguments,
        });
        say(dim(format_args!("The rest is still kept; `{again}` tries again.")));
        name_locks();
    }
    Ok(undone.is_whole())
}
