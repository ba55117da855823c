//! `git wrapup apply` and `discard`.

use std::{collections::HashSet, process::ExitCode};

use coda::{Error, Result};
use git_wrapup::{
    execute::{Chosen, Intent, Plan, SurveyTarget},
    journal::{Outcome, Step},
    model::{Id, Unchecked},
};
use serde_json::{Value, json};

use super::{
    candidates,
    here::{self, suggested},
    output::{self, say},
    report::{MAX_LINES, summary_with_warning},
    scope::Scope,
    steps,
};

/// Carry out proposals
///
/// Each item is checked again first, and skipped if it has changed.
#[derive(clap::Args)]
pub struct Apply {
    /// The items, as the survey names them
    #[arg(value_name = "ID", required_unless_present = "debris")]
    #[arg(add = candidates::ids(|item| item.action.is_some()))]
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
    #[arg(value_name = "ID", required = true, add = candidates::ids(|item| item.discard.is_some()))]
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
    /// Do nothing unless this is still the "plan" that --dry-run --json printed
    #[arg(long, value_name = "DIGEST")]
    plan: Option<String>,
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
    let (repo, acts_at_once) = (here::repo(), how.yes && !how.dry_run);
    let target = how
        .scope
        .run(|options| SurveyTarget::find(&repo, ids, how.scope.all, acts_at_once, options))?;
    let mut plan = Plan::new(&target, ids, intent)?;
    if debris {
        plan.sweep(&target, how.scope.all);
    }
    if how.plan.as_ref().is_some_and(|confirmed| *confirmed != plan.digest()) {
        return Err(Error::new("nothing was done, as the plan has changed since it was shown")
            .hint("look at it again"));
    }
    let stops = how.dry_run || plan.chosen.is_empty();
    if !how.json {
        print(&plan, !how.yes || how.dry_run);
    } else if stops || !how.yes {
        output::json(&json(&plan, &target));
    }
    warn(&plan, how);
    if stops {
        print_left(&plan, how);
        return Ok(output::status(plan.is_whole()));
    }
    if how.json && !how.yes {
        return Err(Error::new("nothing was done").hint("add --yes to confirm"));
    }
    if !output::confirm(how.yes, "Go ahead?", !plan.chosen.iter().any(Chosen::needs_a_look))? {
        return Ok(ExitCode::FAILURE);
    }

    let done = how.scope.run(|options| target.carry_out(&plan.chosen, options))?;
    let taken: Vec<Step> = done.iter().flat_map(|done| done.steps.clone()).collect();
    if how.json {
        let steps: Vec<Value> = taken.iter().chain(&plan.declined).map(steps::json).collect();
        let own = done.iter().find(|done| done.elsewhere.is_none()).and_then(|own| own.operation);
        let commands =
            |verb| Vec::from_iter(done.iter().filter_map(|it| it.command(verb).map(suggested)));
        let (undo, free) = (commands("undo"), commands("free"));
        let kept: u64 = done.iter().map(|done| done.kept_bytes).sum();
        let uncommitted: Vec<_> =
            done.iter().flat_map(|done| &done.uncommitted).map(|it| it.to_string_lossy()).collect();
        let all = json!({
            "operation": own, "steps": steps, "undo": undo, "kept_bytes": kept, "free": free,
            "uncommitted": uncommitted,
        });
        output::json(&all);
        done.iter().for_each(|done| steps::print_locks(&done.locks));
    } else {
        steps::print(&taken);
        done.iter().for_each(steps::print_aftermath);
    }
    print_left(&plan, how);
    let all_done = taken.iter().all(|step| step.outcome == Outcome::Done);
    Ok(output::status(all_done && plan.is_whole()))
}

/// What has to be said beforehand, also to a reader of JSON.
fn warn(plan: &Plan, how: &How) {
    for Unchecked { what, why, .. } in &plan.failed_fetches {
        output::aside(output::one_line(format_args!("error: {what}: {why}")));
    }
    for one in plan.chosen.iter().filter(|one| how.json && how.yes && !one.proposal.undoable) {
        output::warn(format_args!("{}: {}", one.id, summary_with_warning(&one.proposal)));
    }
}

fn json(plan: &Plan, target: &SurveyTarget) -> Value {
    let swept: HashSet<&Id> = target.survey().swept.iter().collect();
    let planned = |one: &Chosen| {
        let cautions = plan.cautions.iter().filter(|(about, _)| *about == one.id);
        let mut step = steps::planned(one);
        step["cautions"] = cautions.map(|(_, caution)| caution.as_str()).collect();
        step["swept"] = swept.contains(&one.id).into();
        step
    };
    let steps = plan.chosen.iter().map(planned).chain(plan.declined.iter().map(steps::json));
    json!({"operation": null, "plan": plan.digest(), "steps": steps.collect::<Vec<_>>()})
}

fn print(plan: &Plan, in_full: bool) {
    steps::print(&plan.declined);
    steps::print_rows(&plan.cautions, usize::MAX);
    // What is written anywhere, or cannot come back, is shown first, even with --yes.
    if in_full || plan.chosen.iter().any(Chosen::needs_a_look) {
        steps::print_plan(&plan.chosen);
    }
    if plan.chosen.is_empty() && plan.is_whole() {
        say("Nothing to clean up.");
    }
}

fn print_left(plan: &Plan, how: &How) {
    if !how.json && !plan.left.is_empty() {
        say(output::dim("Left, until named in `git wrapup apply ID`:"));
        let row = |one: &Chosen| (one.id.clone(), summary_with_warning(&one.proposal));
        steps::print_rows(&plan.left.iter().map(row).collect::<Vec<_>>(), MAX_LINES);
    }
}
