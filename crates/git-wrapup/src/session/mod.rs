//! Sessions: whose things are, and what they leave outside git.
//!
//! `start`, `track` and the agents' hooks write a [`ledger`]. A survey calls on the sessions in the
//! ledgers as witnesses, and each source here looks, then sorts with their testimony.

mod action;
pub mod all;
mod baseline;
mod caller;
mod container;
pub mod hook;
mod ledger;
pub mod note;
mod owner;
mod process;
mod published;
mod record;
mod scratch;
pub mod setup;
mod site;
pub mod track;
mod witness;

use std::{collections::HashMap, fmt::Display, io, sync::Mutex, time::SystemTime};

pub use action::Action;
pub use all::repositories;
use baseline::Baseline;
use coda::{Result, git::Repo};
use jiff::Timestamp;
use ledger::{Claim, Entry, Shelf};
use record::Session;
use site::Site;
use witness::Witness;

use crate::{
    forge,
    item::{Item, Kind, Owner, State},
    local::Local,
    survey::{Options, Survey},
};

/// The caller's session.
#[derive(Debug, Clone)]
pub struct Current {
    pub id: String,
    /// `None` if neither `start` nor a hook saw it begin.
    pub began: Option<Timestamp>,
}

pub fn current(repo: &Repo) -> Option<Current> {
    caller::session(Some(&repo.common_dir))
        .map(|session| Current { id: session.id, began: session.began })
}

/// Begins the caller's session, or carries it into this repository. True if it was already here.
pub fn start(repo: Option<&Repo>) -> Result<(Current, bool)> {
    let mut session = caller::own_session(repo.map(|repo| repo.common_dir.as_path()));
    let is_running = session.is_live() && session.began.is_some();
    let unnoted = repo.filter(|repo| Baseline::read(&repo.common_dir, &session.id).is_none());
    if !is_running {
        let agent = caller::agent_entry(&session).or(session
            .agent
            .clone()
            .filter(|_| session.is_live())
            .map(Entry::Agent));
        begin(&mut session, repo, agent.into_iter().collect())?;
    } else {
        session.write(repo.map(Site::from).as_ref(), Vec::new())?;
        if let Some(repo) = unnoted {
            Baseline::take(repo)?.write(&repo.common_dir, &session.id)?;
        }
    }
    Ok((Current { id: session.id, began: session.began }, is_running && unnoted.is_none()))
}

fn begin(session: &mut Session, repo: Option<&Repo>, entries: Vec<Entry>) -> Result<()> {
    // If it is being resumed, what it once found elsewhere is out of date.
    session.touched.iter().for_each(|site| Baseline::forget(&site.common_dir, &session.id));
    let shelves =
        repo.map(|repo| Shelf::of_repository(&repo.common_dir)).into_iter().chain(Shelf::of_user());
    shelves.for_each(|shelf| shelf.expire());
    session.write(
        repo.map(Site::from).as_ref(),
        [Entry::Began].into_iter().chain(entries).collect(),
    )?;
    repo.map_or(Ok(()), |repo| Baseline::take(repo)?.write(&repo.common_dir, &session.id))
}

/// Writes to the ledger of a session that may never have been begun.
fn write_as_caller(session: &mut Session, site: Option<&Site>, entries: Vec<Entry>) -> Result<()> {
    let agent = session.agent.is_none().then(|| caller::agent_entry(session)).flatten();
    session.write(site, agent.into_iter().chain(entries).collect())
}

/// Ends the caller's session in every repository, as one that somebody has checked.
pub fn close(repo: &Repo) -> Result<()> {
    caller::session(Some(&repo.common_dir)).map_or(Ok(()), |session| session.end(Entry::Closed))
}

/// The addresses of what the caller's session has created on forges.
pub fn urls(repo: &Repo) -> Vec<String> {
    let claims =
        caller::session(Some(&repo.common_dir)).map(|session| session.claims).unwrap_or_default();
    let urls = claims.into_iter().filter_map(|made| match made.claim {
        Claim::Url(url) => Some(url),
        _ => None,
    });
    urls.collect()
}

