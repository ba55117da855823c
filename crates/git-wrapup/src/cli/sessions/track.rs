//! `git wrapup track`.

use coda::{Result, text};
use git_wrapup::session::track::{self, What};

use crate::cli::{output, repo};

#[derive(clap::Args)]
pub struct Args {
    kind: Kind,
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    value: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A scratch file or folder
    Path,
    /// A process, by its pid
    Process,
    /// A container, by its name or id
    Container,
    /// An image, by its tag or id
    Image,
    /// A file that hands work over to another session
    Handoff,
    /// A pull request, issue, comment or release that this session created
    Url,
    /// Another repository that this session worked in, for --all
    Repo,
}

pub fn run(args: Args) -> Result<()> {
    let what = match args.kind {
        Kind::Path => What::Path,
        Kind::Process => What::Process,
        Kind::Container => What::Container,
        Kind::Image => What::Image,
        Kind::Handoff => What::Handoff,
        Kind::Url => What::Url,
        Kind::Repo => What::Repo,
    };
    let id = track::claim(repo().ok().as_ref(), what, &args.value)?;
    output::say(format_args!("Tracking {}", text::line(&id)));
    Ok(())
}
