//! Has `git-wrapup` put a thread's work in place. That program keeps the journal that undo reads.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use coda::{Context, Error, Result, git::Repo, store::Entry};
use itertools::Itertools;
use serde::Deserialize;

use super::call::Call;

#[derive(Deserialize)]
struct Answer {
    steps: Vec<Step>,
    worktree: Option<PathBuf>,
    undo: Option<String>,
}

#[derive(Deserialize)]
struct Step {
    id: String,
    summary: String,
}

/// What restoring would do.
#[derive(PartialEq)]
pub struct Plan {
    pub steps: String,
    pub worktree: Option<PathBuf>,
}

/// `None` if there is nothing to do.
pub fn plan(call: &Call, repo: &Repo, entry: &Entry, puts_aside: bool) -> Result<Option<Plan>> {
    let Answer { steps, worktree, .. } = run(call, repo, entry, puts_aside, None)?;
    let steps = steps.iter().map(|Step { id, summary }| format!("{id}: {summary}")).join(". ");
    Ok((!steps.is_empty()).then_some(Plan { steps, worktree }))
}

/// Leaves the record open, and returns the folder to go to.
pub fn carry_out(
    call: &Call,
    repo: &Repo,
    entry: &Entry,
    puts_aside: bool,
) -> Result<Option<PathBuf>> {
    let Answer { worktree, undo, .. } = run(call, repo, entry, puts_aside, Some("--yes"))?;
    undo.inspect(|undo| call.say(&format!("Restored. `{undo}` takes it back.")));
    Ok(worktree)
}

fn run(
    call: &Call,
    repo: &Repo,
    entry: &Entry,
    puts_aside: bool,
    yes: Option<&str>,
) -> Result<Answer> {
    let program = call.workspace.wrapup.as_deref().unwrap_or(Path::new("git-wrapup"));
    let mut command = Command::new(program);
    command.args(["resume", "--restore", "--keep-open", "--json"]).args(yes);
    command.args(puts_aside.then_some("--put-aside")).args(["--", &entry.name]);
    let output = command.current_dir(repo.root()).stdin(Stdio::null()).output();
    let output = output.context(format_args!("cannot run {}", program.display()))?;
    // Without `--yes` it prints the plan, and fails.
    serde_json::from_slice(&output.stdout).map_err(|_| {
        Error::new(String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: "))
    })
}
