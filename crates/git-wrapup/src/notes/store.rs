//! Keeps each note in a file of its own in the git directory.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use coda::{Context, Error, Result, git::Repo, lock::FileLock, text};
use jiff::Timestamp;

use super::{home, note::Note};
use crate::{
    model::Id,
    session::{
        entry::{Entry, NoteKind},
        lifetime,
    },
    system::{checkout::Checkout, stored},
};

const VERSION: u32 = 1;
/// GitHub takes no longer body for an issue.
const MAX_BYTES: usize = 65_000;
/// Every forge takes a title of this length.
const MAX_TITLE_CHARS: usize = 200;

pub fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("notes")
}

pub fn read(path: &Path) -> Result<Note> {
    let attempt = format!("cannot read the note {}", path.display());
    let note: Note =
        serde_json::from_slice(&fs::read(path).context(&attempt)?).context(&attempt)?;
    match note.version {
        VERSION => Ok(note),
        _ => Err(Error::new(format!("{attempt}: another version of git wrapup wrote it"))),
    }
}

/// Keeps a note, and returns the id of its item. The same words again only change its home and title.
pub fn add(
    repo: &Repo,
    kind: NoteKind,
    words: &str,
    home: Option<&str>,
    title: Option<&str>,
) -> Result<Id> {
    let title = title.map(|title| text::line(title.trim()).into_owned());
    if title.as_ref().is_some_and(|it| !(1..=MAX_TITLE_CHARS).contains(&it.chars().count())) {
        return Err(Error::new(format!("a title has from 1 to {MAX_TITLE_CHARS} characters")));
    }
    if words.len() > MAX_BYTES {
        return Err(Error::new(format!("a note can have {MAX_BYTES} bytes at most"))
            .hint("put the details in a file, and name that"));
    }
    let text = text::lines(&words.trim_start_matches('\u{feff}').trim().replace('\t', "    "));
    if text.is_empty() {
        return Err(Error::new("the note is empty")
            .hint(format!("if there is none, say so: git wrapup note {} --none", kind.item())));
    }
    if let Some(place) = home.filter(|home| !home::is_ticket(home)) {
        home::checked(repo.root(), place)?;
    }
    let home = home.map(Path::new).map(|home| home.strip_prefix(repo.root()).unwrap_or(home));
    let home = home.map(|home| home.display().to_string());
    let session = mark_asked(repo, kind)?;
    let mut note =
        Note { version: VERSION, kind, text, home, title, session, at: Timestamp::now() };

    let (slug, folder) = (note.name(), folder(repo));
    stored::private_dir(&folder)?;
    // Choosing a free name and taking it must be one step, as agents run commands side by side.
    let _lock = FileLock::take(&folder.join("lock"), Duration::MAX, || {})?;
    // A new title does not make a second note of the same words.
    let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|file| file.path());
    let mut same =
        files.filter(|it| read(it).is_ok_and(|it| it.kind == kind && it.text == note.text));
    let same = same.next().and_then(|it| Some(it.file_stem()?.to_str()?.to_owned()));
    for name in same.into_iter().chain([slug.clone()]).chain((2..).map(|n| format!("{slug}-{n}"))) {
        let path = folder.join(format!("{name}.json"));
        match read(&path) {
            Ok(same) if same.kind == kind && same.text == note.text => {
                (note.home, note.title) = (note.home.or(same.home), note.title.or(same.title))
            }
            _ if path.exists() => continue,
            _ => {}
        }
        return stored::write_json(&path, &note).map(|()| kind.item().id(name));
    }
    unreachable!("too many files have that name")
}

/// Notes that somebody was asked for this kind, so that having none means "none". Returns the
/// session's id.
pub fn mark_asked(repo: &Repo, kind: NoteKind) -> Result<String> {
    lifetime::write(Some(repo), Some(&Checkout::from(repo)), Some(Entry::Asked(kind)))
}
