//! Makes items of the notes, each with the proposal that takes it to its home.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Error, Result, git::Repo, text};

use super::source::{Basis, Facts, Input};
use crate::{
    forge::drafts,
    local::Local,
    model::{
        Evidence, Findings, Item, Owner, Proposal, State, Unchecked,
        action::{SessionAction, Writing},
        tracker::TrackerAction,
    },
    notes::{
        home::{self, Home, Homes},
        note::Note,
        store,
    },
    session::entry::NoteKind,
};

#[derive(Debug)]
struct PendingNote {
    name: String,
    path: PathBuf,
    note: Note,
    /// Where it is to go, and how.
    proposal: Result<(String, Proposal)>,
}

#[derive(Debug, Default)]
struct NoteFacts {
    found: Vec<PendingNote>,
    unreadable: Vec<Error>,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let files =
        fs::read_dir(store::folder(repo)).into_iter().flatten().flatten().map(|file| file.path());
    let mut facts = Box::<NoteFacts>::default();
    let mut notes = Vec::new();
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        match store::read(&path) {
            Ok(note) => notes.push((note, path)),
            Err(error) => facts.unreadable.push(error),
        }
    }
    notes.sort_by_key(|(note, _)| note.at);
    let root = lasting_worktree(repo, basis.local);
    let mut homes = root.map(Homes::new);
    let mut filed = 0;
    for (note, path) in notes {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let proposal = propose(repo, &note, &path, root.zip(homes.as_mut()), &mut filed);
        facts.found.push(PendingNote { name, path, note, proposal });
    }
    facts
}

/// The current worktree, unless its work has landed: a decision written there would go with it.
fn lasting_worktree<'a>(repo: &'a Repo, local: &'a Local) -> Option<&'a Path> {
    let current = local.worktrees.iter().find(|worktree| worktree.is_current && !worktree.is_main);
    let has_landed = current.and_then(|it| local.branch_of(it)?.landed()).is_some();
    let main = local.main_worktree().map(|main| main.path.as_path());
    repo.work_dir.as_deref().filter(|_| !has_landed).or(main).or(repo.work_dir.as_deref())
}

/// `filed` counts the findings that are to be filed before this note.
fn propose(
    repo: &Repo,
    note: &Note,
    path: &Path,
    homes: Option<(&Path, &mut Homes)>,
    filed: &mut u32,
) -> Result<(String, Proposal)> {
    let to_tracker = |write: TrackerAction, title| {
        let action =
            SessionAction::Publish { note: path.to_owned(), title, write: Box::new(write.clone()) };
        Proposal { action: action.into(), ..write.proposal() }
    };
    if note.kind == NoteKind::Finding && note.home.is_none() {
        let write = drafts::follow_up(repo, &note.title(), &note.text, *filed)?;
        *filed += 1;
        return Ok(("the tracker".into(), to_tracker(write, Some(note.title()))));
    }
    let (root, homes) = homes
        .ok_or_else(|| Error::new("there is no worktree to write it in").hint("run this in one"))?;
    let has_tracker = |ticket: &str| drafts::comment(repo, ticket, &note.text).is_ok();
    let (file, text, is_whole_file) = match homes.find(note, has_tracker)? {
        Home::Ticket(ticket) => {
            let write = drafts::comment(repo, &ticket, &note.text)?;
            return Ok((ticket, to_tracker(write, None)));
        }
        Home::Record(file, contents) => (root.join(file), contents, true),
        Home::List(file) => (root.join(file), note.text.clone(), false),
    };
    let relative = file.strip_prefix(root).ok().filter(|_| root == repo.root());
    let shown = relative.unwrap_or(&file).display().to_string();
    let summary = format!(
        "{} {shown} in {}",
        if is_whole_file { "write it as" } else { "add it to" },
        repo.name()
    );
    let preview = Some(text.clone());
    let writing =
        SessionAction::Write(Writing { note: path.to_owned(), file, text, is_whole_file });
    Ok((shown, Proposal { preview, ..Proposal::new(summary, writing).by_name() }))
}

impl Facts for NoteFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let (mut findings, participants) = (Findings::default(), &basis.participants);
        for PendingNote { name, path, note, proposal } in &self.found {
            let state =
                if note.kind == NoteKind::Decision { State::Unrecorded } else { State::OutOfScope };
            let mut item = Item::new(note.kind.item(), name, state, text::line(&note.text));
            item.evidence = Evidence::Asked;
            item.touched = Some(note.at.as_second());
            let noted_by = participants.iter().find(|it| it.session.id == note.session);
            item.owner = Owner::Earlier;
            noted_by.iter().for_each(|participant| participant.own(&mut item, true));
            let dismissal = SessionAction::PutAway { path: path.clone(), born: None };
            item.discard = Some(Proposal::new("dismiss the note", dismissal));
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
            item.home = (note.kind == NoteKind::Decision).then_some(home);
            findings.items.push(item);
        }
        findings.unchecked.extend(self.unreadable.iter().map(|it| Unchecked::failed("a note", it)));
        for kind in [NoteKind::Decision, NoteKind::Finding] {
            if !basis.this_session().is_some_and(|this| this.session.asked.contains(&kind)) {
                let why = format!("nothing is noted; `git wrapup note {}` adds one", kind.item());
                findings.unchecked.push(Unchecked::routine(format!("{}s", kind.item()), why));
            }
        }
        findings
    }
}
