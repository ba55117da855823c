//! Offers to take what no source can see: decisions that were only spoken, and findings for other work.

use coda::git::Repo;
use git_wrapup::session::note::{self, Kind};

use super::{Asked, layout::wrapped, next_action, prompt, written};
use crate::cli::output;

/// Whether any was taken, and so is now an item with a proposal of its own.
pub fn offer(repo: &Repo) -> Asked<bool> {
    let rows = [
        String::new(),
        "Was anything decided or found that is not written down?".to_owned(),
        "Enter goes on · d decision · f finding · Esc stops".to_owned(),
    ];
    let mut taken = false;
    // It is worded as a question, so a plain no goes on too.
    while let Some(letter @ ('d' | 'f')) = prompt::key(&rows, "dfn")? {
        let (kind, question) = match letter {
            'd' => (Kind::Decision, "What was decided?"),
            _ => (Kind::Finding, "What did you find that belongs to other work?"),
        };
        let Some(words) = next_action::own_words(question)? else { continue };
        let added = written::noting(|list| {
            note::add(repo, kind, &words, None).inspect(|id| list.push(id.clone()))
        });
        if let Some(id) = added {
            output::say(wrapped("Noted as ", &id));
            taken = true;
        }
    }
    Ok(taken)
}
