//! Picks the processes that matter, and groups them into trees.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::{
    facts::{ProcessFacts, Tree},
    starter::{self, Starter},
};
use crate::{
    model::Id,
    session::{
        entry::Claim,
        participant::{self, Participant, Relation},
    },
    sources::source::{Basis, Facts, Input},
    system::process::{
        Glance, Role, Table, Use, boot_time, callers, is_sandboxed, may_listen, part_of,
    },
};

pub fn observe(Input { basis, cache, .. }: &Input) -> Box<dyn Facts> {
    let (glance, participants) = (&cache.machine.processes, &basis.participants);
    // Where the home folder is a repository, nearly everything works in it.
    let mut folders = basis.workplaces();
    folders.retain(|folder| Some(folder) != std::env::home_dir().as_ref());
    let working =
        glance.folders().iter().filter(|(_, cwd)| folders.iter().any(|it| cwd.starts_with(it)));
    let mut pids: Vec<u32> = working.map(|(pid, _)| *pid).collect();
    let mut users = users(basis, glance);
    users.retain(|(_, pid, _)| *pid != std::process::id());
    // Something always runs in a main checkout. Unless a session ties it in, only a server is news.
    if participants.is_empty()
        && users.is_empty()
        && !pids.iter().any(|pid| *pid != std::process::id() && may_listen(*pid))
    {
        return Box::<ProcessFacts>::default();
    }
    pids.extend(
        earliest_start(participants).into_iter().flat_map(|since| glance.started_since(since)),
    );
    pids.extend(users.iter().map(|(_, pid, _)| *pid).chain([std::process::id()]));
    let table = glance.table(pids);
    let own = callers(&table);
    // The arguments of tmux or of a terminal say only where it was told to begin.
    let users = users.into_iter().filter_map(|(id, pid, is_argument)| {
        let is_stale = is_argument && table.0.get(&pid)?.role == Role::Fixture;
        (table.0.contains_key(&pid) && !own.contains(&pid) && !is_stale).then_some((id, pid))
    });
    let users = users.collect();

    let this = participant::this(participants);
    let mut trees = trees(&table, &own, participants, &folders);
    trees.retain_mut(|tree| {
        tree.ports = glance.ports_of(&tree.members);
        let top = &table.0[&tree.members[0]];
        let is_apart = basis.paths.iter().any(|it| it.is_workplace && top.works_in(&it.path));
        let is_recent =
            this.is_some_and(|this| this.began().is_some() && !starter::was_running(top, this));
        let is_passing_git = top.name.starts_with("git") && !tree.is_tracked();
        !tree.ports.is_empty()
            || !is_passing_git && (tree.starter.is_some() || is_apart || is_recent)
    });
    let is_hidden = this.is_some_and(|this| {
        this.session.agent.as_ref().map_or_else(is_sandboxed, |it| !it.is_visible())
    });
    Box::new(ProcessFacts { table, trees, users, is_hidden })
}

/// Each item's path that a process works in, has open, or names in its arguments, and whether it is the last.
fn users(basis: &Basis, glance: &Glance) -> BTreeSet<(Id, u32, bool)> {
    let ids: HashMap<&Path, &Id> = basis.paths.iter().map(|it| (&*it.path, &it.id)).collect();
    if ids.is_empty() {
        return BTreeSet::new();
    }
    let mut users = BTreeSet::new();
    for Use { pid, path, is_argument } in glance.uses() {
        let around =
            path.ancestors().filter_map(|it| ids.get(it)).filter(|_| !is_argument || path.exists());
        users.extend(around.map(|id| ((*id).clone(), *pid, *is_argument)));
    }
    users
}

/// No process that is older can be the doing of a session here. One that was tracked has any age.
fn earliest_start(participants: &[Participant]) -> Option<i64> {
    let starts = participants.iter().filter(|it| it.is_here).filter_map(|it| {
        let tracks = it
            .session
            .claims
            .iter()
            .any(|made| matches!(made.claim, Claim::Process(_)) && !made.is_inferred);
        let start = match &it.session.transcript {
            _ if tracks => None,
            // Reading every process for every session that is over would be most of a survey's cost.
            Some(told) if it.relation == Relation::Over && it.session.first_began.is_none() => {
                Some(told.detached.filter(|(_, last)| last.as_second() >= boot_time())?.0)
            }
            _ => it.session.started(),
        };
        Some(start.map_or(0, |start| start.as_second() - 2))
    });
    starts.min()
}

fn trees(
    table: &Table,
    own: &BTreeSet<u32>,
    participants: &[Participant],
    folders: &[PathBuf],
) -> Vec<Tree> {
    let runs_session = |process| {
        participants
            .iter()
            .filter_map(|it| it.runs_in(process))
            .any(|host| host.role == Role::Agent)
    };
    let mut chosen: BTreeMap<u32, Option<Starter>> = BTreeMap::new();
    for (&pid, process) in &table.0 {
        let is_agent = participants.iter().any(|it| it.runs_in(process.identity).is_some());
        if is_agent || own.contains(&pid) || process.role.is_spared() {
            continue;
        }
        let is_inside = folders.iter().any(|folder| process.works_in(folder));
        let starter = starter::of(table, process, participants, is_inside);
        let is_tracked = starter.is_some_and(|starter| starter.is_tracked);
        let is_ours = starter
            .map(|starter| &participants[starter.participant])
            .is_some_and(|it| it.is_here && (is_tracked || it.relation != Relation::Other));
        let is_part = !is_tracked && part_of(table, process, &runs_session).is_some();
        if (is_ours || is_inside) && !is_part {
            chosen.insert(pid, starter);
        }
    }
    let mut trees: BTreeMap<u32, Tree> = BTreeMap::new();
    for (&pid, &starter) in &chosen {
        let line = table.lineage(pid).map(|process| process.pid());
        let top = line.take_while(|pid| chosen.get(pid) == Some(&starter)).last().unwrap_or(pid);
        let tree = Tree { members: vec![top], starter, ports: BTreeSet::new() };
        trees.entry(top).or_insert(tree).members.extend((pid != top).then_some(pid));
    }
    trees.into_values().collect()
}
