//! `git wrapup completions`, and what the shell is offered for ids, records and operations.

use std::{ffi::OsString, process::ExitCode};

use clap::CommandFactory;
use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use coda::{git::Repo, text};
use git_wrapup::{
    item::Item,
    journal,
    survey::{Options, Survey},
};

use super::output;

/// Print the script that completes `git wrapup <Tab>`, ids and records too
///
/// In bash or zsh, add `source <(git wrapup completions SHELL)` to your start-up file. In fish, add
/// `git wrapup completions fish | source`.
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

#[derive(Clone, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// What those scripts call: prints what could stand for the last word, and a description
#[derive(clap::Args)]
pub struct Complete {
    words: Vec<OsString>,
}

pub fn script(args: Completions) -> ExitCode {
    output::say(match args.shell {
        Shell::Bash => include_str!("git-wrapup.bash"),
        Shell::Zsh => include_str!("git-wrapup.zsh"),
        Shell::Fish => include_str!("git-wrapup.fish"),
    });
    ExitCode::SUCCESS
}

pub fn complete(args: Complete) -> ExitCode {
    let last = args.words.len();
    let words = std::iter::once("git-wrapup".into()).chain(args.words).collect();
    let here = std::env::current_dir().ok();
    let offers =
        clap_complete::engine::complete(&mut super::Cli::command(), words, last, here.as_deref());
    for offer in offers.unwrap_or_default() {
        let help = offer.get_help().map(ToString::to_string).unwrap_or_default();
        output::say(format_args!(
            "{}\t{}",
            offer.get_value().display(),
            help.lines().next().unwrap_or_default()
        ));
    }
    ExitCode::SUCCESS
}

/// What `offer` finds in the repository here. Outside one, nothing.
pub fn candidates(
    offer: impl Fn(&Repo) -> Option<Vec<(String, String)>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let offered =
            Repo::discover(".".as_ref()).ok().and_then(|repo| offer(&repo)).unwrap_or_default();
        let candidate = |(value, help): (String, String)| {
            CompletionCandidate::new(text::line(&value).into_owned())
                .help(Some(text::line(&help).into_owned().into()))
        };
        offered.into_iter().map(candidate).collect()
    })
}

fn ids(wanted: fn(&Item) -> bool) -> ArgValueCandidates {
    candidates(move |repo| {
        let survey = Survey::take(repo, &Options { offline: true, ..Options::default() }).ok()?;
        Some(survey.items.into_iter().filter(wanted).map(|item| (item.id, item.reason)).collect())
    })
}

pub fn items() -> ArgValueCandidates {
    ids(|_| true)
}

pub fn proposed() -> ArgValueCandidates {
    ids(|item| item.action.is_some())
}

pub fn discardable() -> ArgValueCandidates {
    ids(|item| item.discard.is_some())
}

pub fn operations() -> ArgValueCandidates {
    candidates(|repo| {
        Some(
            journal::holding(repo)
                .into_iter()
                .rev()
                .map(|id| (id.to_string(), String::new()))
                .collect(),
        )
    })
}
