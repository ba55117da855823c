//! `git wrapup apply` and `discard`.

use std::{collections::HashSet, process::ExitCode};

use coda::{Error, Result, text};
use git_wrapup::{
    executor::{self, Chosen, Intent},
    item::State,
    journal::{Outcome, Step},
    survey::Unchecked,
};
use serde_json::{Value, json};

use super::{
    Scope,
    output::{self, DIM, say},
    report::{MOST_LINES, summary_with_warning},
    sessions::across::{Done, Ground},
    steps,
};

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

/// Drop local work that has not landed, or dismiss a note or a proposal, undoably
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
    let plan = Plan::new(&ground, ids, debris, intent, how.scope)?;
    let stops = how.dry_run || plan.chosen.is_empty();
    if !how.json {
        plan.print(!how.yes || how.dry_run);
    } else if stops || !how.yes {
        output::json(&plan.json());
    }
    plan.warn(how);
    if stops {
        plan.print_left(how);
        return Ok(output::status(plan.is_whole()));
    }
    if how.json && !how.yes {
        return Err(Error::new("nothing was done").hint("add --yes to confirm"));
    }
    if !output::confirm(how.yes, "Go ahead?", !plan.chosen.iter().any(Chosen::needs_a_look))? {
        return Ok(ExitCode::FAILURE);
    }

    let done = ground.carry_out(&plan.chosen, how.scope)?;
    let taken: Vec<Step> = done.iter().flat_map(|done| done.steps.clone()).collect();
    if how.json {
        let steps: Vec<Value> = taken.iter().chain(&plan.declined).map(steps::json).collect();
        let own = done.iter().find(|done| done.elsewhere.is_none()).and_then(|own| own.operation);
        let undo: Vec<String> = done.iter().filter_map(Done::undo_command).collect();
        let free: Vec<String> = done.iter().filter_map(Done::free_command).collect();
        let kept: u64 = done.iter().map(|done| done.kept_bytes).sum();
        output::json(
            &json!({"operation": own, "steps": steps, "undo": undo, "kept_bytes": kept, "free": free}),
        );
        done.iter().for_each(|done| steps::print_locks(&done.locks));
    } else {
        steps::print(&taken);
        done.iter().for_each(steps::print_aftermath);
    }
    plan.print_left(how);
    let all_done = taken.iter().all(|step| step.outcome == Outcome::Done);
    Ok(output::status(all_done && plan.is_whole()))
}

struct Plan {
    chosen: Vec<Chosen>,
    /// Named items that have no proposal.
    declined: Vec<Step>,
    /// Ids, with what the person should know before each goes.
    cautions: Vec<(String, String)>,
    /// Ids of the debris that `--debris` does not take, with what is proposed for each.
    left: Vec<(String, String)>,
    /// The fetches whose failure keeps `--debris` from taking anything in their repositories.
    failed_fetches: Vec<Unchecked>,
}

impl Plan {
    fn new(
        ground: &Ground,
        ids: &[String],
        debris: bool,
        intent: Intent,
        scope: Scope,
    ) -> Result<Self> {
        let (mut chosen, declined) = executor::choose(ground.survey(), ids, intent)?;
        let cautions = chosen
            .iter()
            .flat_map(|one| {
                ground.cautions(one).into_iter().map(|caution| (one.id.clone(), caution))
            })
            .collect();
        let (mut left, mut failed_fetches) = (Vec::new(), Vec::new());
        if let Some(survey) = ground.for_sweep(scope).filter(|_| debris) {
            failed_fetches.clone_from(&survey.failed_fetches);
            let mut taken: HashSet<String> = chosen.iter().map(|one| one.id.clone()).collect();
            chosen.extend(
                executor::swept(survey).into_iter().filter(|one| taken.insert(one.id.clone())),
            );
            let finished = ground.survey().items.iter().filter(|item| {
                matches!(item.state, State::Debris | State::Landed) && !taken.contains(&item.id)
            });
            left.extend(finished.filter_map(|item| {
                Some((item.id.clone(), summary_with_warning(item.action.as_ref()?)))
            }));
        }
        Ok(Self { chosen, declined, cautions, left, failed_fetches })
    }

    /// Whether it holds all that was asked for.
    fn is_whole(&self) -> bool {
        self.declined.is_empty() && self.failed_fetches.is_empty()
    }

    /// What has to be said beforehand, also to a reader of JSON.
    fn warn(&self, how: &How) {
        for Unchecked { what, why, .. } in &self.failed_fetches {
            output::aside(text::line(&format!("error: {what}: {why}")));
        }
        for one in self.chosen.iter().filter(|one| how.json && how.yes && !one.proposal.undoable) {
            output::aside(text::line(&format!(
                "warning: {}: {}",
                one.id,
                summary_with_warning(&one.proposal)
            )));
        }
    }

    fn json(&self) -> Value {
        let planned = |Chosen { id, proposal, .. }: &Chosen| {
            let cautions = self.cautions.iter().filter(|(about, _)| about == id);
            json!({
                "id": id, "summary": proposal.summary, "undoable": proposal.undoable,
                "preview": proposal.preview,
                "cautions": cautions.map(|(_, caution)| caution).collect::<Vec<_>>(),
                "outcome": "planned",
            })
        };
        let steps = self.chosen.iter().map(planned).chain(self.declined.iter().map(steps::json));
        json!({"operation": null, "steps": steps.collect::<Vec<_>>()})
    }

    fn print(&self, in_full: bool) {
        steps::print(&self.declined);
        steps::print_rows(&self.cautions, usize::MAX);
        // What is written anywhere, or cannot come back, is shown first, even with --yes.
        if in_full || self.chosen.iter().any(Chosen::needs_a_look) {
            steps::print_plan(&self.chosen);
        }
        if self.chosen.is_empty() && self.is_whole() {
            say("Nothing to clean up.");
        }
    }

    fn print_left(&self, how: &How) {
        if !how.json && !self.left.is_empty() {
            say(format_args!("{DIM}Left, until named in `git wrapup apply ID`:{DIM:#}"));
            steps::print_rows(&self.left, MOST_LINES);
        }
    }
}
