//! `git wrapup survey` and `explain`.

use coda::Result;
use git_wrapup::{brief, execute::SurveyTarget, model::Survey, pieces, sizes};

use super::{
    candidates, evidence,
    here::{self, suggested},
    output::{self, say},
    records::close,
    report,
    scope::Scope,
};

/// The room that `--brief` leaves for its last lines.
const CLOSING_BYTES: usize = 1_000;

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
    /// For an agent, in 8,000 bytes at most: this session's and the last day's items, and counts of the rest
    #[arg(long, conflicts_with = "full")]
    brief: bool,
    /// With --brief: if this session left nothing to ask about, go on to `close`
    #[arg(long, requires = "brief", conflicts_with_all = ["json", "mine", "since"])]
    close_if_done: bool,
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
    if args.brief {
        return print_brief(&args);
    }
    if !args.schema {
        return print(&args.scope, args.json, args.full);
    }
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    output::json(&settings.into_generator().into_root_schema_for::<Survey>());
    Ok(())
}

pub fn print(scope: &Scope, json: bool, full: bool) -> Result<()> {
    let mut all = scope.survey()?;
    let mut survey =
        if scope.repositories.are_many() { all.merged() } else { all.parts.remove(0).survey };
    survey.next.command = suggested(survey.next.command);
    if json {
        let sizes = sizes::fill(&mut survey.items);
        if !survey.repositories.is_empty() {
            survey.repositories = pieces::totals(&survey, &pieces::of(&survey), &sizes);
        }
        output::json(&survey);
    } else {
        report::print(&survey, scope, full);
    }
    Ok(())
}

fn print_brief(&Args { ref scope, json, close_if_done, .. }: &Args) -> Result<()> {
    let all = scope.survey()?;
    let mut survey =
        if scope.repositories.are_many() { all.merged() } else { all.parts[0].survey.clone() };
    survey.next.command = suggested(survey.next.command);
    if json {
        // A line break follows.
        let text =
            brief::fit(&survey, brief::MAX_BYTES - 1, |it| serde_json::json!(it).to_string());
        output::plain(text);
        return Ok(());
    }
    let (room, render) =
        (brief::MAX_BYTES - CLOSING_BYTES, |it: &brief::Brief| super::brief::render(it, scope));
    if close_if_done && !all.parts.is_empty() && !brief::has_questions(&survey) {
        say(brief::fit_own(&survey, room, render));
        say("This session left nothing to ask about, and is closed.");
        return close::close(all, close::Args::default());
    }
    say(brief::fit(&survey, room, render));
    say("The session is still open.");
    Ok(())
}

pub fn explain(Explain { id, scope }: Explain) -> Result<()> {
    let (repo, ids) = (here::repo(), std::slice::from_ref(&id));
    let everywhere = scope.repositories.are_many();
    let target = scope.run(|options| SurveyTarget::find(&repo, ids, everywhere, false, options))?;
    say(evidence::lines(target.survey().find(&id)?, true).join("\n"));
    Ok(())
}
