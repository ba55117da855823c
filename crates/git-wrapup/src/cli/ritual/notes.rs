//! Offers to take what no source can see: decisions that were only spoken, and findings for other work.

use coda::git::Repo;
use git_wrapup::session::entry::NoteKind;

use super::{next_action, prompt, stop::Asked, written};
use crate::cli::{layout::wrapped, output};

/// Whether any was taken, and so is now an item with a proposal of its own.
pub fn offer(repo: &Repo) -> Asked<bool> {
    let question = "Was anything decided or found that is not written down?";
    let rows =
        ["", question, "Enter goes on · d decision · f finding · Esc stops"].map(String::from);
    let mut taken = false;
    // It is worded as a question, so a plain no goes on too.
    while let Some(letter @ ('d' | 'f')) = prompt::key(&rows, "dfn")? {
        let (kind, question) = match letter {
            'd' => (NoteKind::Decision, "What was decided?"),
            _ => (NoteKind::Finding, "What did you find that belongs to other work?"),
        };
        let Some(words) = next_action::own_words(question)? else { continue };
        let added = written::noting(|list| {
            git_wrapup::notes::add(repo, kind, &words, None).inspect(|id| list.push(id.to_string()))
        });
        if let Some(id) = added {
            output::say(wrapped("Noted as ", &id.to_string()));
            taken = true;
        }
    }
    Ok(taken)
}
