//! `git wrapup setup`.

use std::{env, path::Path, process::ExitCode};

use coda::{Context, Error, Result};
use git_wrapup::{
    agents,
    setup::{self, Change, Direction, Target},
};

use crate::cli::{
    output::{self, dim, one_line, say},
    screen::prompt,
};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("{}, or the folder in which any other agent keeps skills", targets(", ")))]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    target: String,
    /// Take out what this installed
    #[arg(long)]
    remove: bool,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
}

/// The words that `setup` knows, with `last` before the last one.
fn targets(last: &str) -> String {
    format!("{}, ask-matt{last}man", agents::ALL.map(|agent| agent.program).join(", "))
}

pub fn run(args: Args, program: fn() -> clap::Command) -> Result<ExitCode> {
    let agent = agents::ALL.into_iter().find(|agent| agent.program == args.target);
    let target = match args.target.as_str() {
        _ if let Some(agent) = agent => Target::Agent(agent),
        "ask-matt" => Target::AskMatt,
        "man" => Target::Man(crate::cli::manual::pages(program())),
        path if path.contains('/') || Path::new(path).is_dir() => Target::Folder(path.into()),
        other => {
            let error = Error::new(format!("{other} is not a supported agent or a folder"));
            let hint = format!("give {}, or a new folder as ./{other}", targets(" or "));
            output::error(&error.hint(hint));
            return Ok(ExitCode::from(2));
        }
    };
    let direction = if args.remove { Direction::Remove } else { Direction::Install };
    let here = env::current_dir().context("cannot find the current folder")?;
    let plan = setup::plan(&target, direction, &here)?;
    plan.changes.iter().for_each(|change| show(change, direction));
    for path in &plan.kept {
        say(format_args!("keep   {} (it is not as it was installed)", one_line(path.display())));
    }
    if plan.changes.is_empty() {
        say(if args.remove { "There is nothing to remove." } else { "It is already set up." });
    }
    if plan.changes.is_empty() || args.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    if output::is_interactive() && !prompt::confirm(args.yes, "Go ahead?", true)? {
        return Ok(ExitCode::FAILURE);
    }
    plan.carry_out()?;
    say(if args.remove { "Removed.".into() } else { format!("Set up. {}", next_step(&target)) });
    let path = env::var_os("PATH").unwrap_or_default();
    let file = format!("git-wrapup{}", env::consts::EXE_SUFFIX);
    if !args.remove && !env::split_paths(&path).any(|folder| folder.join(&file).is_file()) {
        output::warn("git-wrapup is not on PATH, which is where an agent will look for it");
    }
    Ok(ExitCode::SUCCESS)
}

fn show(change: &Change, direction: Direction) {
    let verb = match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "remove",
        _ => "change",
    };
    say(format_args!("{verb} {}", one_line(change.path.display())));
    let sign = if direction == Direction::Install { '+' } else { '-' };
    for entry in &change.entries {
        say(dim(format_args!("  {sign} {entry}")));
    }
}

fn next_step(target: &Target) -> &'static str {
    match target {
        Target::Agent(agent) => agent.after_setup,
        Target::AskMatt => "An update of ask-matt replaces the file, so run this again after one.",
        Target::Man(_) => "If `git wrapup --help` finds no page, add that `man` folder to MANPATH.",
        Target::Folder(_) => "With no hooks, have the agent run `git wrapup start` when it begins.",
    }
}
