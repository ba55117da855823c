//! `git wrapup sessions`.

use std::path::Path;

use coda::{Result, text};
use git_wrapup::{
    leftovers::{self, Listed},
    model::Options,
};
use jiff::Timestamp;

use crate::cli::{
    here,
    output::{self, BOLD, dim, one_line, say},
    rows::words::{agent_name, date, shown_id},
    scope::Repositories,
    when,
};

/// A session's line names this many of its items.
const NAMED: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    repositories: Repositories,
    /// Only sessions that were active since then: yesterday, 3d, or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Also the sessions that were wrapped up
    #[arg(long)]
    wrapped_up: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let everywhere = args.repositories.are_many();
    let repo = if everywhere { here::repo().ok() } else { Some(here::repo()?) };
    let mut listed = output::with_progress(|progress| {
        leftovers::list(
            repo.as_ref(),
            everywhere,
            &Options { since: args.since, progress, ..args.repositories.options() },
        )
    });
    listed.sessions.retain(|session| args.wrapped_up || !session.wrapped_up);
    if args.json {
        output::json(&listed);
        return Ok(());
    }
    listed.sessions.iter().for_each(print);
    say(match (listed.sessions.is_empty(), everywhere) {
        (true, true) => "No agent's session has left anything without a wrap-up.".into(),
        (true, false) => "No agent's session has left anything here without a wrap-up.".into(),
        (false, _) => dim("Resume one to wrap it up there, or run `git wrapup` in its repository."),
    });
    for unchecked in &listed.unchecked {
        say(format_args!(
            "{BOLD}Not checked:{BOLD:#} {}",
            one_line(format_args!("{}: {}", unchecked.what, unchecked.why))
        ));
    }
    Ok(())
}

fn print(session: &Listed) {
    let title = one_line(session.title.as_deref().unwrap_or("(no title)"));
    let state = match session.ended {
        None => "may still be running".into(),
        Some(_) if session.wrapped_up => "wrapped up".into(),
        Some(ended) => format!("ended {}", text::ago(Timestamp::now().as_second() - ended)),
    };
    let about = format!(
        "{}, {}, {state}",
        agent_name(&session.agent),
        session.started.map(date).unwrap_or_default()
    );
    say(format_args!("{BOLD}{title}{BOLD:#}  {}", dim(about)));
    say(format_args!(
        "  {}",
        text::some_of(&Vec::from_iter(session.items.iter().map(shown_id)), NAMED)
    ));
    say(format_args!(
        "  {}\n",
        one_line(here::run_in(session.folder.as_deref().map(Path::new), &session.resume))
    ));
}
