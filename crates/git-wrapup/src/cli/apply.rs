//! `git wrapup apply` and `discard`.

use std::process::ExitCode;

use coda::{Result, text};
use git_wrapup::{
    executor::{self, Chosen, Intent},
    item::State,
    journal::{Outcome, Step},
    survey::Survey,
};
use serde_json::{Value, json};

use super::{
    Scope,
    output::{self, BOLD, DIM, say},
    report,
    sessions::across::{Done, Ground},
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
    run(&args.ids, args.debris, Intent::Apply, &args.how)
}

pub fn discard(args: Discard) -> Result<ExitCode> {
    run(&args.ids, false, Intent::Discard, &args.how)
}

fn run(ids: &[String], debris: bool, intent: Intent, how: &How) -> Result<ExitCode> {
    let here = super::repo();
    let ground = Ground::find(&here, ids, how.scope, how.yes && !how.dry_run)?;
    let survey = ground.survey();
    let (mut chosen, declined) = executor::choose(survey, ids, intent)?;
    let cautions: Vec<(String, String)> = chosen
        .iter()
        .flat_map(|one| ground.cautions(one).into_iter().map(|caution| (one.id.clone(), caution)))
        .collect();
    if debris {
        let named: Vec<String> = chosen.iter().map(|one| one.id.clone()).collect();
        chosen.extend(ground.swept(how.scope).into_iter().filter(|one| !named.contains(&one.id)));
    }
    let left = if debris && !how.json { left_over(survey, &chosen) } else { Vec::new() };

    let planned = || {
        let plan = |one: &Chosen| {
            let own: Vec<_> = cautions
                .iter()
                .filter(|(id, _)| *id == one.id)
                .map(|(_, caution)| caution)
                .collect();
            json!({
                "id": one.id, "summary": one.proposal.summary, "undoable": one.proposal.undoable,
                "preview": one.proposal.preview, "cautions": own, "outcome": "planned",
            })
        };
        json!({"operation": null, "steps": chosen.iter().map(plan).chain(declined.iter().map(step_json)).collect::<Vec<_>>()})
    };
    if !how.json {
        print_steps(&declined);
        print_rows(&cautions, usize::MAX);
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

    let done = ground.carry_out(&chosen, how.scope)?;
    let steps: Vec<Step> = done.iter().flat_map(|done| done.steps.clone()).collect();
    let undo: Vec<String> = done.iter().filter_map(Done::undo_command).collect();
    if how.json {
        let steps: Vec<Value> = steps.iter().chain(&declined).map(step_json).collect();
        let own = done.iter().find(|done| done.elsewhere.is_none());
        output::json(
            &json!({"operation": own.and_then(|own| own.operation), "steps": steps, "undo": undo}),
        );
    } else {
        print_steps(&steps);
        undo.iter().for_each(|command| print_undo(command));
        print_left(&left);
    }
    Ok(output::status(
        steps.iter().all(|step| step.outcome == Outcome::Done) && declined.is_empty(),
    ))
}

pub fn print_undo(command: &str) {
    say(format_args!("{DIM}`{command}` brings it back.{DIM:#}"));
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
