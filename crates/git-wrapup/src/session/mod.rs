//! Sessions: whose things are, and what they leave outside git.
//!
//! `start`, `track` and the agents' hooks write a [`ledger`]. A survey calls on the sessions in the
//! ledgers as witnesses, and each source here looks, then sorts with their testimony.

mod account;
mod action;
pub mod all;
mod baseline;
mod caller;
mod container;
pub mod hook;
mod ledger;
mod lifetime;
pub mod note;
mod owner;
mod process;
mod published;
mod scratch;
pub mod setup;
mod shared;
pub mod track;
mod witness;

use std::{
    collections::{BTreeSet, HashMap},
    fmt::Display,
    io,
    time::SystemTime,
};

use account::Session;
pub use action::Action;
pub use all::repositories;
use coda::{Result, git::Repo, text};
use jiff::Timestamp;
pub use lifetime::{Current, close, current, start};
pub use published::urls;
pub use shared::Shared;
use witness::Witness;

use crate::{
    forge,
    item::{Item, Kind, Owner, State},
    local::Local,
    site,
    survey::{Options, Survey},
};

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
    let paths = scratch::look(repo, local, &witnesses, &shared.paths);
    let folders = paths.folders();
    Facts {
        owners: owner::look(repo, local, &witnesses),
        processes: process::look(local, &witnesses, &folders, &shared.processes),
        containers: container::look(
            local,
            &witnesses,
            &folders,
            options.offline,
            &shared.containers,
        ),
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

/// "on port 80", after `gap`; or with no ports, nothing.
fn on_ports(ports: &BTreeSet<u16>, gap: &str) -> String {
    let ports: Vec<_> = ports.iter().map(u16::to_string).collect();
    match &ports[..] {
        [] => String::new(),
        [port] => format!("{gap}on port {port}"),
        _ => format!("{gap}on ports {}", text::some_of(&ports, 4)),
    }
}

/// One of a file's times.
fn dated(time: io::Result<SystemTime>) -> Option<Timestamp> {
    time.ok()?.try_into().ok()
}
