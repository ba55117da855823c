//! `git wrapup note`.

use coda::{Result, text};
use git_wrapup::{notes, session::entry::NoteKind};

use crate::cli::{here, output};

#[derive(clap::Args)]
pub struct Args {
    kind: NoteKind,
    /// A sentence or two that will make sense to somebody who was not there
    #[arg(required_unless_present = "none")]
    text: Option<String>,
    /// A file or ADR folder, from the top of the repository, or a ticket such as '#12'
    #[arg(long, value_name = "WHERE")]
    home: Option<String>,
    /// The title of its record or issue; by default its first sentence
    #[arg(long)]
    title: Option<String>,
    /// There is none of this kind, so the survey need not call it "not checked"
    #[arg(long, conflicts_with_all = ["text", "home", "title"])]
    none: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (repo, kind) = (here::repo()?, args.kind);
    let Some(words) = args.text else {
        notes::mark_asked(&repo, kind)?;
        output::say(format_args!("Noted that there is no {}.", kind.item()));
        return Ok(());
    };
    let id = output::one_line(notes::add(
        &repo,
        kind,
        &words,
        args.home.as_deref(),
        args.title.as_deref(),
    )?);
    if coda::secret::question(&words).is_some() {
        let dismissal = format!("`git wrapup discard {}` dismisses it", text::shell_word(&id));
        output::warn(format!(
            "the note holds something that looks like a token or key; {dismissal}"
        ));
    }
    output::say(format_args!("Noted {id}"));
    Ok(())
}
