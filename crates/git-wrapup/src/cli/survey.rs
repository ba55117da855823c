//! `git wrapup survey` and `explain`.

use std::process::ExitCode;

use coda::{Result, git::Repo, secret, text};
use git_wrapup::survey::{Options, Survey};

use super::{
    Scope,
    output::{self, BOLD, DIM, say},
    report,
    sessions::across::{self, Ground},
};

/// Report what landed, what is in flight and what is debris
///
/// It fetches first, and changes no local branch, index, file or setting.
#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Fold no list and cut no line
    #[arg(long)]
    full: bool,
    /// Print the JSON Schema of --json instead
    #[arg(long, exclusive = true)]
    schema: bool,
}

/// Show the evidence for one item, with git commands that check it
#[derive(clap::Args)]
pub struct Explain {
    /// As the survey gives it, such as branch:fix/retry
    #[arg(add = super::complete::items())]
    id: String,
    #[command(flatten)]
    scope: Scope,
}

impl From<Scope> for Args {
    fn from(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }
}

/// Runs `work` with the options for `scope`, showing its progress.
pub fn with_options<T>(scope: Scope, work: impl FnOnce(&Options) -> T) -> T {
    output::with_progress(|progress| {
        work(&Options { offline: scope.offline, mine: scope.mine, progress, shared: None })
    })
}

pub fn take(repo: &Repo, scope: Scope) -> Result<Survey> {
    with_options(scope, |options| Survey::take(repo, options))
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.schema {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        output::json(&settings.into_generator().into_root_schema_for::<Survey>());
        return Ok(ExitCode::SUCCESS);
    }
    let mut survey = match args.scope.all {
        true => across::take(super::repo().ok().as_ref(), args.scope)?.merged(),
        false => take(&super::repo()?, args.scope)?,
    };
    survey.next.command = super::suggested(&survey.next.command);
    if args.json {
        output::json(&survey);
    } else {
        report::print(&survey, args.scope, args.full);
    }
    Ok(ExitCode::SUCCESS)
}

pub fn explain(args: Explain) -> Result<ExitCode> {
    let here = super::repo();
    let ground = Ground::find(&here, std::slice::from_ref(&args.id), args.scope, false)?;
    let item = ground.survey().find(&args.id)?;
    say(format_args!(
        "{BOLD}{}{BOLD:#} is {} ({})",
        text::line(&item.id),
        item.state,
        item.evidence
    ));
    say(format_args!("{}\n", text::line(&item.reason)));
    item.repo.iter().for_each(|repo| say(format_args!("In {}:", text::line(repo))));
    for proof in &item.proof {
        say(text::line(&secret::hide(&proof.says)));
        proof
            .command
            .iter()
            .for_each(|command| say(format_args!("  {DIM}{}{DIM:#}", text::line(command))));
    }
    let id = text::shell_word(&item.id);
    match (&item.action, &item.discard) {
        (Some(proposal), _) => {
            let finality = if proposal.undoable { "can be undone" } else { "cannot be undone" };
            say(format_args!("\nProposed: {} ({finality}).", text::line(&proposal.summary)));
            proposal.preview.iter().for_each(|preview| say(text::lines(preview)));
            say(format_args!("  git wrapup apply {id}"));
        }
        (None, Some(_)) => say(format_args!(
            "\nNothing is proposed. To drop it on purpose:\n  git wrapup discard {id}"
        )),
        (None, None) => say("\nNothing is proposed."),
    }
    Ok(ExitCode::SUCCESS)
}