/// For `doctor`: which agents are set up, and whether a container engine answers.
pub fn diagnose() -> Vec<(&'static str, Result<String>)> {
    let engine = match container::Engine::find() {
        Ok(engine) => engine.stock().map(|stock| format!("an engine answers at {}", stock.host)),
        Err(absent) if absent.hint.is_none() => Ok(absent.message),
        Err(error) => Err(error),
    };
    vec![("agents", setup::diagnose()), ("containers", engine)]
}

pub struct Facts {
    witnesses: Vec<Witness>,
    owners: owner::Facts,
    paths: scratch::Facts,
    processes: process::Facts,
    containers: container::Facts,
    notes: note::Facts,
    published: Vec<published::Published>,
}

/// What the surveys of several repositories have in common, and look at only once.
#[derive(Default)]
pub struct Shared {
    caller: Option<Session>,
    processes: Mutex<process::Table>,
}

/// Also sets `Worktree::lock_is_callers`.
pub fn look(repo: &Repo, local: &mut Local, options: &Options) -> Facts {
    let here = &repo.common_dir;
    let this = match options.shared.and_then(|shared| shared.caller.as_ref()) {
        Some(session) if session.has_joined(here) => Some(session.clone()),
        Some(session) => Some(Session::read(&session.id, Some(here))),
        None => caller::session(Some(here)),
    };
    look_as(this, repo, local, options)
}

fn look_as(this: Option<Session>, repo: &Repo, local: &mut Local, options: &Options) -> Facts {
    let witnesses = witness::gather(&repo.common_dir, this);
    let alone = Shared::default();
    let shared = options.shared.unwrap_or(&alone);
    let paths = scratch::look(repo, local, &witnesses);
    Facts {
        owners: owner::look(repo, local, &witnesses),
        processes: process::look(local, &witnesses, paths.folders(), &shared.processes),
        containers: container::look(local, &witnesses, paths.folders(), options.offline),
        notes: note::look(repo, local),
        published: published::look(repo, &witnesses),
        paths,
        witnesses,
    }
}

/// Pure. Adds this source's items and what it could not check, and holds what it needs kept.
pub fn sort(facts: &Facts, local: &Local, survey: &mut Survey) {
    let witnesses = &facts.witnesses;
    owner::sort(&facts.owners, witnesses, local, &mut survey.items);
    let first = survey.items.len();
    scratch::sort(&facts.paths, witnesses, &facts.processes, survey);
    process::sort(&facts.processes, witnesses, local, survey);
    container::sort(&facts.containers, witnesses, survey);
    // The executor keeps this order, and a folder has to wait for what is in it.
    survey.items[first..].sort_by_key(|item| item.kind == Kind::Path);
    note::sort(&facts.notes, witnesses, survey);
    published::sort(&facts.published, witnesses, survey);
}

/// Gives a pull request or a ticket the owner of the branch whose work it is about.
pub fn inherit_owners(forge: &forge::Facts, items: &mut [Item]) {
    let known = items.iter().filter(|item| item.owner != Owner::Unknown);
    let owners: HashMap<String, Owner> = known.map(|item| (item.id.clone(), item.owner)).collect();
    let is_on_forge = |item: &&mut Item| matches!(item.kind, Kind::Pr | Kind::Issue | Kind::Links);
    for item in items.iter_mut().filter(is_on_forge).filter(|item| item.owner == Owner::Unknown) {
        let behind =
            forge.branches_behind(&item.id).into_iter().find_map(|branch| owners.get(branch));
        item.owner = behind.copied().unwrap_or(Owner::Unknown);
    }
}

/// Somebody is still using the item, so whatever has landed it is live, and not to be dropped.
fn keep_in_flight(item: &mut Item, why: impl Display, user: String) {
    item.hold(why);
    if item.state == State::Landed {
        item.state = State::InFlight;
    }
    item.discard = None;
    item.waiting_on.get_or_insert(user);
}

/// One of a file's times.
fn dated(time: io::Result<SystemTime>) -> Option<Timestamp> {
    time.ok()?.try_into().ok()
}
