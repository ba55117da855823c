//! `git wrapup apply` and `discard`.

use std::{
    collections::{HashMap, HashSet},
    process::ExitCode,
};

use coda::{Error, Result};
use git_wrapup::{
    execute::{Chosen, Intent, Plan, SurveyTarget},
    journal::{Outcome, Step},
    model::{Id, Item, Options, Unchecked},
    sizes::Sizes,
    stale::{self, Selection},
};
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    board::{self, Answer, Layout},
    candidates, disk,
    here::{self, suggested},
    output::{self, dim, say},
    results,
    rows::words::{self, summary_with_warning},
    scope::Scope,
    screen::prompt,
    steps, when,
};

/// A longer list of what stays is folded to this many lines.
const MAX_LINES: usize = 10;

/// Clean up the items you name, or all finished work with --debris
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

/// Delete unmerged work, or dismiss a suggestion; undo brings it back
///
/// With no ID and no age, on a terminal, it lists the unlanded work oldest first, to tick what goes.
/// A glob or an age takes only branches, worktrees and stashes that nothing holds.
#[derive(clap::Args)]
pub struct Discard {
    /// The items, as the survey names them; or a glob in quotes, such as 'spike/*'
    #[arg(value_name = "ID", add = candidates::ids(|item| item.discard.is_some()))]
    ids: Vec<String>,
    /// Work that was last touched longer ago than this: 90d, 6mo, or a date
    #[arg(long, value_name = "AGE", value_parser = when::parse_age)]
    older_than: Option<Timestamp>,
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

pub fn apply(Apply { ids, debris, how }: Apply) -> Result<ExitCode> {
    let repo = here::repo();
    let target = how.find(&repo, &ids, !debris)?;
    let mut plan = Plan::new(&target, &ids, Intent::Apply)?;
    if debris {
        plan.sweep(&target, how.scope.repositories.are_many());
    }
    run(target, &plan, &how)
}

pub fn discard(Discard { ids, older_than, how }: Discard) -> Result<ExitCode> {
    if ids.is_empty() && older_than.is_none() {
        return review(&how);
    }
    let (globs, ids): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| stale::is_glob(id));
    if let Some(id) = ids.first().filter(|_| older_than.is_some()) {
        return Err(Error::new(format!("--older-than needs a glob, and {id} is not one"))
            .hint("leave out one of the two, or put the glob in quotes"));
    }
    let repo = here::repo();
    let target = how.find(&repo, &ids, globs.is_empty())?;
    // A path may have a glob's characters in its name.
    let (named, globs): (Vec<_>, Vec<_>) =
        globs.into_iter().partition(|it| target.survey().find(it).is_ok());
    let mut plan = Plan::new(&target, &[ids, named].concat(), Intent::Discard)?;
    if !globs.is_empty()
        || older_than.is_some() && plan.chosen.is_empty() && plan.declined.is_empty()
    {
        plan.drop_stale(
            &target,
            how.scope.repositories.are_many(),
            &Selection::new(&globs, older_than)?,
        );
    }
    run(target, &plan, &how)
}

/// Lists the unlanded work, and drops what the person ticks.
fn review(how: &How) -> Result<ExitCode> {
    if !output::is_interactive() || how.yes || how.json || how.dry_run {
        return Err(Error::new("nothing is named to discard").hint(
            "give an id, a glob or --older-than; or run it with no arguments on a terminal, to pick from a list",
        ));
    }
    let repo = here::repo();
    let target = how.find(&repo, &[], false)?;
    if !git_wrapup::pieces::of(target.survey()).iter().any(stale::is_unlanded) {
        say("There is no unlanded branch, worktree or stash.");
        return Ok(ExitCode::SUCCESS);
    }
    super::layout::heading("Unlanded work, oldest first. Undo brings back what you drop.");
    match board::ask(target.survey(), Layout::Review, &mut board::Changed::new()) {
        Ok(Answer::Go(chosen)) if !chosen.is_empty() => {
            carry_out(target, &Plan { chosen, ..Plan::default() }, how)
        }
        answer => {
            say("Nothing was done.");
            Ok(output::status(answer.is_ok()))
        }
    }
}

impl How {
    /// `takes_no_others` says that the plan will have no items but those of `ids`.
    fn find<'a>(
        &self,
        repo: &'a Result<coda::git::Repo>,
        ids: &[String],
        takes_no_others: bool,
    ) -> Result<SurveyTarget<'a>> {
        let (everywhere, acts_at_once) =
            (self.scope.repositories.are_many(), self.yes && !self.dry_run);
        let only = if takes_no_others { ids } else { &[] };
        self.scope.run(|options| {
            SurveyTarget::find(repo, ids, everywhere, acts_at_once, &Options { only, ..*options })
        })
    }
}

