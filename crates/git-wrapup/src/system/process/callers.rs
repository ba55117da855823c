//! Which processes belong to the running command, to an editor or to an agent.

use std::collections::BTreeSet;

use super::{
    role::Role,
    table::{Process, Table},
};
use crate::{agents, model::action::Identity};

/// This command, all that it runs in, all that it runs, the rest of its pipeline, and its agent's parts.
pub fn callers(table: &Table) -> BTreeSet<u32> {
    let own_pid = std::process::id();
    let mut own: BTreeSet<u32> =
        table.lineage(own_pid).map(Process::pid).chain(agents::declared_pids()).collect();
    // Those that read what the caller writes, and so on down the line; then the same upstream.
    let mut pipeline = vec![own_pid];
    for (from, to) in [(1, 0), (0, 1)] {
        let mut ends = Vec::from_iter(table.0.get(&own_pid));
        while let Some(end) = ends.pop() {
            let is_joined = |next: &&Process| {
                end.streams[from].is_some() && next.streams[to] == end.streams[from]
            };
            for next in table.0.values().filter(is_joined).filter(|next| own.insert(next.pid())) {
                pipeline.push(next.pid());
                ends.push(next);
            }
        }
    }
    let parts = table.0.values().filter(|process| {
        table.lineage(process.pid()).any(|above| pipeline.contains(&above.pid()))
            || part_of(table, process, &|_| false)
                .is_some_and(|host| host.role != Role::Editor && own.contains(&host.pid()))
    });
    let parts: Vec<u32> = parts.map(Process::pid).collect();
    own.extend(parts);
    own
}

/// The editor or agent that a process is a part of, as a language server or an MCP server is.
pub fn part_of<'a>(
    table: &'a Table,
    process: &Process,
    runs_session: &dyn Fn(Identity) -> bool,
) -> Option<&'a Process> {
    let mut below = process;
    for above in table.lineage(process.pid()).skip(1) {
        let is_agent = above.role == Role::Agent
            || agents::declared_pids().any(|pid| pid == above.pid())
            || runs_session(above.identity);
        match above.role {
            // An agent gives a command a terminal session of its own, and talks to a server through pipes.
            _ if is_agent => {
                let has_own_streams = [0, 1].iter().all(|&fd| {
                    below.streams[fd].is_some() && below.streams[fd] != above.streams[fd]
                });
                let is_talked_to = has_own_streams || !cfg!(target_os = "linux");
                return (below.leader == above.leader && is_talked_to).then_some(above);
            }
            Role::Editor => return Some(above),
            Role::Shell | Role::Fixture => return None,
            _ => below = above,
        }
    }
    None
}
