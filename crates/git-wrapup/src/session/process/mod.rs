//! Processes that a session started or that work in its folders, and what they keep from removal.

mod role;
mod sort;
mod stop;
mod table;
mod ties;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Mutex,
};

use coda::{Error, Result};
pub use role::Role;
pub use sort::sort;
pub use stop::stop;
use table::Process;
pub use table::{Agent, Identity, Table};
use ties::Tie;

use super::{
    ledger::Claim,
    witness::{self, Standing, Witness},
};
use crate::local::Local;

#[derive(Debug, Default)]
pub struct Facts {
    table: Table,
    /// The caller, with its shell, its agent and the rest of its pipeline.
    own: BTreeSet<u32>,
    trees: Vec<Tree>,
    is_hidden: bool,
}

/// A process with the children that go with it, such as `npm run dev` and its server.
#[derive(Debug)]
struct Tree {
    /// The top comes first.
    members: Vec<u32>,
    tie: Option<Tie>,
    ports: Vec<u16>,
}

/// `scratch` are the session's folders outside the repository.
pub fn look(
    local: &mut Local,
    witnesses: &[Witness],
    scratch: Vec<PathBuf>,
    known: &Mutex<Table>,
) -> Facts {
    let home = std::env::home_dir();
    let mut folders = scratch.clone();
    // Where the home folder is a repository, nearly everything works in it.
    folders.extend(
        local
            .worktrees
            .iter()
            .map(|worktree| worktree.path.clone())
            .filter(|path| Some(path) != home.as_ref()),
    );
    let since = witnesses.iter().filter(|witness| witness.is_here).map(|witness| {
        let tracks = witness.claims().any(|claim| matches!(claim, Claim::Process(_)));
        witness.session.first_began.filter(|_| !tracks).map_or(0, |began| began.as_second() - 2)
    });
    let table = Table::around(&folders, since.min(), known);
    let own = ties::callers(&table);
    for worktree in &mut local.worktrees {
        worktree.lock_is_callers =
            worktree.lock.as_deref().and_then(locking_pid).is_some_and(|pid| own.contains(&pid));
    }

    let mut trees = trees(&table, &own, witnesses, &folders);
    if !trees.is_empty() {
        let listening = listeners::get_all().unwrap_or_default();
        for tree in &mut trees {
            let theirs = listening.iter().filter(|one| {
                one.state == listeners::SocketState::Listen
                    && tree.members.contains(&one.process.pid)
            });
            tree.ports =
                theirs.map(|one| one.socket.port()).collect::<BTreeSet<_>>().into_iter().collect();
        }
    }
    // Something always runs in a main checkout. Unless a session ties it in, only a server is news.
    let main =
        local.worktrees.iter().find(|worktree| worktree.is_main).map(|worktree| &worktree.path);
    let this = witness::this(witnesses);
    trees.retain(|tree| {
        let top = &table.0[&tree.members[0]];
        let is_apart = folders.iter().any(|folder| Some(folder) != main && works_in(top, folder));
        let is_recent =
            this.is_some_and(|this| this.began().is_some() && !ties::was_running(top, this));
        let is_passing_git =
            top.name.starts_with("git") && !tree.tie.is_some_and(|tie| tie.is_tracked);
        !tree.ports.is_empty() || !is_passing_git && (tree.tie.is_some() || is_apart || is_recent)
    });
    let is_hidden =
        this.and_then(|this| this.session.agent.as_ref()).is_some_and(|agent| !agent.is_visible());
    Facts { table, own, trees, is_hidden }
}

/// The pid in a lock such as Claude Code's: "claude session NAME (pid 123 start 456)".
fn locking_pid(reason: &str) -> Option<u32> {
    let (_, rest) = reason.rsplit_once("pid ")?;
    // The first process is everybody's ancestor, and nobody's agent.
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|pid| *pid != 1)
}

fn works_in(process: &Process, folder: &Path) -> bool {
    process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(folder))
}

fn trees(
    table: &Table,
    own: &BTreeSet<u32>,
    witnesses: &[Witness],
    folders: &[PathBuf],
) -> Vec<Tree> {
    let chosen: BTreeMap<u32, Option<Tie>> = table
        .0
        .iter()
        .filter(|(pid, process)| !own.contains(pid) && !process.role.is_spared())
        .filter_map(|(&pid, process)| {
            let is_inside = folders.iter().any(|folder| works_in(process, folder));
            let tie = ties::of(table, process, witnesses, is_inside);
            let is_ours = tie.is_some_and(|tie| {
                let witness = &witnesses[tie.witness];
                witness.is_here && (tie.is_tracked || witness.standing != Standing::Other)
            });
            let is_part = !tie.is_some_and(|tie| tie.is_tracked)
                && ties::host(table, process, witnesses).is_some();
            let is_agent = witnesses.iter().any(|witness| {
                witness
                    .session
                    .agent
                    .as_ref()
                    .is_some_and(|agent| agent.identity == process.identity)
            });
            ((is_ours || is_inside) && !is_part && !is_agent).then_some((pid, tie))
        })
        .collect();
    let mut trees: BTreeMap<u32, Tree> = BTreeMap::new();
    for (&pid, &tie) in &chosen {
        let alike = table
            .lineage(pid)
            .map(|process| process.identity.pid)
            .take_while(|pid| chosen.get(pid) == Some(&tie));
        let top = alike.last().unwrap_or(pid);
        let tree = trees.entry(top).or_insert(Tree { members: vec![top], tie, ports: Vec::new() });
        tree.members.extend((pid != top).then_some(pid));
    }
    trees.into_values().collect()
}

/// The process that `track` may claim under this pid.
pub fn claimable(pid: &str) -> Result<Identity> {
    let missing = || {
        Error::new(format!("no process has the pid {pid}"))
            .hint("give the pid of a running process")
    };
    let pid: u32 = pid.trim().parse().map_err(|_| missing())?;
    let table = Table::of([pid, std::process::id()]);
    let process = table.0.get(&pid).ok_or_else(missing)?;
    if pid == 1 || process.role.is_spared() || ties::callers(&table).contains(&pid) {
        return Err(Error::new(format!(
            "{} (pid {pid}) is a shell, an editor, an agent or part of the system",
            process.name
        ))
        .hint("those are never stopped; track the program that was started from it"));
    }
    Ok(process.identity)
}
