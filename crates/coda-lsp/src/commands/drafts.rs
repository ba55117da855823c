//! Makes a draft, and commits or discards it.

use std::path::{Path, PathBuf};

use coda::{
    Error, Result,
    record::{Outline, Record},
    store::{self, Outcome, Saving, Secrets, Store},
    thread,
};
use lsp_types::{MessageType, Uri};
use serde_json::{Value, json};

use super::{
    call::Call,
    names::{ALLOW_SECRET, COMMIT_SECRET},
};
use crate::{
    document::Document,
    page::{Freshness, Page},
    text::Text,
    workspace::Workspace,
};

/// `coda.park [FILE [LINE]]`
pub fn park(call: &Call) -> Result<Value> {
    let (file, document) = call.file(0);
    let line = call.argument(1).map(|line| {
        line.parse::<u32>().ok().filter(|line| *line > 0).ok_or_else(|| {
            Error::new(format!("{line} is not a line")).hint("give a number, counted from 1")
        })
    });
    let line = line.transpose()?;
    let repo = call.workspace.repo_at(file.as_deref())?;
    let store = Store::open(&repo)?;
    let file = file.filter(|file| !file.is_dir());
    let (held, file) =
        (file.clone().filter(|it| store.holds(it)), file.filter(|it| !store.holds(it)));
    if let Some(held) = held
        && store.list()?.open().any(|it| !it.committed && held.ends_with(&it.name))
    {
        call.say("This is a draft already. Write its next action, and commit it.");
        return show_draft(call, &held);
    }
    let mut record = thread::here(&repo)?.record(&repo);
    if let Some(file) = file {
        thread::note_place(&mut record, &repo, &file, line);
    }
    if let Some((document, line)) = document.zip(line)
        && let Some(page) = Page::open(&call.workspace, &document.uri, Freshness::Cached)
        && let Some(section) = page.unparked_at(page.text.line(line as usize - 1).end)
    {
        (record.next_action, record.confirmed) =
            (section.words(document.source()), section.confirmed);
    }
    show_draft(call, &draft(call, &store, &record)?)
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
            let unsaved = document.filter(|document| document.overrides_its_file());
            let saved = unsaved.map_or(Ok(()), |it| store.save_draft(&path, it.source()));
            let outcome = saved.and_then(|()| store.commit(&path, secrets, Saving::ALL));
            // Helix's key has closed the buffer without waiting for the answer.
            if call.editor.is_helix && !matches!(outcome, Ok(Outcome::Committed { .. })) {
                _ = show_draft(call, &path);
            }
            outcome?
        }
        (None, Some(document)) if document.has_front_matter_of_record() => {
            store.park(&Record::import(document.source()), secrets, Saving::ALL, None)?
        }
        _ => return Err(no_draft(call)),
    };
    Ok(match outcome {
        Outcome::Committed { name, path, record, mut work } => {
            go_back(call, &store, &record);
            let unsaved = call.unsaved_in(&store, store.repo().root());
            if !unsaved.is_empty() {
                let files = coda::text::some_of(&unsaved, 3);
                work.not_saved.push(format!("the editor's unsaved changes to {files}"));
            }
            // One message, since most editors show only the last.
            if work.not_saved.is_empty() {
                call.say(&format!("Parked {name}"));
            } else {
                let message = format!("Parked {name}. Not saved: {}", work.not_saved.join("; "));
                call.editor.say(MessageType::Warning, &message);
            }
            json!({"record": name, "path": path.to_string_lossy(), "question": null})
        }
        Outcome::Held { path, question } => {
            let message = format!(
                "{question} If so, choose the code action “{COMMIT_SECRET}”. If not, take it out."
            );
            call.editor.say(MessageType::Warning, &message);
            json!({"record": null, "path": path.to_string_lossy(), "question": question})
        }
    })
}

/// `coda.discard FILE`
pub fn discard(call: &Call) -> Result<Value> {
    let path = call.file(0).0.ok_or_else(|| no_draft(call))?;
    let store = Store::open(&call.workspace.repo_at(Some(&path))?)?;
    let record = Record::parse(&store::read(&path).unwrap_or_default());
    store.discard_draft(&path)?;
    go_back(call, &store, &record);
    call.say("Discarded the draft.");
    Ok(json!({"path": path.to_string_lossy()}))
}

/// Deletes a discarded draft again, which the editor has written back.
pub fn keep_discarded(workspace: &Workspace, uri: &Uri) -> Option<()> {
    let path = workspace.documents.get(uri)?.path.as_ref()?;
    Store::open(&workspace.repo_at(Some(path)).ok()?).ok()?.discard_draft(path).ok()
}

/// Shows the file that a draft was parked from. A plugin does that itself, as it closes the draft.
fn go_back(call: &Call, store: &Store, record: &Record) {
    let file = thread::noted_place(record).map(|file| store.repo().root().join(file));
    if let Some(file) = file.filter(|file| call.editor.is_helix && file.is_file()) {
        call.editor.open(&file, None);
    }
}

/// `coda.supersede RECORD [FILE]`. Edits made to the record's own buffer move to the new draft.
pub fn supersede(call: &Call) -> Result<Value> {
    let (store, entry, _) = call.record()?;
    let committed = store.text(&entry)?;
    let document = call.file(0).1;
    let edited =
        document.filter(|document| Record::import(document.source()) != Record::import(&committed));
    let draft =
        draft(call, &store, &entry.correction(edited.map_or(&committed, Document::source)))?;
    if let Some(document) = edited {
        call.editor.apply(document.changed_by(document.restoring(&committed)));
    }
    show_draft(call, &draft)
}

pub fn draft(call: &Call, store: &Store, record: &Record) -> Result<PathBuf> {
    store.draft_avoiding(record, &|path| call.workspace.open_at(path).is_some())
}

/// Opens a draft on the line where its next action goes.
pub fn show_draft(call: &Call, path: &Path) -> Result<Value> {
    let open = call.workspace.open_at(path).filter(|document| document.is_edited);
    let source = open.map_or_else(|| store::read(path), |it| Ok(it.source().to_owned()))?;
    let text = Text::new(source, call.editor.encoding);
    let outline = Outline::of(text.as_str());
    let section = outline.next_action();
    let line = section.map(|section| text.position(section.label.start).line + 3);
    call.editor.show(path, line);
    let is_blank = section.is_none_or(|section| section.span.is_empty());
    Ok(json!({"path": path.to_string_lossy(), "line": line, "blank": is_blank}))
}

fn no_draft(call: &Call) -> Error {
    let argument = call.argument(0).unwrap_or_default();
    let name = argument.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("this");
    Error::new(format!("{name} is not a draft")).hint("park a thread to get one")
}
