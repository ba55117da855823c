//! Which session started a process.

use crate::{
    session::{
        entry::Claim,
        participant::{Participant, Relation},
    },
    system::process::{Process, Role, Table},
};

/// The session that started a process.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Starter {
    /// Its place among the participants.
    pub participant: usize,
    pub is_tracked: bool,
}

/// By `track`, else by the variable that the process inherited, else by ancestry.
pub fn of(
    table: &Table,
    process: &Process,
    participants: &[Participant],
    is_inside: bool,
) -> Option<Starter> {
    let lineage = || table.lineage(process.pid());
    let marked = process
        .marks
        .iter()
        .find_map(|mark| participants.iter().position(|it| it.session.id == *mark))
        .filter(|at| !is_later_work(table, process, &participants[*at]));
    let claims = || lineage().map(|above| Claim::Process(above.identity));
    let tracked = participants.iter().position(|it| claims().any(|claim| it.has_observed(&claim)));
    // A claim does not take a process from the live session that started it.
    if let Some(participant) = tracked
        .filter(|_| marked.is_none_or(|marked| participants[marked].relation != Relation::Other))
    {
        return Some(Starter { participant, is_tracked: true });
    }
    let own_claims =
        || lineage().take_while(|it| !it.role.is_spared()).map(|it| Claim::Process(it.identity));
    let inferred = || participants.iter().position(|it| own_claims().any(|claim| it.has(&claim)));
    let participant =
        marked.or_else(inferred).or_else(|| descended(table, process, participants, is_inside))?;
    Some(Starter { participant, is_tracked: false })
}

/// A terminal or an editor that a session opened passes its variable on to what the person starts there later.
fn is_later_work(table: &Table, process: &Process, participant: &Participant) -> bool {
    let Participant { session, relation, .. } = participant;
    let quiet = session
        .quiet_since()
        .filter(|_| *relation == Relation::Over && session.transcript.is_some());
    let mut own = table
        .lineage(process.pid())
        .take_while(|it| !it.role.is_spared() && it.marks.contains(&session.id));
    quiet.is_some_and(|quiet| own.all(|it| it.start_time > quiet))
}

/// The one live session whose shell or agent the process descends from.
fn descended(
    table: &Table,
    process: &Process,
    participants: &[Participant],
    is_inside: bool,
) -> Option<usize> {
    // One that was put in the background may have lost its parent, but not its terminal.
    let leader = process.leader.and_then(|leader| table.0.get(&leader));
    for above in table.lineage(process.pid()).skip(1).chain(leader) {
        let live = participants.iter().enumerate().filter(|(_, it)| it.relation != Relation::Over);
        let mut begun_in = live.filter_map(|(at, it)| Some((at, it.runs_in(above.identity)?)));
        match (begun_in.next(), begun_in.next()) {
            (Some((at, agent)), None) => {
                // A program that is neither shell nor agent may have any amount of other business.
                let is_theirs = agent.role != Role::Program || is_inside;
                return (is_theirs && !was_running(process, &participants[at])).then_some(at);
            }
            (None, _) if above.role != Role::Agent => {}
            _ => return None,
        }
    }
    None
}

/// Whether the process was there before the session began.
pub fn was_running(process: &Process, participant: &Participant) -> bool {
    match &participant.baseline {
        Some(before) => before.processes.contains(&process.identity),
        None => participant.began().is_some_and(|began| process.start_time + 2 < began),
    }
}
