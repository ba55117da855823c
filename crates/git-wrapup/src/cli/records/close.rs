//! `git wrapup close`.

use coda::{Error, Result, secret, store::Reflection};
use git_wrapup::closing;

use crate::cli::{
    here, output,
    scope::Scope,
    summary::{print_next, print_summary, saved_in},
};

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

pub fn run(args: Args) -> Result<()> {
    let typed = [&args.reflection[..], &args.landed].concat().join("\n");
    if let Some(question) = secret::question(&typed).filter(|_| !args.allow_secret) {
        let hint = "nothing was written; to keep it, add --allow-secret";
        return Err(Error::new(question).hint(hint));
    }
    let (repo, store) = here::records()?;
    // The survey before it has fetched.
    let survey = Scope::OFFLINE.run(|options| git_wrapup::survey::take(&repo, options))?;
    let reflection = Reflection {
        landed: [closing::landed(&repo, &survey.items), args.landed].concat(),
        parked: closing::parked(&repo, &store.list()?),
        closed: Vec::new(),
        words: args.reflection.into_iter().filter(|words| !words.trim().is_empty()).collect(),
    };
    print_summary(&reflection);
    if !reflection.is_empty() {
        output::say(saved_in(&repo, &store.reflect(&reflection)?));
    }
    closing::end_session(&repo)?;
    print_next(&closing::next_now(&repo, &survey.items)?, None);
    Ok(())
}
