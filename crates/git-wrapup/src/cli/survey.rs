//! `git wrapup survey` and `explain`.

use coda::{Result, secret, text};
use git_wrapup::{across::All, execute::SurveyTarget, model::Survey};

use super::{
    candidates,
    here::{self, suggested},
    output::{self, BOLD, dim, one_line, say},
    report,
    scope::Scope,
};

/// Report what landed, what is in flight and what is debris
///
/// It fetches first, and changes no local branch, index, file or setting.
#[derive(clap::Args)]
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
    #[arg(add = candidates::ids(|_| true))]
    id: String,
    #[command(flatten)]
    scope: Scope,
}

pub fn run(args: Args) -> Result<()> {
    if !args.schema {
        return print(args.scope, args.json, args.full);
    }
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    output::json(&settings.into_generator().into_root_schema_for::<Survey>());
    Ok(())
}

pub fn print(scope: Scope, json: bool, full: bool) -> Result<()> {
    let repo = here::repo();
    let mut survey = scope.run(|options| match scope.all {
        true => Ok(All::take(repo.ok().as_ref(), options)?.merged()),
        false => git_wrapup::survey::take(&repo?, options),
    })?;
    survey.next.command = suggested(survey.next.command);
    match json {
        true => output::json(&survey),
        false => report::print(&survey, scope, full),
    }
    Ok(())
}

pub fn explain(Explain { id, scope }: Explain) -> Result<()> {
    let (repo, ids) = (here::repo(), std::slice::from_ref(&id));
    let target = scope.run(|options| SurveyTarget::find(&repo, ids, scope.all, false, options))?;
    let item = target.survey().find(&id)?;
    let id = one_line(&item.id);
    say(format_args!("{BOLD}{id}{BOLD:#} is {} ({})", item.state, item.evidence));
    say(format_args!("{}\n", text::line(&item.reason)));
    item.repo.iter().for_each(|repo| say(format_args!("In {}:", text::line(repo))));
    for proof in &item.proof {
        say(text::line(&secret::hide(&proof.says)));
        proof.command.iter().for_each(|command| say(format_args!("  {}", dim(command))));
    }
    for hold in &item.holds {
        let (by, why) = (one_line(&hold.by), text::line(&hold.why));
        say(format_args!("\n{BOLD}Hold ({by}):{BOLD:#} {why}."));
        say(format_args!("  To release it, {}.", text::line(&hold.release)));
    }
    let id = text::shell_word(&id);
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
    Ok(())
}
