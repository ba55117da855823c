//! `git wrapup free`.

use std::{collections::BTreeSet, process::ExitCode};

use bytesize::ByteSize;
use coda::{Error, Result, git::Repo, landing, store::Store, text};
use git_wrapup::journal::{self, Lock};

use super::output::{self, say};

/// Let go of what is kept for undo, for good
#[derive(clap::Args)]
pub struct Args {
    /// Their numbers in `git wrapup log` [default: all]
    #[arg(value_name = "OP", add = super::complete::operations())]
    operations: Vec<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let repo = super::repo()?;
    let mut ids = journal::holding(&repo);
    if let Some(id) = args.operations.iter().find(|id| !ids.contains(id)) {
        return Err(Error::new(format!("nothing is kept for operation {id}"))
            .hint("`git wrapup log` lists them"));
    }
    ids.retain(|id| args.operations.is_empty() || args.operations.contains(id));
    if ids.is_empty() {
        if args.yes {
            free(&repo, &ids)?;
        }
        say("Nothing is kept for undo.");
        return Ok(ExitCode::SUCCESS);
    }
    let size = ByteSize(ids.iter().map(|id| journal::size(&repo, *id)).sum()).display().si();
    let what = format!("{} ({size} of files)", text::count(ids.len(), "operation"));
    if args.yes {
        say(format_args!("Freeing {what}. This cannot be undone."));
    }
    if !output::confirm(
        args.yes,
        &format!("Free {what}? They can then no longer be undone."),
        false,
    )? {
        return Ok(ExitCode::FAILURE);
    }
    free(&repo, &ids)?;
    say(format_args!("Freed {what}."));
    Ok(ExitCode::SUCCESS)
}

/// Also clears whatever else may still hold a secret.
fn free(repo: &Repo, ids: &BTreeSet<u32>) -> Result<()> {
    let _lock = Lock::take(repo, || {})?;
    landing::forget(repo);
    // One that cannot be deleted does not keep the others.
    let mut results: Vec<_> = ids.iter().map(|id| journal::free(repo, *id)).collect();
    results.push(journal::finish_freeing(repo));
    results.push(Store::open(repo).and_then(|store| store.clear_closed_drafts()));
    results.into_iter().collect()
}
