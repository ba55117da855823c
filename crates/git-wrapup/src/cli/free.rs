//! `git wrapup free`.

use std::{collections::BTreeSet, process::ExitCode};

use bytesize::ByteSize;
use coda::{Error, Result, store::Store, text};
use git_wrapup::{execute::undo, journal};

use super::{
    candidates, here,
    output::{self, say},
};

/// Let go of what is kept for undo, for good
///
/// The saved work of closed records goes too.
#[derive(clap::Args)]
pub struct Args {
    /// Their numbers in `git wrapup log` [default: all]
    #[arg(value_name = "OP", add = candidates::operations())]
    operations: Vec<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let repo = here::repo()?;
    let mut ids = journal::undoable(&repo);
    if let Some(id) = args.operations.iter().find(|id| !ids.contains(id)) {
        return Err(Error::new(format!("nothing is kept for operation {id}"))
            .hint("`git wrapup log` lists them"));
    }
    ids.retain(|id| args.operations.is_empty() || args.operations.contains(id));
    let store = Store::open(&repo).ok();
    let listed = store.as_ref().and_then(|store| Some(store.closed_work(&store.list().ok()?)));
    let mut closed = listed.unwrap_or_default();
    if !args.operations.is_empty() {
        let names: BTreeSet<_> =
            ids.iter().flat_map(|id| journal::closed_records(&repo, *id)).collect();
        closed.retain(|work| work.record.as_ref().is_some_and(|name| names.contains(name)));
    }
    let keys: BTreeSet<String> = closed.iter().map(|work| work.key.clone()).collect();
    if ids.is_empty() && keys.is_empty() {
        if args.yes {
            undo::free(&repo, &ids, &keys)?;
        }
        say("Nothing is kept for undo.");
        return Ok(ExitCode::SUCCESS);
    }
    let size = ByteSize(ids.iter().map(|id| journal::size(&repo, *id)).sum()).display().si();
    let operations = format!("{} ({size} of files)", text::count(ids.len(), "operation"));
    let work = format!("the saved work of {}", text::count(keys.len(), "closed record"));
    let what = match (ids.is_empty(), keys.is_empty()) {
        (false, false) => format!("{operations} and {work}"),
        (false, true) => operations,
        (true, _) => work,
    };
    let last_copies =
        store.map(|store| store.not_in_place(&closed)).transpose()?.unwrap_or_default();
    for name in last_copies {
        say(output::one_line(format_args!(
            "The saved work of {name} is not in place here, and may be the only copy."
        )));
    }
    if args.yes {
        say(format_args!("Freeing {what}. This cannot be undone."));
    }
    let question = format!("Free {what}? This cannot be undone.");
    if !output::confirm(args.yes, &question, false)? {
        return Ok(ExitCode::FAILURE);
    }
    undo::free(&repo, &ids, &keys)?;
    say(format_args!("Freed {what}."));
    Ok(ExitCode::SUCCESS)
}
