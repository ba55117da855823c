//! What only the conversation knows: decisions that are written nowhere, and findings that belong
//! to other work. A note outlives its session, until it is applied or dismissed.

mod adr;
mod home;
mod source;
mod writing;

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result, git::Repo, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub(super) use source::{Facts, look, sort};
pub use writing::Writing;

use super::{ledger::Entry, lifetime, site::Site};
use crate::{item, stored};

const VERSION: u32 = 1;
/// GitHub takes no longer body for an issue.
const MAX_BYTES: usize = 65_000;
const TITLE_CHARS: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Something that was settled, and is written nowhere
    Decision,
    /// A problem that turned up, and belongs to other work
    Finding,
}

impl Kind {
    pub fn item(self) -> item::Kind {
        match self {
            Self::Decision => item::Kind::Decision,
            Self::Finding => item::Kind::Finding,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Note {
    version: u32,
    kind: Kind,
    text: String,
    home: Option<String>,
    session: String,
    at: Timestamp,
}

impl Note {
    /// The first few words of the title, not ending on "the" or "of".
    fn name(&self) -> String {
        let title = self.title();
        let words: Vec<&str> = title.split_whitespace().collect();
        let last =
            words.iter().take(5).rposition(|word| word.len() > 3).filter(|_| words.len() > 5);
        coda::record::slug(&words[..last.map_or(words.len().min(5), |last| last + 1)].join(" "))
    }

    /// The first sentence, cut at a word if it is long, and before any secret: names are made of it.
    fn title(&self) -> String {
        let line = self.text.lines().next().unwrap_or_default();
        let end = line.match_indices(". ").map(|(at, _)| at).find(|&at| {
            line[at + 2..].starts_with(char::is_uppercase)
                && !["e.g", "i.e"].iter().any(|word| line[..at].ends_with(word))
        });
        let sentence =
            line[..end.unwrap_or(line.len())].trim_start_matches(['#', ' ']).trim_end_matches('.');
        let mut title = match sentence.char_indices().nth(TITLE_CHARS) {
            Some((cut, _)) => {
                sentence[..cut].rsplit_once(' ').map_or(&sentence[..cut], |(words, _)| words)
            }
            None => sentence,
        };
        while coda::secret::question(title).is_some() {
            title = title.rsplit_once(' ').map_or("", |(words, _)| words.trim_end());
        }
        match title {
            "" => "Untitled".into(),
            _ if title == sentence => title.into(),
            _ => format!("{title}…"),
        }
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("notes")
}

fn read(path: &Path) -> Result<Note> {
    let attempt = format!("cannot read the note {}", path.display());
    let note: Note =
        serde_json::from_slice(&fs::read(path).context(&attempt)?).context(&attempt)?;
    match note.version {
        VERSION => Ok(note),
        _ => Err(Error::new(format!("{attempt}: another version of git wrapup wrote it"))),
    }
}

/// Keeps a note, and returns the id of its item. The same words again only change its home.
pub fn add(repo: &Repo, kind: Kind, words: &str, home: Option<&str>) -> Result<String> {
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
    let home = home.map(|home| {
        Path::new(home)
            .strip_prefix(repo.root())
            .map_or(home.to_owned(), |path| path.display().to_string())
    });
    let session = mark_asked(repo, kind)?;
    let mut note = Note { version: VERSION, kind, text, home, session, at: Timestamp::now() };

    let slug = note.name();
    let folder = folder(repo);
    stored::private_dir(&folder)?;
    // Choosing a free name and taking it must be one step, as agents run commands side by side.
    let lock = fs::File::create(folder.join("lock")).and_then(|file| file.lock().map(|()| file));
    let _lock = lock.map_err(|cause| Error::write(&folder, cause))?;
    for name in std::iter::once(slug.clone()).chain((2..).map(|n| format!("{slug}-{n}"))) {
        let path = folder.join(format!("{name}.json"));
        match read(&path) {
            Ok(same) if same.kind == kind && same.text == note.text => {
                note.home = note.home.or(same.home)
            }
            _ if path.exists() => continue,
            _ => {}
        }
        return stored::write_json(&path, &note).map(|()| kind.item().id(name));
    }
    unreachable!("the names have no end")
}

/// Notes that somebody was asked for this kind, so that having none means "none".
pub fn asked(repo: &Repo, kind: Kind) -> Result<()> {
    mark_asked(repo, kind).map(drop)
}

fn mark_asked(repo: &Repo, kind: Kind) -> Result<String> {
    lifetime::write(Some(repo), Some(&Site::from(repo)), Some(Entry::Asked(kind)))
}
