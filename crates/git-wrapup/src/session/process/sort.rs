//! Makes items of processes, and holds the worktrees that they work in. Pure.

use std::{collections::BTreeSet, path::Path};

use coda::{Error, text};

use super::{Facts, Role, Tree, table::Process, ties};
use crate::{
    item::{Evidence, Item, Kind, Owner, State},
    local::Local,
    session::{
        Action, keep_in_flight, on_ports,
        witness::{self, Standing, Witness},
    },
    survey::{Survey, Unchecked},
};

pub fn sort(facts: &Facts, witnesses: &[Witness], local: &Local, survey: &mut Survey) {
    let items: Vec<Item> = facts.trees.iter().map(|tree| facts.item(tree, witnesses)).collect();
    let spent_servers = items
        .iter()
        .zip(&facts.trees)
        .filter(|(item, tree)| item.state == State::Debris && !tree.ports.is_empty());
    let spent_servers: Vec<&String> = spent_servers.map(|(item, _)| &item.id).collect();
    for worktree in local.worktrees.iter().filter(|worktree| !worktree.is_main) {
        let (names, ids): (Vec<_>, Vec<_>) = facts.inside(&worktree.path).into_iter().unzip();
        let Some(item) = survey
            .item_mut(&Kind::Worktree.id(worktree.path.display()))
            .filter(|_| !names.is_empty())
        else {
            continue;
        };
        let (names, removal) = (text::some_of(&names, 2), item.action.take());
        keep_in_flight(item, format_args!("in use by {names}"), names.clone());
        // A worktree and the dev server that its session started in it can go in one step.
        if ids.iter().all(|id| id.as_ref().is_some_and(|id| spent_servers.contains(&id))) {
            item.action = removal.map(|mut removal| {
                removal.summary = format!("once that has stopped, {}", removal.summary);
                removal.needs.extend(ids.into_iter().flatten());
                removal.by_name()
            });
        }
    }
    survey.items.extend(items);
    if facts.is_hidden {
        let hidden = Error::new("a sandbox hides them").hint("run the survey outside it");
        survey.unchecked.push(Unchecked::failed("processes", &hidden));
    }
}

impl Facts {
    /// The member that a tree is known by: not the `sh -c` that an agent started it with.
    fn principal(&self, tree: &Tree) -> &Process {
        let mut process = &self.table.0[&tree.members[0]];
        while process.role == Role::Wrapper && !tree.is_tracked() {
            let members = tree.members.iter().map(|pid| &self.table.0[pid]);
            let children: Vec<_> =
                members.filter(|member| member.parent == Some(process.pid())).collect();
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
        let working = self
            .table
            .0
            .values()
            .filter(|process| process.works_in(folder) && !self.own.contains(&process.pid()));
        let named = working.map(|process| {
            let tree = self.trees.iter().find(|tree| tree.members.contains(&process.pid()));
            let known_as = tree.map_or(process, |tree| self.principal(tree));
            let pid = known_as.pid();
            (format!("{} (pid {pid})", known_as.name), tree.map(|_| Kind::Process.id(pid)))
        });
        named.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn item(&self, tree: &Tree, witnesses: &[Witness]) -> Item {
        let (top, process) = (&self.table.0[&tree.members[0]], self.principal(tree));
        let pid = process.pid();
        let what = format!("{}{}", process.name, on_ports(&tree.ports, " "));
        let witness = tree.tie.map(|tie| &witnesses[tie.witness]);
        let predates = |witness: &Witness| ties::was_running(top, witness) && !tree.is_tracked();
        let folder = process.cwd.as_deref().unwrap_or(Path::new("a folder that is gone")).display();
        let mut item =
            Item::new(Kind::Process, pid, State::InFlight, format!("{what}, working in {folder}"));
        match witness {
            Some(witness) if witness.standing == Standing::Other || !predates(witness) => {
                item.reason = format!("{what}, started by {}", witness.name());
                item.owner = witness.owner();
                if witness.standing != Standing::Other {
                    item.state = State::Debris;
                }
            }
            _ => {
                item.evidence = Evidence::Asked;
                if witness::this(witnesses).is_some_and(predates) {
                    item.owner = Owner::Earlier;
                }
            }
        }
        if item.owner != Owner::OtherSession {
            let summary = match self.table.0.values().any(|other| other.parent == Some(pid)) {
                true => "stop the process and its children",
                false => "stop the process",
            };
            item.action = Some(Action::Stop { top: top.identity }.for_good(summary));
        }
        item.touched = Some(process.start_time);
        item.prove(item.reason.clone(), Some(format!("ps -o pid,ppid,lstart,command -p {pid}")));
        item
    }
}
