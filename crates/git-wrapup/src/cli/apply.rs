//! `git wrapup apply` and `discard`.

use std::process::ExitCode;

use coda::{Result, git::Repo, text};
use git_wrapup::{
    executor::{self, Chosen, Executor, Intent},
    item::State,
    journal::{Operation, Outcome, Step},
    survey::Survey,
};
use serde_json::{Value, json};

use super::{
    Scope,
    output::{self, BOLD, DIM, say},
    report, survey,
};

/// A longer list of steps that went well is folded.
const MOST_LINES: usize = 10;

/// Carry out proposals
///
/// Each item is checked again first, and skipped if it has changed.
#[derive(clap::Args)]
pub struct Apply {
    /// The items, as the survey names them
    #[arg(value_name = "ID", required_unless_present = "debris", add = super::complete::proposed())]
    ids: Vec<String>,
    /// All debris that is local and can be undone
    #[arg(long)]
    debris: bool,
    #[command(flatten)]
    how: How,
}

/// Drop local work that has not landed, undoably
#[derive(clap::Args)]
pub struct Discard {
    /// The items, as the survey names them
    #[arg(value_name = "ID", required = true, add = super::complete::discardable())]
    ids: Vec<String>,
    #[command(flatten)]
    how: How,
}

#[derive(clap::Args)]
struct How {
    /// Do not ask; without a terminal, nothing is done unless this is given
    #[arg(long, short)]
    yes: bool,
    /// Only show what would be done
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: Scope,
}

pub fn apply(args: Apply) -> Result<ExitCode> {
    run(&super::repo()?, &args.ids, args.debris, Intent::Apply, &args.how)
}

pub fn discard(args: Discard) -> Result<ExitCode> {
    run(&super::repo()?, &args.ids, false, Intent::Discard, &args.how)
}

fn run(repo: &Repo, ids: &[String], debris: bool, intent: Intent, how: &How) -> Result<ExitCode> {
    let begin = || survey::with_options(how.scope, |options| Executor::begin(repo, options));
    // With nobody to wait for, the executor's own survey is the only one needed.
    let executor = (how.yes && !how.dry_run).then(begin).transpose()?;
    let taken;
    let survey = match &executor {
        Some(executor) => &executor.survey,
        None => {
            taken = survey::take(repo, how.scope)?;
            &taken
        }
    };
    let (mut chosen, declined) = executor::choose_some(survey, ids, intent)?;
    if debris {
        let named: Vec<String> = chosen.iter().map(|one| one.id.clone()).collect();
        chosen.extend(executor::swept(survey).into_iter().filter(|one| !named.contains(&one.id)));
    }
    let left = if debris && !how.json { left_over(survey, &chosen) } else { Vec::new() };

    let planned = || {
        let plan = |one: &Chosen| json!({"id": one.id, "summary": one.proposal.summary, "undoable": one.proposal.undoable, "preview": one.proposal.preview, "outcome": "planned"});
        json!({"operation": null, "steps": chosen.iter().map(plan).chain(declined.iter().map(step_json)).collect::<Vec<_>>()})
    };
    if !how.json {
        print_steps(&declined);
        // What is written anywhere is shown in full first, even with --yes.
        if !how.yes || how.dry_run || chosen.iter().any(|one| one.proposal.preview.is_some()) {
            print_plan(&chosen);
        }
        if chosen.is_empty() && declined.is_empty() {
            say("Nothing to clean up.");
        }
    }
    let stop = how.dry_run || chosen.is_empty();
    if how.json && (stop || !how.yes) {
        output::json(&planned());
    }
    if stop {
        print_left(&left);
        return Ok(output::status(declined.is_empty()));
    }
    if how.json && !how.yes {
        return Err(coda::Error::new("nothing was done").hint("add --yes to confirm"));
    }
    let undoable = chosen.iter().all(|one| one.proposal.undoable && one.proposal.preview.is_none());
    if !output::confirm(how.yes, "Go ahead?", undoable)? {
        return Ok(ExitCode::FAILURE);
    }

    let executor = executor.map_or_else(begin, Ok)?;
    let operation = output::with_progress(|progress| {
        progress("cleaning up");
        executor.carry_out(&chosen)
    })?;
    if how.json {
        let steps: Vec<Value> = operation.steps.iter().chain(&declined).map(step_json).collect();
        output::json(
            &json!({"operation": operation.steps.iter().any(|step| step.action.is_some()).then_some(operation.id), "steps": steps}),
        );
    } else {
        print_outcome(&operation);
        print_left(&left);
    }
    Ok(output::status(operation.is_whole() && declined.is_empty()))
}

