//! `git wrapup completions`.

use std::ffi::OsString;

use crate::cli::output;

#[derive(Clone, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn script(shell: Shell) {
    output::say(match shell {
        Shell::Bash => include_str!("git-wrapup.bash"),
        Shell::Zsh => include_str!("git-wrapup.zsh"),
        Shell::Fish => include_str!("git-wrapup.fish"),
    });
}

pub fn complete(words: Vec<OsString>, mut program: clap::Command) {
    let last = words.len();
    let words = std::iter::once("git-wrapup".into()).chain(words).collect();
    let here = std::env::current_dir().ok();
    let offers = clap_complete::engine::complete(&mut program, words, last, here.as_deref());
    for offer in offers.unwrap_or_default() {
        let help = offer.get_help().map(ToString::to_string).unwrap_or_default();
        let help = help.lines().next().unwrap_or_default();
        output::say(format_args!("{}\t{help}", offer.get_value().display()));
    }
}
