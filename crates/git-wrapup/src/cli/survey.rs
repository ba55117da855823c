//! `git wrapup survey` and `explain`.

use coda::{Result, secret, text};
use git_wrapup::{across::All, agents, brief, execute::SurveyTarget, model::Survey};

use super::{
    candidates,
    here::{self, suggested},
    output::{self, BOLD, dim, one_line, say},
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

fn print_brief(&Args { scope, json, close_if_done, .. }: &Args) -> Result<()> {
    let repo = here::repo();
    let all = scope.run(|options| match scope.all {
        true => All::take(repo.ok().as_ref(), options),
        false => All::only(repo?, options),
    })?;
    let mut survey = if scope.all { all.merged() } else { all.parts[0].survey.clone() };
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
    let target = scope.run(|options| SurveyTarget::find(&repo, ids, scope.all, false, options))?;
    let item = target.survey().find(&id)?;
    let id = one_line(&item.id);
    say(format_args!("{BOLD}{id}{BOLD:#} is {} ({})", item.state, item.evidence));
    say(format_args!("{}\n", text::line(&item.reason)));
    if let Some((session, maker)) = item.session.as_ref().zip(report::made_by(item)) {
        say(one_line(format_args!("Session: {maker} ({}).", session.evidence)));
        let resume = agents::named(&session.agent).map(|agent| agent.resume_command(&session.id));
        resume.iter().for_each(|command| say(format_args!("  {}", dim(command))));
    }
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
