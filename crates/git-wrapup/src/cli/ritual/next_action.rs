//! Asks for a next action, and once more if it names nowhere to start. It refuses none and grades none.

use std::process::Command;

use coda::{Context, Error, Result, anchor, git::Repo, record::Record, secret, store::Store, text};

use super::stop::Asked;
use crate::cli::{
    layout::wrapped,
    output,
    screen::{line::Line, prompt},
};

/// Asks for whatever `record` still lacks. `false`: two empty answers, so it is not to be parked.
pub fn complete(repo: &Repo, record: &mut Record) -> Asked<bool> {
    let mut first = record.next_action.trim().to_owned();
    if first.is_empty() {
        let last = last_time(repo, record);
        last.iter().for_each(|last| output::say(wrapped("Last time: ", last)));
        let recall = if last.is_some() { "Up recalls that · " } else { "" };
        let line = Line::open("What is the next action?", "")?.recalling(last);
        first = answer(repo, record, line, recall)?;
    }
    record.next_action.clone_from(&first);
    if anchor::has_anchor(&first) {
        return Ok(true);
    }
    let enter = if first.is_empty() { "leaves it unparked" } else { "keeps what you wrote" };
    let line = Line::open(&wrapped("", anchor::QUESTION), "")?;
    let second = answer(repo, record, line, &format!("Enter {enter} · "))?;
    let words = |text: &str| text.trim_end_matches(['.', '!']).to_lowercase();
    record.confirmed = !first.is_empty() && (second.is_empty() || words(&second) == words(&first));
    if !second.is_empty() {
        // "Where would you start?" may be answered with a file alone, and what is to be done there
        // was in the first answer.
        if !words(&second).contains(&words(&first)) {
            record.context.push_str(&format!("\n\nFirst answer: {first}"));
        }
        record.next_action = second;
    }
    Ok(!record.next_action.is_empty())
}

/// The next action with which this thread was parked before it was resumed.
fn last_time(repo: &Repo, record: &Record) -> Option<String> {
    let records = Store::open(repo).and_then(|store| store.list()).ok()?;
    let words = &records.last_closed(&record.about)?.record.next_action;
    Some(text::line(words).into_owned()).filter(|words| !words.is_empty())
}

/// Words that may be left unwritten. Any that are shaped like a secret get the question, and can be typed again.
pub fn own_words(question: &str) -> Asked<Option<String>> {
    let words = Line::open(question, "")?.ask("Enter alone writes nothing · Esc stops")?;
    match secret::question(&words) {
        Some(question) if !keeps_secret(&question)? => own_words(""),
        _ => Ok(Some(words).filter(|words| !words.is_empty())),
    }
}

/// Enter alone says no, since a commit cannot be taken back.
pub fn keeps_secret(question: &str) -> Asked<bool> {
    let help = "Enter does not commit it · y commits it · Esc stops";
    Ok(prompt::key(&[output::one_line(question), help.into()], "yn")? == Some('y'))
}

fn answer(repo: &Repo, record: &mut Record, line: Line, keys: &str) -> Asked<String> {
    let mut edit_context = || match edited(repo, &record.context) {
        Ok(context) if context.is_empty() => {}
        Ok(context) => record.context = context,
        Err(error) => output::error(&error),
    };
    Ok(line
        .ask_with(&format!("{keys}Tab edits the context · Esc stops"), Some(&mut edit_context))?)
}

fn edited(repo: &Repo, context: &str) -> Result<String> {
    let editor =
        repo.git().args(["var", "GIT_EDITOR"]).text().map_err(|error| error.hint(SET_EDITOR))?;
    let folder = tempfile::tempdir().context("cannot make a file to edit")?;
    let file = folder.path().join("context.md");
    std::fs::write(&file, format!("{context}\n")).map_err(|cause| Error::write(&file, cause))?;
    // As git does: the setting is a shell command, and the file is its argument.
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{editor} \"$@\""), &editor]).arg(&file);
    let ended = super::written::while_editing(|| shell.status());
    if !ended.context("cannot start the editor")?.success() {
        let failed = format!("{editor} failed, so the context stays as it was");
        return Err(Error::new(failed).hint(SET_EDITOR));
    }
    Ok(coda::store::read(&file)?.trim().to_owned())
}

const SET_EDITOR: &str = "choose an editor with `git config --global core.editor NAME`";