/// The debris that `--debris` does not take, and what is proposed for it.
fn left_over(survey: &Survey, chosen: &[Chosen]) -> Vec<(String, String)> {
    let taken: std::collections::HashSet<&str> = chosen.iter().map(|one| one.id.as_str()).collect();
    let left = survey.items.iter().filter(|item| {
        matches!(item.state, State::Debris | State::Landed) && !taken.contains(item.id.as_str())
    });
    left.filter_map(|item| Some((item.id.clone(), item.action.as_ref()?.summary.clone()))).collect()
}

fn print_left(left: &[(String, String)]) {
    if !left.is_empty() {
        say(format_args!("{DIM}Left, until named in `git wrapup apply ID`:{DIM:#}"));
        print_rows(left, MOST_LINES);
    }
}

fn print_rows(rows: &[(String, String)], most: usize) {
    let shown = if rows.len() > most { most - 1 } else { rows.len() };
    let column = report::id_column(rows[..shown].iter().map(|(id, _)| id.as_str()));
    rows[..shown].iter().for_each(|(id, words)| report::row(id, column, words, None, None));
    if shown < rows.len() {
        say(format_args!("  {DIM}… and {} more{DIM:#}", rows.len() - shown));
    }
}

pub fn step_json(step: &Step) -> Value {
    let mut value = json!({"id": step.item, "summary": step.summary, "undoable": step.undoable});
    if let (Value::Object(fields), Value::Object(outcome)) = (&mut value, json!(step.outcome)) {
        fields.extend(outcome);
    }
    value
}

/// Every choice, unfolded: nothing is confirmed unseen.
pub fn print_plan(chosen: &[Chosen]) {
    let column = report::id_column(chosen.iter().map(|one| one.id.as_str()));
    for Chosen { id, proposal, .. } in chosen {
        let finality = if proposal.undoable || proposal.summary.contains("cannot be undone") {
            ""
        } else {
            " (cannot be undone)"
        };
        report::row(id, column, &format!("{}{finality}", proposal.summary), None, None);
        for line in proposal.preview.iter().flat_map(|preview| preview.lines()) {
            say(format_args!("    {DIM}│{DIM:#} {}", text::line(line)));
        }
    }
}

/// What went well, folded, and all that did not.
pub fn print_steps(steps: &[Step]) {
    for heading in ["Done", "Restored", "Skipped", "Failed"] {
        let row = |step: &Step| match (heading, &step.outcome) {
            ("Done", Outcome::Done) => Some((step.item.clone(), step.summary.clone())),
            ("Restored", Outcome::Undone) => Some((step.item.clone(), String::new())),
            ("Skipped", Outcome::Skipped(why)) | ("Failed", Outcome::Failed(why)) => {
                Some((step.item.clone(), why.clone()))
            }
            _ => None,
        };
        let rows: Vec<_> = steps.iter().filter_map(row).collect();
        if !rows.is_empty() {
            say(format_args!("{BOLD}{heading}{BOLD:#} {DIM}({}){DIM:#}", rows.len()));
            print_rows(
                &rows,
                if matches!(heading, "Done" | "Restored") { MOST_LINES } else { usize::MAX },
            );
        }
    }
}

pub fn print_outcome(operation: &Operation) {
    print_steps(&operation.steps);
    if operation.steps.iter().any(|step| step.undoable && step.outcome == Outcome::Done) {
        say(format_args!("{DIM}`git wrapup undo {}` brings it back.{DIM:#}", operation.id));
    }
}
