//! What a process belongs to: the caller, an editor or agent, or a session.

use std::collections::BTreeSet;

use super::{
    Role,
    table::{Process, Table},
};
use crate::session::{
    caller,
    ledger::Claim,
    witness::{Standing, Witness},
};

/// The session that started a process.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tie {
    /// Its place among the witnesses.
    pub witness: usize,
    pub is_tracked: bool,
}

/// This command, all that it runs in, all that it runs, the rest of its pipeline, and its agent's parts.
pub fn callers(table: &Table) -> BTreeSet<u32> {
    let own_pid = std::process::id();
    let mut own: BTreeSet<u32> =
        table.lineage(own_pid).map(Process::pid).chain(caller::claude_pid()).collect();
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
            || host(table, process, &[])
                .is_some_and(|host| host.role != Role::Editor && own.contains(&host.pid()))
    });
    let parts: Vec<u32> = parts.map(Process::pid).collect();
    own.extend(parts);
    own
}

/// The editor or agent that a process is a part of, as a language server or an MCP server is.
pub fn host<'a>(table: &'a Table, process: &Process, witnesses: &[Witness]) -> Option<&'a Process> {
    let mut below = process;
    for above in table.lineage(process.pid()).skip(1) {
        let is_agent = above.role == Role::Agent
            || caller::claude_pid() == Some(above.pid())
            || (witnesses.iter().filter_map(|witness| witness.runs_in(above.identity)))
                .any(|agent| agent.role == Role::Agent);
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

/// By `track`, else by the variable that the process inherited, else by ancestry.
pub fn of(table: &Table, process: &Process, witnesses: &[Witness], is_inside: bool) -> Option<Tie> {
    let lineage = || table.lineage(process.pid());
    let marked = process
        .marks
        .iter()
        .find_map(|mark| witnesses.iter().position(|witness| witness.session.id == *mark));
    let tracked = witnesses
        .iter()
        .position(|witness| lineage().any(|above| witness.has(&Claim::Process(above.identity))));
    // A claim does not take a process from the live session that started it.
    if let Some(witness) = tracked
        .filter(|_| marked.is_none_or(|marked| witnesses[marked].standing != Standing::Other))
    {
        return Some(Tie { witness, is_tracked: true });
    }
    let witness = marked.or_else(|| descended(table, process, witnesses, is_inside))?;
    Some(Tie { witness, is_tracked: false })
}

/// The one live session whose shell or agent the process descends from.
fn descended(
    table: &Table,
    process: &Process,
    witnesses: &[Witness],
    is_inside: bool,
) -> Option<usize> {
    // One that was put in the background may have lost its parent, but not its terminal.
    let leader = process.leader.and_then(|leader| table.0.get(&leader));
    for above in table.lineage(process.pid()).skip(1).chain(leader) {
        let live = witnesses.iter().enumerate().filter(|(_, it)| it.standing != Standing::Over);
        let mut begun_in = live.filter_map(|(at, it)| Some((at, it.runs_in(above.identity)?)));
        match (begun_in.next(), begun_in.next()) {
            (Some((at, agent)), None) => {
                // A program that is neither shell nor agent may have any amount of other business.
                let is_theirs = agent.role != Role::Program || is_inside;
                return (is_theirs && !was_running(process, &witnesses[at])).then_some(at);
            }
            (None, _) if above.role != Role::Agent => {}
            _ => return None,
        }
    }
    None
}

/// Whether the process was there before the session began.
pub fn was_running(process: &Process, witness: &Witness) -> bool {
    match &witness.baseline {
        Some(before) => before.processes.contains(&process.identity),
        None => witness.began().is_some_and(|began| process.start_time + 2 < began),
    }
}
