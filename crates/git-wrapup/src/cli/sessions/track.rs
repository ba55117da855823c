//! `git wrapup track`.

use coda::{Result, text};
use git_wrapup::track::{self, What};

use crate::cli::{here, output};

#[derive(clap::Args)]
pub struct Args {
    kind: What,
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    value: String,
}

pub fn run(args: Args) -> Result<()> {
    let id = track::claim(here::repo().ok().as_ref(), args.kind, &args.value)?;
    output::say(format_args!("Tracking {}", text::line(&id)));
    Ok(())
}
