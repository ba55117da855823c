//! Processes that a session started or that work in its folders, and what they keep from removal.

mod role;
mod stop;
mod table;
mod ties;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use coda::{Error, Result, text};
pub use role::Role;
pub use stop::stop;
pub use table::{Agent, Identity};
use table::{Process, Table};
use ties::Tie;

use super::{
    Action,
    ledger::Claim,
    witness::{self, Standing, Witness},
};
use crate::{
    item::{Evidence, Item, Kind, Owner, State},
    local::Local,
    survey::{Survey, Unchecked},
};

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
pub fn look(local: &mut Local, witnesses: &[Witness], scratch: Vec<PathBuf>) -> Facts {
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
        // A session that was resumed began again, and may have started something before that.
        if tracks || witness.standing == Standing::This {
            0
        } else {
            witness.began().map_or(0, |began| began - 2)
        }
    });
    let table = Table::around(&folders, since.min());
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
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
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

impl Facts {
    /// The member that a tree is known by: not the `sh -c` that an agent started it with.
    fn principal(&self, tree: &Tree) -> &Process {
        let mut process = &self.table.0[&tree.members[0]];
        while process.role == Role::Wrapper && !tree.tie.is_some_and(|tie| tie.is_tracked) {
            let members = tree.members.iter().map(|pid| &self.table.0[pid]);
            let children: Vec<_> =
                members.filter(|member| member.parent == Some(process.identity.pid)).collect();
            match children[..] {
                // A script that runs one thing after another outlasts each, and is itself the process.
                [only] if only.start_time <= process.start_time + 1 => process = only,
                _ => break,
            }
        }
        process
    }

    /// Others' processes that work in `folder`, each by name and by the id of its item if it has one.
    pub fn inside(&self, folder: &Path) -> Vec<(String, Option<String>)> {
        let working = self.table.0.values().filter(|process| {
            works_in(process, folder) && !self.own.contains(&process.identity.pid)
        });
        let named = working.map(|process| {
            let tree = self.trees.iter().find(|tree| tree.members.contains(&process.identity.pid));
            let known_as = tree.map_or(process, |tree| self.principal(tree));
            let pid = known_as.identity.pid;
            (format!("{} (pid {pid})", known_as.name), tree.map(|_| Kind::Process.id(pid)))
        });
        named.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn item(&self, tree: &Tree, witnesses: &[Witness]) -> Item {
        let (top, process) = (&self.table.0[&tree.members[0]], self.principal(tree));
        let pid = process.identity.pid;
        let mut what = process.name.clone();
        if !tree.ports.is_empty() {
            let ports: Vec<_> = tree.ports.iter().map(u16::to_string).collect();
            what += &format!(
                " on port{} {}",
                if ports.len() > 1 { "s" } else { "" },
                text::some_of(&ports, 4)
            );
        }
        let witness = tree.tie.map(|tie| &witnesses[tie.witness]);
        let predates = |witness: &Witness| {
            ties::was_running(top, witness) && !tree.tie.is_some_and(|tie| tie.is_tracked)
        };
        let folder = process.cwd.as_deref().unwrap_or(Path::new("a folder that is gone")).display();
        let mut item =
            Item::new(Kind::Process, pid, State::InFlight, format!("{what}, working in {folder}"));
        match witness {
            Some(witness) if witness.standing == Standing::Other || !predates(witness) => {
                item.reason = format!("{what}, started by {}", witness.name());
                item.owner = witness.owner();
                item.state = if witness.standing == Standing::Other {
                    State::InFlight
                } else {
                    State::Debris
                };
            }
            _ => {
                item.evidence = Evidence::Asked;
                if witness::this(witnesses).is_some_and(predates) {
                    item.owner = Owner::Earlier;
                }
            }
        }
        if item.owner != Owner::OtherSession {
            let children = self
                .table
                .0
                .keys()
                .filter(|other| {
                    self.table.lineage(**other).skip(1).any(|above| above.identity.pid == pid)
                })
                .count();
            let summary = match children {
                0 => "stop the process".to_owned(),
                _ => "stop the process and its children".to_owned(),
            };
            item.action = Some(Action::Stop { top: top.identity }.for_good(summary));
        }
        item.touched = Some(process.start_time);
        item.prove(item.reason.clone(), Some(format!("ps -o pid,ppid,lstart,command -p {pid}")));
        item
    }
}

pub fn sort(facts: &Facts, witnesses: &[Witness], local: &Local, survey: &mut Survey) {
    for worktree in local.worktrees.iter().filter(|worktree| !worktree.is_main) {
        let names: Vec<_> =
            facts.inside(&worktree.path).into_iter().map(|(name, _)| name).collect();
        if let Some(item) = survey
            .item_mut(&Kind::Worktree.id(worktree.path.display()))
            .filter(|_| !names.is_empty())
        {
            let names = text::some_of(&names, 2);
            super::keep_in_flight(item, format_args!("in use by {names}"), names.clone());
        }
    }
    survey.items.extend(facts.trees.iter().map(|tree| facts.item(tree, witnesses)));
    if facts.is_hidden {
        let hidden = Error::new("a sandbox hides them").hint("run the survey outside it");
        survey.unchecked.push(Unchecked::failed("processes", &hidden));
    }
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
