//! Processes that a session started or that work in its folders, and what they keep from removal.

mod agent;
mod glance;
mod role;
mod sort;
mod stop;
mod table;
mod ties;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::{Mutex, OnceLock},
};

pub use agent::Agent;
use coda::{Error, Result};
pub use role::Role;
pub use sort::sort;
pub use stop::stop;
pub use table::Identity;
use table::Table;
use ties::Tie;

use super::{
    ledger::Claim,
    witness::{self, Standing, Witness},
};
use crate::local::Local;

/// What has been read so far.
#[derive(Default)]
pub struct Known {
    folders: OnceLock<Vec<(u32, PathBuf)>>,
    starts: OnceLock<Vec<(u32, i64)>>,
    ports: OnceLock<Vec<(u32, u16)>>,
    table: Mutex<Table>,
}

impl Known {
    fn working_in(&self, folders: &[PathBuf]) -> Vec<u32> {
        let all = self.folders.get_or_init(glance::folders).iter();
        let inside = all.filter(|(_, cwd)| folders.iter().any(|folder| cwd.starts_with(folder)));
        inside.map(|(pid, _)| *pid).collect()
    }

    fn started_since(&self, second: i64) -> impl Iterator<Item = u32> {
        let all = self.starts.get_or_init(glance::starts).iter();
        all.filter(move |(_, start)| *start >= second).map(|(pid, _)| *pid)
    }

    fn ports_of(&self, pids: &[u32]) -> BTreeSet<u16> {
        if !pids.iter().any(|pid| glance::may_listen(*pid)) {
            return BTreeSet::new();
        }
        let all = self.ports.get_or_init(glance::ports).iter();
        all.filter(|(pid, _)| pids.contains(pid)).map(|(_, port)| *port).collect()
    }
}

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
    ports: BTreeSet<u16>,
}

impl Tree {
    fn is_tracked(&self) -> bool {
        self.tie.is_some_and(|tie| tie.is_tracked)
    }
}

/// `scratch` are the session's folders outside the repository.
pub fn look(local: &mut Local, witnesses: &[Witness], scratch: &[PathBuf], known: &Known) -> Facts {
    // Where the home folder is a repository, nearly everything works in it.
    let home = std::env::home_dir();
    let worktrees = local.worktrees.iter().map(|worktree| &worktree.path);
    let folders: Vec<_> =
        worktrees.filter(|path| Some(*path) != home.as_ref()).chain(scratch).cloned().collect();
    // Something always runs in a main checkout. Unless a session ties it in, only a server is news.
    let main = local.worktrees.iter().find(|one| one.is_main).map(|one| one.path.clone());
    let apart: Vec<_> = folders.iter().filter(|it| Some(*it) != main.as_ref()).cloned().collect();
    let mut pids = known.working_in(&folders);
    if witnesses.is_empty()
        && local.worktrees.iter().all(|worktree| worktree.lock.is_none())
        && known.working_in(&apart).is_empty()
        && !pids.iter().any(|pid| *pid != std::process::id() && glance::may_listen(*pid))
    {
        return Facts::default();
    }
    pids.extend(earliest_start(witnesses).into_iter().flat_map(|since| known.started_since(since)));
    pids.push(std::process::id());
    let table = known.table.lock().expect("reading the table does not panic").part(pids);
    let own = ties::callers(&table);
    for worktree in &mut local.worktrees {
        worktree.lock_is_callers =
            worktree.lock.as_deref().and_then(locking_pid).is_some_and(|pid| own.contains(&pid));
    }

    let this = witness::this(witnesses);
    let mut trees = trees(&table, &own, witnesses, &folders);
    trees.retain_mut(|tree| {
        tree.ports = known.ports_of(&tree.members);
        let top = &table.0[&tree.members[0]];
        let is_apart = apart.iter().any(|folder| top.works_in(folder));
        let is_recent =
            this.is_some_and(|this| this.began().is_some() && !ties::was_running(top, this));
        let is_passing_git = top.name.starts_with("git") && !tree.is_tracked();
        !tree.ports.is_empty() || !is_passing_git && (tree.tie.is_some() || is_apart || is_recent)
    });
    let is_hidden =
        this.and_then(|this| this.session.agent.as_ref()).is_some_and(|agent| !agent.is_visible());
    Facts { table, own, trees, is_hidden }
}

/// No process that is older can be the doing of a session here. One that was tracked has any age.
fn earliest_start(witnesses: &[Witness]) -> Option<i64> {
    let starts = witnesses.iter().filter(|witness| witness.is_here).map(|witness| {
        let tracks = witness.claims().any(|claim| matches!(claim, Claim::Process(_)));
        witness.session.first_began.filter(|_| !tracks).map_or(0, |began| began.as_second() - 2)
    });
    starts.min()
}

/// The pid in a lock such as Claude Code's: "claude session NAME (pid 123 start 456)".
fn locking_pid(reason: &str) -> Option<u32> {
    let (_, rest) = reason.rsplit_once("pid ")?;
    // The first process is everybody's ancestor, and nobody's agent.
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|pid| *pid != 1)
}

fn trees(
    table: &Table,
    own: &BTreeSet<u32>,
    witnesses: &[Witness],
    folders: &[PathBuf],
) -> Vec<Tree> {
    let mut chosen: BTreeMap<u32, Option<Tie>> = BTreeMap::new();
    for (&pid, process) in &table.0 {
        let is_agent = witnesses.iter().any(|witness| witness.runs_in(process.identity).is_some());
        if is_agent || own.contains(&pid) || process.role.is_spared() {
            continue;
        }
        let is_inside = folders.iter().any(|folder| process.works_in(folder));
        let tie = ties::of(table, process, witnesses, is_inside);
        let is_tracked = tie.is_some_and(|tie| tie.is_tracked);
        let is_ours = tie.map(|tie| &witnesses[tie.witness]).is_some_and(|witness| {
            witness.is_here && (is_tracked || witness.standing != Standing::Other)
        });
        let is_part = !is_tracked && ties::host(table, process, witnesses).is_some();
        if (is_ours || is_inside) && !is_part {
            chosen.insert(pid, tie);
        }
    }
    let mut trees: BTreeMap<u32, Tree> = BTreeMap::new();
    for (&pid, &tie) in &chosen {
        let line = table.lineage(pid).map(|process| process.pid());
        let top = line.take_while(|pid| chosen.get(pid) == Some(&tie)).last().unwrap_or(pid);
        let tree = Tree { members: vec![top], tie, ports: BTreeSet::new() };
        trees.entry(top).or_insert(tree).members.extend((pid != top).then_some(pid));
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
