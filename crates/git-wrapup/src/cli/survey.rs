//! `git wrapup survey` and `explain`.

use std::process::ExitCode;

use coda::{Result, secret, text};
use git_wrapup::{across::All, execute::SurveyTarget, model::Survey};

use super::{
    candidates, here,
    here::suggested,
    output,
    output::{BOLD, DIM, say},
    report,
    scope::Scope,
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
    #[arg(add = candidates::items())]
    id: String,
    #[command(flatten)]
    scope: Scope,
}

impl From<Scope> for Args {
    fn from(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.schema {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        output::json(&settings.into_generator().into_root_schema_for::<Survey>());
        return Ok(ExitCode::SUCCESS);
    }
    let repo = here::repo();
    let mut survey = args.scope.run(|options| match args.scope.all {
        true => Ok(All::take(repo.ok().as_ref(), options)?.merged()),
        false => git_wrapup::survey::take(&repo?, options),
    })?;
    survey.next.command = suggested(survey.next.command);
    if args.json {
        output::json(&survey);
    } else {
        report::print(&survey, args.scope, args.full);
    }
    Ok(ExitCode::SUCCESS)
}

pub fn explain(args: Explain) -> Result<ExitCode> {
    let (repo, ids) = (here::repo(), std::slice::from_ref(&args.id));
    let target =
        args.scope.run(|options| SurveyTarget::find(&repo, ids, args.scope.all, false, options))?;
    let item = target.survey().find(&args.id)?;
    say(format_args!(
        "{BOLD}{}{BOLD:#} is {} ({})",
        text::line(&item.id.to_string()),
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
    for hold in &item.holds {
        say(format_args!(
            "\n{BOLD}Held by {}:{BOLD:#} {}.",
            text::line(&hold.by.to_string()),
            text::line(&hold.why)
        ));
        say(format_args!("  To release it, {}.", text::line(&hold.release)));
    }
    let id = text::shell_word(&item.id.to_string());
    match (&item.action, &item.discard) {
        (Some(proposal), _) => {
            let finality = if proposal.undoable { "can be undone" } else { "cannot be undone" };
            say(format_args!("\nProposed: {} ({finality}).", text::line(&proposal.summary)));
            proposal.preview.iter().for_each(|preview| say(text::lines(preview)));
            let needs = proposal.needs.iter().map(|need| text::shell_word(&need.to_string()) + " ");
            say(format_args!("  git wrapup apply {}{id}", needs.collect::<String>()));
        }
        (None, Some(_)) => say(format_args!(
            "\nNothing is proposed. To drop it on purpose:\n  git wrapup discard {id}"
        )),
        (None, None) => say("\nNothing is proposed."),
    }
    Ok(ExitCode::SUCCESS)
}
