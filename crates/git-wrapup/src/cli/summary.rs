//! Prints the closure summary, and the lines that open the next session.

use coda::{
    git::Repo,
    store::{Reflection, Saved},
    text,
};
use git_wrapup::{agents, model::Next};

use super::output::{self, BOLD, one_line};
use crate::cli::layout::wrapped;

/// The terminal names this many things that landed; the saved summary names them all.
const NAMED: usize = 6;

pub fn print_summary(reflection: &Reflection) {
    let landed = (!reflection.landed.is_empty()).then(|| text::some_of(&reflection.landed, NAMED));
    if landed.is_none() && reflection.parked.is_empty() && reflection.closed.is_empty() {
        output::say("Nothing landed, and nothing was parked.");
    }
    let Reflection { parked, closed, .. } = reflection;
    for (label, names) in
        [("Landed  ", landed.as_slice()), ("Parked  ", parked), ("Closed  ", closed)]
    {
        names.iter().for_each(|name| output::say(wrapped(label, name)));
    }
}

pub fn saved_in(repo: &Repo, saved: &Saved) -> String {
    let path = saved.path.strip_prefix(repo.root()).unwrap_or(&saved.path).to_string_lossy();
    let rest = "\nIt is kept with the records, and is yours to add to a branch.";
    format!("Saved {}{}", text::line(&path), if saved.awaits_branch { rest } else { "" })
}

/// A script gets the two lines bare. On a terminal they are labelled, and the agent's is only for
/// somebody who has one. `first` is a command that has to come before the one that opens the next session.
pub fn print_next(label: &str, next: &Next, first: Option<String>) {
    let first = first.map(|command| command + " && ").unwrap_or_default();
    let (command, prompt) =
        (one_line(format_args!("{first}{}", next.command)), one_line(&next.prompt));
    if output::width().is_none() {
        return output::say(format_args!("{command}\n{prompt}"));
    }
    let for_agent = agents::is_any_here().then_some(("In an agent:", prompt));
    let column = for_agent.as_ref().map_or(0, |(label, _)| label.len());
    for (label, line) in [(label, command)].into_iter().chain(for_agent) {
        output::say(format_args!("{label:column$} {BOLD}{line}{BOLD:#}"));
    }
}
