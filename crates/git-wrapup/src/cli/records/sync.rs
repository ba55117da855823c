//! `git wrapup sync`

use std::process::ExitCode;

use coda::{
    Error, Result,
    record::{State, state_of},
    store::{Records, Store, Synced, Unsent},
    text,
};
use itertools::Itertools;

use crate::cli::{
    candidates, here, outgoing,
    output::{self, one_line, say},
    screen::prompt,
};

#[derive(clap::Args)]
pub struct Args {
    /// By default: remote.pushDefault, wrapup.remote, the only remote, or origin
    remote: Option<String>,
    /// With --work: whose work to send [default: that of every open record]
    #[arg(value_name = "RECORD", requires = "work", add = candidates::open_records())]
    records: Vec<String>,
    /// Also send saved work; it lists what would leave this machine, and asks
    #[arg(long)]
    work: bool,
    /// Do not ask; without a terminal, no work is sent unless this is given
    #[arg(long, short)]
    yes: bool,
    /// Send the work even though it holds something that looks like a token or a key
    #[arg(long, requires = "work")]
    allow_secret: bool,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let (repo, store) = here::records()?;
    let is_record =
        |word: &mut String| args.work && !repo.config.remotes().contains(&word.as_str());
    args.records.splice(..0, args.remote.take_if(is_record));
    let remote = args.remote.as_deref().map_or_else(|| store.remote(), Ok)?;
    // A mistake in a name stops it before anything is sent. The exchange may rename a record.
    let mut names = open_records(&store, &args.records)?;
    store.save_late(&names)?;
    let may_prompt = output::is_interactive();
    let synced = store.sync(remote, may_prompt)?;
    names.iter_mut().for_each(|name| *name = synced.renamed.get(name).unwrap_or(name).clone());
    print(&synced);

    let mut unsent = store.unsent(remote)?;
    if !args.work {
        print_staying(&store, remote, &unsent);
        return Ok(ExitCode::SUCCESS);
    }
    unsent.retain(|work| names.is_empty() || names.contains(&work.entry.name));
    if unsent.is_empty() {
        say(one_line(format_args!("There is no saved work that {remote} lacks.")));
        return Ok(ExitCode::SUCCESS);
    }
    let has_secret = outgoing::print(&store, remote, &unsent)? && !args.allow_secret;
    if has_secret && (args.yes || !may_prompt) {
        return Err(Error::new("no work was sent, as some of it looks like a secret").hint(
            "take that out and run `git wrapup park --supersedes RECORD --save-again`, or add --allow-secret",
        ));
    }
    output::written()?;
    if !args.yes && !may_prompt {
        return Err(Error::new("no work was sent, as there is no terminal to ask on")
            .hint("add --yes to confirm"));
    }
    let question = if has_secret { "Send it anyway?" } else { "Send it?" };
    if !args.yes && !prompt::agrees(question, false).unwrap_or(false) {
        say("No work was sent.");
        return Ok(ExitCode::FAILURE);
    }
    say(outgoing::send(&store, remote, &unsent, may_prompt)?);
    Ok(ExitCode::SUCCESS)
}

fn open_records(store: &Store, parts: &[String]) -> Result<Vec<String>> {
    let all = if parts.is_empty() { Records::default() } else { store.list()? };
    let name = |part: &String| match all.find(part)? {
        entry if entry.is_open() && entry.committed => Ok(entry.name.clone()),
        entry => {
            let state = if entry.is_open() { "a draft" } else { "closed" };
            Err(Error::new(format!("{} is {state}", entry.name))
                .hint("only the work of a committed, open record is sent"))
        }
    };
    parts.iter().map(name).collect()
}

fn print(Synced { remote, received, sent, renamed, work_of }: &Synced) {
    for (old, new) in renamed {
        say(one_line(format_args!(
            "{remote} has a different record named {old}, so yours was renamed to {new}."
        )));
    }
    let work = (!work_of.is_empty())
        .then(|| format!("the saved work of {}", text::count(work_of.len(), "thread")));
    let lines =
        [("Received", counted(received, work), "from"), ("Sent", counted(sent, None), "to")];
    if lines.iter().all(|(_, what, _)| what.is_empty()) {
        say(one_line(format_args!("The records here and on {remote} are the same.")));
    }
    for (verb, what, way) in lines.iter().filter(|(_, what, _)| !what.is_empty()) {
        say(one_line(format_args!("{verb} {what} {way} {remote}.")));
    }
}

/// "2 records, 1 closing and 1 closure summary"
fn counted(files: &[String], more: Option<String>) -> String {
    let kinds = files.iter().counts_by(|name| state_of(name).map(|state| state == State::Parked));
    let count = |kind, noun| kinds.get(&kind).map(|n| text::count(*n, noun));
    let summaries = count(None, "closure summary");
    let parts = [count(Some(true), "record"), count(Some(false), "closing"), summaries, more];
    let mut parts = parts.into_iter().flatten().collect_vec();
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

fn print_staying(store: &Store, remote: &str, unsent: &[Unsent]) {
    if unsent.is_empty() {
        return;
    }
    say("\nOnly the records were sent. The commits and edits of these threads stay here:");
    for Unsent { entry, snapshot, .. } in unsent {
        say(one_line(format_args!("  {}: {}", entry.name, snapshot.summary())));
    }
    let other = store.remote().ok().filter(|usual| *usual == remote).is_none();
    let named = if other { format!(" {}", text::shell_word(remote)) } else { String::new() };
    say(format_args!("`{}` sends it.", here::command(format!("sync{named} --work"))));
}
