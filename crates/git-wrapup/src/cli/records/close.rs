//! `git wrapup close`, and the parts of it that the ritual shares.

use std::process::ExitCode;

use coda::{
    Error, Result,
    git::Repo,
    secret,
    store::{Reflection, Saved},
    text,
};
use git_wrapup::{
    records::{self, boundary},
    session,
    survey::Next,
};

use crate::cli::{
    Scope,
    output::{self, BOLD},
    ritual::layout::wrapped,
    survey,
};

/// The terminal names this many things that landed; the saved summary names them all.
const NAMED: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// What the person chose to write, in their own words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reflection: Vec<String>,
    /// Something that landed and that git cannot see
    #[arg(long, value_name = "TEXT")]
    landed: Vec<String>,
    /// Commit the reflection even though it holds something shaped like a token or a key
    #[arg(long)]
    allow_secret: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let typed = [&args.reflection[..], &args.landed].concat().join("\n");
    if let Some(question) = secret::question(&typed).filter(|_| !args.allow_secret) {
        return Err(
            Error::new(question).hint("nothing was written; to keep it, add --allow-secret")
        );
    }
    let (repo, store) = super::open()?;
    // The survey before it has fetched.
    let survey = survey::take(&repo, Scope { offline: true, ..Scope::default() })?;
    let reflection = Reflection {
        landed: [records::landed(&repo, &survey.items), args.landed].concat(),
        parked: records::parked(&repo, &store.list()?),
        closed: Vec::new(),
        words: args.reflection.into_iter().filter(|words| !words.trim().is_empty()).collect(),
    };
    print_summary(&reflection);
    if !reflection.is_empty() {
        output::say(saved_in(&repo, &store.reflect(&reflection)?));
    }
    end_session(&repo)?;
    print_next(&records::next_now(&repo, &survey.items)?);
    Ok(ExitCode::SUCCESS)
}

pub fn print_summary(reflection: &Reflection) {
    let landed = (!reflection.landed.is_empty()).then(|| text::some_of(&reflection.landed, NAMED));
    let rows = landed.iter().map(|names| ("Landed", names));
    let rows = rows.chain(reflection.parked.iter().map(|name| ("Parked", name)));
    let rows: Vec<_> = rows.chain(reflection.closed.iter().map(|name| ("Closed", name))).collect();
    if rows.is_empty() {
        output::say("Nothing landed, and nothing was parked.");
    }
    for (label, names) in rows {
        output::say(wrapped(&format!("{label}  "), names));
    }
}

pub fn saved_in(repo: &Repo, saved: &Saved) -> String {
    let path = saved.path.strip_prefix(repo.root()).unwrap_or(&saved.path).to_string_lossy();
    let rest = if saved.awaits_branch {
        "\nIt is kept with the records, and is yours to add to a branch."
    } else {
        ""
    };
    format!("Saved {}{rest}", text::line(&path))
}

pub fn end_session(repo: &Repo) -> Result<()> {
    boundary::consume(repo)?;
    session::close(repo)
}

pub fn print_next(next: &Next) {
    output::say(format_args!("{}\n{BOLD}{}{BOLD:#}", next.command, next.prompt));
}
