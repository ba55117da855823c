//! What only the conversation knows: decisions that are written nowhere, and findings that belong
//! to other work. A note outlives its session, until it is applied or dismissed.

mod home;
mod writing;

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result, git::Repo, text};
use home::{Home, Homes};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub use writing::Writing;

use super::{
    Action, caller,
    ledger::Entry,
    site::Site,
    witness::{self, Witness},
};
use crate::{
    actions, forge,
    item::{self, Evidence, Item, Owner, Proposal, State},
    local::Local,
    stored,
    survey::{Survey, Unchecked},
};

const VERSION: u32 = 1;
/// GitHub takes no longer body for an issue.
pub const MAX_BYTES: usize = 65_000;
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
        let ends = line.match_indices(". ").map(|(at, _)| at);
        let end = ends.into_iter().find(|&at| {
            line[at + 2..].starts_with(char::is_uppercase)
                && !line[..at].ends_with("e.g")
                && !line[..at].ends_with("i.e")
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
    match home {
        Some(home) if home::is_ticket(home) => {}
        Some(home) => drop(home::checked(repo.root(), home)?),
        None => {}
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
    let mut session = caller::session(Some(&repo.common_dir)).unwrap_or_else(caller::fresh);
    super::write_as_caller(&mut session, Some(&Site::from(repo)), vec![Entry::Asked(kind)])?;
    Ok(session.id)
}

#[derive(Debug)]
struct Found {
    name: String,
    path: PathBuf,
    note: Note,
    /// Where it is to go, and how.
    proposal: Result<(String, Proposal)>,
}

#[derive(Debug, Default)]
pub struct Facts {
    found: Vec<Found>,
    unreadable: Vec<Error>,
}

pub fn look(repo: &Repo, local: &Local) -> Facts {
    let files = fs::read_dir(folder(repo)).into_iter().flatten().flatten().map(|file| file.path());
    let mut facts = Facts::default();
    let mut notes = Vec::new();
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        match read(&path) {
            Ok(note) => notes.push((note, path)),
            Err(error) => facts.unreadable.push(error),
        }
    }
    notes.sort_by_key(|(note, _)| note.at);
    let root = lasting_worktree(repo, local);
    let mut homes = root.map(Homes::new);
    for (note, path) in notes {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let proposal = propose(repo, &note, &path, root.zip(homes.as_mut()));
        facts.found.push(Found { name, path, note, proposal });
    }
    facts
}

/// The current worktree, unless its work has landed: a decision written there would go with it.
fn lasting_worktree<'a>(repo: &'a Repo, local: &'a Local) -> Option<&'a Path> {
    let current = local.worktrees.iter().find(|worktree| worktree.is_current && !worktree.is_main);
    let branch = current.and_then(|current| {
        local.branches.iter().find(|branch| Some(&branch.name) == current.branch.as_ref())
    });
    let has_landed = branch
        .is_some_and(|branch| branch.unused_since.is_none() && branch.tip.landed_as().is_some());
    let main = local
        .worktrees
        .iter()
        .find(|worktree| worktree.is_main)
        .map(|worktree| worktree.path.as_path());
    repo.work_dir.as_deref().filter(|_| !has_landed).or(main).or(repo.work_dir.as_deref())
}

fn propose(
    repo: &Repo,
    note: &Note,
    path: &Path,
    homes: Option<(&Path, &mut Homes)>,
) -> Result<(String, Proposal)> {
    let to_tracker = |write: forge::Action, title| {
        let action =
            Action::Publish { note: path.to_owned(), title, write: Box::new(write.clone()) };
        Proposal { action: actions::Action::Session(action), ..write.proposal() }
    };
    if note.kind == Kind::Finding && note.home.is_none() {
        let write = forge::follow_up(repo, &note.title(), &note.text)?;
        return Ok(("the tracker".into(), to_tracker(write, Some(note.title()))));
    }
    let (root, homes) = homes
        .ok_or_else(|| Error::new("there is no worktree to write it in").hint("run this in one"))?;
    let (file, preview, whole) =
        match homes.find(note, |ticket| forge::comment(repo, ticket, &note.text).is_ok())? {
            Home::Ticket(ticket) => {
                let write = forge::comment(repo, &ticket, &note.text)?;
                return Ok((ticket, to_tracker(write, None)));
            }
            Home::Record(file, contents) => (file, contents, true),
            Home::List(file) => (file, note.text.clone(), false),
        };
    let shown =
        if root == repo.root() { file.clone() } else { root.join(&file) }.display().to_string();
    let summary = format!("{} {shown}", if whole { "write it as" } else { "add it to" });
    let writing = Writing {
        note: path.to_owned(),
        file: root.join(file),
        text: preview.clone(),
        is_whole_file: whole,
    };
    Ok((
        shown,
        Proposal { preview: Some(preview), ..Action::Write(writing).undoable(summary).by_name() },
    ))
}

pub fn sort(facts: &Facts, witnesses: &[Witness], survey: &mut Survey) {
    for Found { name, path, note, proposal } in &facts.found {
        let state = if note.kind == Kind::Decision { State::Unrecorded } else { State::OutOfScope };
        let mut item = Item::new(note.kind.item(), name, state, text::line(&note.text));
        item.evidence = Evidence::Asked;
        item.touched = Some(note.at.as_second());
        item.owner = witnesses
            .iter()
            .find(|witness| witness.session.id == note.session)
            .map_or(Owner::Earlier, Witness::owner);
        item.discard =
            Some(Action::PutAway { path: path.clone(), born: None }.undoable("dismiss the note"));
        item.prove(format!("noted on {}", note.at.strftime("%F")), None);
        let home = match proposal {
            Ok((home, proposal)) => {
                item.action = Some(proposal.clone());
                home.clone()
            }
            Err(error) => {
                item.reason += &format!(" ({})", Unchecked::failed("", error).why);
                note.home.clone().unwrap_or(home::FIRST_CHOICE.to_owned())
            }
        };
        item.home = (note.kind == Kind::Decision).then_some(home);
        survey.items.push(item);
    }
    survey
        .unchecked
        .extend(facts.unreadable.iter().map(|error| Unchecked::failed("a note", error)));
    for kind in [Kind::Decision, Kind::Finding] {
        if !witness::this(witnesses).is_some_and(|this| this.session.asked.contains(&kind)) {
            let why = format!("nobody was asked; `git wrapup note {}` takes one", kind.item());
            survey.unchecked.push(Unchecked::routine(format!("{}s", kind.item()), why));
        }
    }
}
