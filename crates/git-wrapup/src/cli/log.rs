//! `git wrapup log`.

use std::cmp::Reverse;

use coda::{Result, git::Repo, text};
use git_wrapup::journal::{self, Operation, Outcome, Step};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    candidates, disk, here,
    output::{self, BOLD, dim, say},
    rows::words::shown_id,
    scope::Repositories,
    steps,
};

/// List the clean-ups, newest first, and what each keeps on disk
#[derive(clap::Args)]
pub struct Args {
    /// Show every step of this one
    #[arg(value_name = "OP", conflicts_with_all = ["all", "under"], add = candidates::operations())]
    operation: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    repositories: Repositories,
}

struct Logged<'a> {
    repo: &'a Repo,
    /// The repository's name, if the log covers several.
    name: Option<String>,
    operation: Operation,
    state: &'static str,
    kept_bytes: u64,
}

pub fn run(args: Args) -> Result<()> {
    let covered = args.repositories.open()?;
    let mut all = Vec::new();
    for one @ (repo, _) in &covered {
        let (undoable, read) = (journal::undoable(repo), |id| journal::read(repo, id));
        let newest_first = journal::ids(repo).into_iter().rev();
        let operations = match args.operation {
            Some(id) => vec![read(id)?],
            None => {
                newest_first.filter_map(|id| read(id).inspect_err(output::error).ok()).collect()
            }
        };
        all.extend(operations.into_iter().map(|operation| {
            let is_kept = undoable.contains(&operation.id);
            let kept_bytes = if is_kept { journal::size(repo, operation.id) } else { 0 };
            Logged {
                repo,
                name: args.repositories.name(one),
                state: state_of(&operation, is_kept),
                kept_bytes,
                operation,
            }
        }));
    }
    if covered.len() > 1 {
        all.sort_by_key(|it| Reverse(it.operation.time));
    }
    if args.json {
        output::json(&json!({"operations": all.iter().map(Logged::json).collect_vec()}));
        return Ok(());
    }
    if all.is_empty() {
        say("Nothing has been cleaned up here yet.");
    }
    let column =
        all.iter().flat_map(|it| &it.name).map(|it| console::measure_text_width(it) + 2).max();
    for logged in &all {
        let name = logged.name.as_deref().unwrap_or_default();
        say(console::pad_str(name, column.unwrap_or(0), console::Alignment::Left, None)
            + &*logged.line());
        if args.operation.is_some() {
            steps::print_rows(
                &logged.operation.steps.iter().map(outcome).collect_vec(),
                usize::MAX,
            );
        }
    }
    if let kept @ 1.. = all.iter().map(|it| it.kept_bytes).sum() {
        let number = args.operation.map(|id| format!(" {id}")).unwrap_or_default();
        let free = here::command(format!("free{number}{}", args.repositories.flags()));
        say(dim(disk::kept_for_undo(kept, format_args!("`{free}`"))));
    }
    Ok(())
}

impl Logged<'_> {
    fn json(&self) -> Value {
        let Self { operation, state, kept_bytes, .. } = self;
        let mut value = json!({
            "id": operation.id, "time": operation.time, "state": state, "undoes": operation.undoes,
            "kept_bytes": kept_bytes, "freed_bytes": operation.freed_bytes(),
            "steps": operation.steps.iter().map(steps::json).collect_vec(),
        });
        if self.name.is_some() {
            value["repo"] = self.repo.root().to_string_lossy().into();
        }
        value
    }

    fn line(&self) -> String {
        let Self { operation, state, kept_bytes, .. } = self;
        let failed = |step: &Step| matches!(step.outcome, Outcome::Skipped(_) | Outcome::Failed(_));
        let acted = operation.steps.iter().filter(|step| !failed(step));
        let items = text::some_of(&acted.map(|step| shown_id(&step.item)).collect_vec(), 3);
        let state = operation.undoes.map_or(state.to_string(), |id| format!("undo of {id}"));
        let sizes = [("freed", operation.freed_bytes()), ("keeps", *kept_bytes)];
        let sizes = sizes.into_iter().filter(|(_, bytes)| *bytes > 0);
        let sizes: String =
            sizes.map(|(verb, bytes)| format!("{verb} {}  ", disk::size(bytes))).collect();
        format!(
            "{BOLD}{:>3}{BOLD:#}  {}  {state:<10}  {sizes}{items}",
            operation.id,
            when(operation)
        )
    }
}

fn outcome(step: &Step) -> (git_wrapup::model::Id, String) {
    let outcome = match &step.outcome {
        Outcome::Pending => "pending".into(),
        Outcome::Done => "done".into(),
        Outcome::Undone => "undone".into(),
        Outcome::Skipped(why) => format!("skipped {why}"),
        Outcome::Failed(why) => format!("failed {why}"),
    };
    (step.item.clone(), format!("{}: {outcome}", step.summary))
}

pub fn when(operation: &Operation) -> String {
    let time = jiff::Timestamp::from_second(operation.time).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn state_of(operation: &Operation, is_kept: bool) -> &'static str {
    let any = |outcome: Outcome| {
        operation.steps.iter().any(|step| step.undoable && step.outcome == outcome)
    };
    match (operation.undoes, is_kept) {
        (Some(_), _) => "undo",
        (_, true) if !operation.finished => "unfinished",
        (_, true) => "undoable",
        _ if any(Outcome::Done) => "freed",
        _ if any(Outcome::Undone) => "undone",
        _ => "final",
    }
}
