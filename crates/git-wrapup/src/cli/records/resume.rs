//! `git wrapup resume`

use std::process::ExitCode;

use coda::{
    Error, Result,
    git::Repo,
    store::{Entry, Records, Store, Whereabouts},
    text,
};
use git_wrapup::{execute::Restoration, journal::Outcome, session::lifetime};
use serde_json::json;

use super::{parked, show};
use crate::cli::{
    candidates, here,
    output::{self, BOLD, dim, say},
    ritual::stop::{STOPPED, Stop},
    screen::prompt::{self, Row},
    steps,
};

#[derive(clap::Args)]
pub struct Args {
    /// Any unique part of its name; on a terminal, leave it out to choose from a list
    #[arg(add = candidates::open_records())]
    record: Option<String>,
    /// Also restore its work: branch, commits, edits and stashes; `git wrapup undo` takes that back
    #[arg(long)]
    restore: bool,
    /// With --restore: first clear conflicting changes that another record has already saved
    #[arg(long, requires = "restore")]
    put_aside: bool,
    /// With --restore: leave the record open
    #[arg(long, requires = "restore")]
    keep_open: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Print the record with "work", "changes", "command", "worktree" and "location"
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    match resume(&args) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(Stop::Failed(error)) => Err(error),
        Err(Stop::Cancelled) => {
            say("Stopped. Nothing was written.");
            Ok(STOPPED.into())
        }
    }
}

fn resume(args: &Args) -> Result<(), Stop> {
    let (repo, store) = here::records()?;
    let all = store.list()?;
    let may_ask = output::is_interactive() && !args.json;
    let entry = match &args.record {
        Some(part) => all.find(part)?,
        None => pick(&store, &all, may_ask)?,
    };
    let since = store.since(entry, &all)?;
    show::begin(&store, entry, &since, args.json)?;
    let is_elsewhere = since.work.whereabouts == Some(Whereabouts::Elsewhere);
    let is_asked = may_ask && !args.yes;
    if args.restore && !is_asked {
        let plan = Restoration::plan(&repo, &entry.name, args.put_aside)?;
        if !args.json {
            print(&plan);
        }
        if !args.yes && !plan.steps.is_empty() {
            if args.json {
                let steps: Vec<_> = plan.steps.iter().map(steps::planned).collect();
                let worktree = plan.worktree.as_ref().map(|top| top.to_string_lossy());
                output::json(&json!({"steps": steps, "worktree": worktree}));
            }
            return Err(Error::new("nothing was done").hint("add --yes to confirm").into());
        }
        let could_put_aside = !args.put_aside
            && Restoration::plan(&repo, &entry.name, true).is_ok_and(|it| it.puts_aside);
        restore(&repo, &store, entry, &plan, args)?;
        if could_put_aside {
            output::aside(
                "hint: the usual worktree has changes that another record has saved. To set those aside and restore there, run `git wrapup undo` and resume again with --put-aside.",
            );
        }
        return Ok(());
    }
    if args.restore || is_asked && entry.is_open() && !is_elsewhere {
        match offer(&repo, entry) {
            Ok(Some(plan)) if args.restore || !plan.steps.is_empty() => {
                return Ok(restore(&repo, &store, entry, &plan, args)?);
            }
            Ok(None) if args.restore => {
                return Err(Error::new("nothing was done").hint("the record is as it was").into());
            }
            Ok(_) => {}
            Err(Stop::Failed(error)) if !args.restore => output::error(&error),
            Err(stop) => return Err(stop),
        }
    }
    if is_elsewhere && entry.is_open() {
        show::end(&store, entry, &since, args.json);
        let discard = here::command(format!("discard record:{}", text::shell_word(&entry.name)));
        let stays = format!(
            "The record stays open until its work is here. To close it anyway, run `{discard}`."
        );
        if args.json {
            output::aside(stays)
        } else {
            say(format_args!("\n{stays}"))
        }
        return Ok(());
    }
    let mut closed = entry.clone();
    closed.closed_by = Some(store.resume(entry, lifetime::session_id(&repo))?);
    show::end(&store, &closed, &since, args.json);
    Ok(())
}

/// The plan that the person agrees to, if any. One with no steps needs no question.
fn offer(repo: &Repo, entry: &Entry) -> Result<Option<Restoration>, Stop> {
    for may_put_aside in [true, false] {
        let plan = Restoration::plan(repo, &entry.name, may_put_aside)?;
        print(&plan);
        if plan.steps.is_empty() || prompt::agrees("Restore the work?", !plan.is_outdated)? {
            return Ok(Some(plan));
        }
        if !plan.puts_aside {
            break;
        }
    }
    Ok(None)
}

fn pick<'a>(store: &Store, all: &'a Records, may_ask: bool) -> Result<&'a Entry, Stop> {
    let open: Vec<&Entry> = all.newest().collect();
    if open.is_empty() {
        let hint = parked::may_be_on_remote(store, all);
        let hint = hint.unwrap_or("`git wrapup park` parks a thread".into());
        return Err(Error::new("nothing is parked").hint(hint).into());
    }
    if !may_ask {
        return Err(Error::new("name a record")
            .hint("`git wrapup parked` lists the open ones")
            .into());
    }
    let row = |it: &&Entry| Row::new(&it.name, &it.printable(&it.record.next_action), false);
    let rows: Vec<Row> = open.iter().map(row).collect();
    Ok(open[prompt::pick("Which thread do you want to resume?", &rows, "resumes it")?])
}

fn print(plan: &Restoration) {
    if !plan.steps.is_empty() {
        say(format_args!("\n{BOLD}To restore it{BOLD:#}"));
    }
    for step in &plan.steps {
        say(output::one_line(format_args!("  {}: {}", step.id, step.proposal.summary)));
    }
}

fn restore(
    repo: &Repo,
    store: &Store,
    entry: &Entry,
    plan: &Restoration,
    args: &Args,
) -> Result<()> {
    let operation = output::with_progress(|progress| {
        progress("restoring");
        plan.carry_out(repo, !args.keep_open)
    })?;
    let undo = (!operation.reversible(repo).is_empty())
        .then(|| here::command(format!("undo {}", operation.id)));
    let failure = operation.steps.iter().find_map(|step| match &step.outcome {
        Outcome::Failed(why) | Outcome::Skipped(why) => Some(format!("{}: {why}", step.item)),
        _ => None,
    });
    if let Some(failure) = failure {
        let hint = undo
            .map_or("nothing was changed".into(), |undo| format!("`{undo}` takes back the rest"));
        return Err(Error::new(format!("cannot restore {failure}")).hint(hint));
    }
    let all = store.list()?;
    let entry = all.get(&entry.name).unwrap_or(entry);
    let mut since = store.since(entry, &all)?;
    since.worktree = plan.worktree.clone().or(since.worktree);
    if args.json {
        let mut shown = show::json(store, entry, &since);
        shown["steps"] = operation.steps.iter().map(steps::json).collect();
        shown["undo"] = json!(undo);
        output::json(&shown);
        return Ok(());
    }
    if let Some(undo) = undo.filter(|_| !plan.steps.is_empty()) {
        say(format_args!("\nRestored. {}", dim(format_args!("`{undo}` takes it back."))));
    }
    show::end(store, entry, &since, false);
    Ok(())
}
