//! Makes a draft, and commits or discards it.

use std::path::Path;

use coda::{
    Error, Result,
    record::{Outline, Record},
    store::{self, Outcome, Saving, Secrets, Store},
    thread,
};
use lsp_types::MessageType;
use serde_json::{Value, json};

use super::{
    call::Call,
    names::{ALLOW_SECRET, COMMIT_SECRET},
};
use crate::{document::Document, text::Text};

/// `coda.park [FILE [LINE]]`
pub fn park(call: &Call) -> Result<Value> {
    let file = call.file(0).0;
    let line = call.argument(1).map(|line| {
        line.parse().ok().filter(|line| *line > 0).ok_or_else(|| {
            Error::new(format!("{line} is not a line")).hint("give a number, counted from 1")
        })
    });
    let line = line.transpose()?;
    let repo = call.workspace.repo_at(file.as_deref())?;
    let mut record = thread::here(&repo)?.record(&repo);
    if let Some(file) = file.filter(|file| !file.is_dir()) {
        thread::note_place(&mut record, &repo, &file, line);
    }
    show_draft(call, &Store::open(&repo)?.draft(&record)?)
}

/// `coda.commit FILE [allow-secret]`
pub fn commit(call: &Call) -> Result<Value> {
    let (path, document) = call.file(0);
    let store = Store::open(&call.workspace.repo_at(path.as_deref())?)?;
    let is_allowed = call.argument(1).is_some_and(|word| word == ALLOW_SECRET);
    let secrets = if is_allowed { Secrets::Allow } else { Secrets::Ask };
    let outcome = match (path.filter(|path| store.holds(path)), document) {
        (Some(path), _) => {
            // What the person sees is what is committed.
            if let Some(unsaved) = document.filter(|document| document.overrides_its_file()) {
                store.save_draft(&path, unsaved.source())?;
            }
            store.commit(&path, secrets, Saving::ALL)?
        }
        (None, Some(document)) if document.has_front_matter_of_record() => {
            store.park(&Record::import(document.source()), secrets, Saving::ALL, None)?
        }
        _ => return Err(no_draft(call)),
    };
    Ok(match outcome {
        Outcome::Committed { name, path, work, .. } => {
            call.say(&format!("Parked {name}"));
            if !work.not_saved.is_empty() {
                let message = format!("Not saved: {}", work.not_saved.join("; "));
                call.editor.say(MessageType::Warning, &coda::text::line(&message));
            }
            json!({"record": name, "path": path.to_string_lossy(), "question": null})
        }
        Outcome::Held { path, question } => {
            let message =
                format!("{question} Take it out, or choose the code action “{COMMIT_SECRET}”.");
            call.editor.say(MessageType::Warning, &message);
            json!({"record": null, "path": path.to_string_lossy(), "question": question})
        }
    })
}

/// `coda.discard FILE`
pub fn discard(call: &Call) -> Result<Value> {
    let path = call.file(0).0.ok_or_else(|| no_draft(call))?;
    Store::open(&call.workspace.repo_at(Some(&path))?)?.discard_draft(&path)?;
    call.say("Discarded the draft.");
    Ok(json!({"path": path.to_string_lossy()}))
}

/// `coda.supersede RECORD [FILE]`. Edits made to the record's own buffer move to the new draft.
pub fn supersede(call: &Call) -> Result<Value> {
    let (store, entry, _) = call.record()?;
    let committed = store.text(&entry)?;
    let document = call.file(0).1;
    let edited =
        document.filter(|document| Record::import(document.source()) != Record::import(&committed));
    let draft = store.draft(&entry.correction(edited.map_or(&committed, Document::source)))?;
    if let Some(document) = edited {
        call.editor.apply(document.changed_by(document.restoring(&committed)));
    }
    show_draft(call, &draft)
}

/// Opens a draft on the line where its next action goes.
fn show_draft(call: &Call, path: &Path) -> Result<Value> {
    let text = Text::new(store::read(path)?, call.editor.encoding);
    let label = Outline::of(text.as_str()).next_action().map(|section| section.label.start);
    call.editor.show(path, label.map(|label| text.position(label).line + 3));
    Ok(json!({"path": path.to_string_lossy()}))
}

fn no_draft(call: &Call) -> Error {
    let argument = call.argument(0).unwrap_or_default();
    let name = argument.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("this");
    Error::new(format!("{name} is not a draft")).hint("park a thread to get one")
}