fn run(target: SurveyTarget, plan: &Plan, how: &How) -> Result<ExitCode> {
    if how.plan.as_ref().is_some_and(|confirmed| *confirmed != plan.digest()) {
        return Err(Error::new("nothing was done, as the plan has changed since it was shown")
            .hint("look at it again"));
    }
    let stops = how.dry_run || plan.chosen.is_empty();
    if !how.json {
        print(plan, &target, !how.yes || how.dry_run);
    } else if stops || !how.yes {
        output::json(&json(plan, &target));
    }
    warn(plan, how);
    if stops {
        print_left(plan, how);
        return Ok(output::status(plan.is_whole()));
    }
    if how.json && !how.yes {
        return Err(Error::new("nothing was done").hint("add --yes to confirm"));
    }
    if !prompt::confirm(how.yes, "Go ahead?", !plan.chosen.iter().any(Chosen::needs_a_look))? {
        return Ok(ExitCode::FAILURE);
    }
    carry_out(target, plan, how)
}

fn carry_out(target: SurveyTarget, plan: &Plan, how: &How) -> Result<ExitCode> {
    let done = how.scope.run(|options| target.carry_out(&plan.chosen, options))?;
    let taken: Vec<Step> = done.iter().flat_map(|done| done.steps.clone()).collect();
    if how.json {
        let steps: Vec<Value> = taken.iter().chain(&plan.declined).map(steps::json).collect();
        let own = done.iter().find(|done| done.elsewhere.is_none()).and_then(|own| own.operation);
        let commands =
            |verb| Vec::from_iter(done.iter().filter_map(|it| it.command(verb).map(suggested)));
        let (undo, free) = (commands("undo"), commands("free"));
        let kept: u64 = done.iter().map(|done| done.kept_bytes).sum();
        let freed: u64 = done.iter().map(|done| done.freed_bytes).sum();
        let uncommitted: Vec<_> =
            done.iter().flat_map(|done| &done.uncommitted).map(|it| it.to_string_lossy()).collect();
        let all = json!({
            "operation": own, "steps": steps, "undo": undo, "kept_bytes": kept, "free": free,
            "freed_bytes": freed, "uncommitted": uncommitted,
        });
        output::json(&all);
        done.iter().for_each(|done| results::print_locks(&done.locks));
    } else {
        results::print(&done, &how.scope);
    }
    print_left(plan, how);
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

fn print(plan: &Plan, target: &SurveyTarget, in_full: bool) {
    results::print_steps(&plan.declined, results::deed);
    steps::print_rows(&plan.cautions, usize::MAX);
    // What is written anywhere, or cannot come back, is shown first, even with --yes.
    if in_full || plan.chosen.iter().any(Chosen::needs_a_look) {
        let ids: HashSet<&Id> = plan.chosen.iter().map(|one| &one.id).collect();
        let all = &target.survey().items;
        let items: HashMap<&Id, &Item> =
            all.iter().map(|it| (&it.id, it)).filter(|(id, _)| ids.contains(id)).collect();
        let mut sizes = Sizes::start(all, |item| ids.contains(&item.id));
        output::with_progress(|progress| {
            progress("measuring");
            sizes.wait(None)
        });
        steps::print_plan(&plan.chosen, |one| facts(items[&one.id], one.intent, &sizes));
        disk::forecast(sizes.of_removing(items.into_values()))
            .into_iter()
            .for_each(|it| say(dim(it)));
    }
    if plan.chosen.is_empty() && plan.is_whole() {
        say("Nothing to clean up.");
    }
}

/// Its size, and for unlanded work also what would be dropped.
fn facts(item: &Item, intent: Intent, sizes: &Sizes) -> String {
    let headline = &item.headline;
    let work = [
        headline.risk.map(|it| it.to_string()),
        item.touched.map(words::age),
        Some(words::printable(&headline.subject)),
    ];
    let work = work.into_iter().filter(|_| intent == Intent::Discard);
    [sizes.of(item).map(disk::size)]
        .into_iter()
        .chain(work)
        .flatten()
        .filter(|it| !it.is_empty())
        .join(" · ")
}

fn print_left(plan: &Plan, how: &How) {
    let row = |one: &Chosen| (one.id.clone(), summary_with_warning(&one.proposal));
    let apply = here::command(format!("apply ID{}", how.scope.repositories.flags()));
    let unselected = format!("Not selected. To remove one, run `{apply}`:");
    let lists = [
        (unselected.as_str(), &plan.left.iter().map(row).collect_vec()),
        ("Kept, because something still needs it:", &plan.held),
    ];
    for (heading, rows) in lists.into_iter().filter(|(_, rows)| !how.json && !rows.is_empty()) {
        say(dim(heading));
        steps::print_rows(rows, MAX_LINES);
    }
}
