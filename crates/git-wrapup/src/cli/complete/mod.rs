//! `git wrapup completions`.

use std::{ffi::OsString, process::ExitCode};

use crate::cli::output;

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

pub fn complete(args: Complete, mut program: clap::Command) -> ExitCode {
    let last = args.words.len();
    let words = std::iter::once("git-wrapup".into()).chain(args.words).collect();
    let here = std::env::current_dir().ok();
    let offers = clap_complete::engine::complete(&mut program, words, last, here.as_deref());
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
