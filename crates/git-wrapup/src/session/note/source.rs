//! Makes items of the notes, each with the proposal that takes it to its home.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Error, Result, git::Repo, text};

use super::{
    Kind, Note, Writing, folder,
    home::{self, Home, Homes},
    read,
};
use crate::{
    actions, forge,
    item::{Evidence, Item, Owner, Proposal, State},
    local::Local,
    session::{
        Action,
        witness::{self, Witness},
    },
    survey::{Survey, Unchecked},
};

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
    let main = local.worktrees.iter().find(|one| one.is_main).map(|one| one.path.as_path());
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
    let has_tracker = |ticket: &str| forge::comment(repo, ticket, &note.text).is_ok();
    let (file, text, is_whole_file) = match homes.find(note, has_tracker)? {
        Home::Ticket(ticket) => {
            let write = forge::comment(repo, &ticket, &note.text)?;
            return Ok((ticket, to_tracker(write, None)));
        }
        Home::Record(file, contents) => (root.join(file), contents, true),
        Home::List(file) => (root.join(file), note.text.clone(), false),
    };
    let relative = file.strip_prefix(root).ok().filter(|_| root == repo.root());
    let shown = relative.unwrap_or(&file).display().to_string();
    let summary = format!("{} {shown}", if is_whole_file { "write it as" } else { "add it to" });
    let preview = Some(text.clone());
    let writing = Action::Write(Writing { note: path.to_owned(), file, text, is_whole_file });
    Ok((shown, Proposal { preview, ..writing.undoable(summary).by_name() }))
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
                item.reason += &format!(" ({})", error.with_hint());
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
