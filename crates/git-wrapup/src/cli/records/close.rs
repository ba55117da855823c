//! `git wrapup close`.

use coda::{
    Error, Result, secret,
    store::{Reflection, Store},
};
use git_wrapup::{across::All, closing, next};

use crate::cli::{
    here, output,
    scope::Scope,
    summary::{print_next, print_summary, saved_in},
};

#[derive(clap::Args, Default)]
pub struct Args {
    /// What the person chose to write, in their own words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reflection: Vec<String>,
    /// Something that landed and that git cannot see
    #[arg(long, value_name = "TEXT")]
    landed: Vec<String>,
    /// Commit the reflection even though it holds something that looks like a token or a key
    #[arg(long)]
    allow_secret: bool,
}

pub fn run(args: Args) -> Result<()> {
    let typed = [&args.reflection[..], &args.landed].concat().join("\n");
    if let Some(question) = secret::question(&typed).filter(|_| !args.allow_secret) {
        let hint = "nothing was written; to keep it, add --allow-secret";
        return Err(Error::new(question).hint(hint));
    }
    let (repo, _) = here::records()?;
    // The survey before it has fetched.
    let all = Scope::offline().run(|options| All::of_session(&repo, options))?;
    close(all, args)
}

/// Saves a summary in each repository that has news. What was typed goes with the first.
pub fn close(mut all: All, args: Args) -> Result<()> {
    let words = args.reflection.into_iter().filter(|words| !words.trim().is_empty()).collect();
    let mut typed = Reflection { landed: args.landed, words, ..Reflection::default() };
    let (mut whole, mut saved) = (Reflection::default(), Vec::new());
    let mut has_repeats = false;
    for part in &all.parts {
        let (repo, store, typed) =
            (&part.repo, Store::open(&part.repo)?, std::mem::take(&mut typed));
        let landed = [closing::landed(repo, &part.survey), typed.landed].concat();
        let mut news =
            Reflection { landed, parked: closing::parked(repo, &store.list()?), ..typed };
        let before = news.clone();
        closing::keep_news(repo, &mut news);
        has_repeats |= news != before;
        whole.landed.extend(news.landed.iter().map(|name| part.mentioning(name)));
        whole.parked.extend(news.parked.iter().map(|name| part.mentioning(name)));
        if !news.is_empty() {
            saved.push(store.reflect(&news)?);
            closing::note_saved(repo, &news);
        }
    }
    match has_repeats && whole.is_empty() {
        true => output::say("Nothing has landed or been parked since the last summary."),
        false => print_summary(&whole),
    }
    saved.iter().for_each(|saved| output::say(saved_in(&all.parts[0].repo, saved)));
    for part in &mut all.parts {
        closing::end_session(&part.repo)?;
        part.survey.next = next::after_closing(&part.repo, &part.survey.items)?;
    }
    let mut next = all.next();
    next.command = here::suggested(next.command);
    print_next("Next time:", &next, None);
    Ok(())
}
