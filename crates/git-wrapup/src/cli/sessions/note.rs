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
    /// There is none of this kind, so the survey need not call it "not checked"
    #[arg(long, conflicts_with_all = ["text", "home"])]
    none: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (repo, kind) = (here::repo()?, args.kind);
    output::say(match args.text {
        Some(words) => {
            let id =
                text::line(&notes::add(&repo, kind, &words, args.home.as_deref())?.to_string())
                    .to_string();
            if coda::secret::question(&words).is_some() {
                output::aside(format!(
                    "warning: the note holds something shaped like a token or key; `git wrapup discard {}` dismisses it",
                    text::shell_word(&id)
                ));
            }
            format!("Noted {id}")
        }
        None => notes::asked(&repo, kind)
            .map(|()| format!("Noted that there is no {}.", kind.item()))?,
    });
    Ok(())
}
