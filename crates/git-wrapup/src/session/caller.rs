//! Which session the running command belongs to.

use std::{collections::BTreeSet, path::Path};

use coda::git::{Config, Git};
use jiff::Timestamp;

use super::{
    account::{IDLE, Session},
    host::Host,
    ledger::{Depth, LedgerDir},
};
use crate::{
    agents::{self, Agent, transcript, variable},
    system::process::{Role, Table},
};

/// Starts the id of a session that nobody named, which is known by its process instead.
const UNNAMED: &str = "unnamed-";

/// The caller's session, if it has one; it may have no ledger yet.
pub fn session(here: Option<&Path>) -> Option<Session> {
    named(here).or_else(|| by_ancestry(here).and_then(|(own, others)| own.or(others)))
}

/// The caller's session, or else a new one. It never takes over another terminal's.
pub fn own_session(here: Option<&Path>) -> Session {
    named(here).or_else(|| by_ancestry(here)?.0).unwrap_or_else(fresh)
}

pub fn is_unnamed(id: &str) -> bool {
    id.starts_with(UNNAMED)
}

pub fn fresh() -> Session {
    Session::read(&format!("{UNNAMED}{:x}", Timestamp::now().as_microsecond()), None)
}

fn named(here: Option<&Path>) -> Option<Session> {
    if let Some(id) = variable(agents::SESSION_VARIABLE) {
        return Some(Session::read(&id, here));
    }
    let mut named: Vec<_> =
        agents::ALL.iter().rev().filter_map(|it| Some((it.program, id_from(it)?))).collect();
    // An agent that another one started has the variables of both. It is the nearer, and began last.
    if named.len() > 1
        && let Some(nearest) = nearest_agent()
        && named.iter().any(|(program, _)| *program == nearest.program)
    {
        named.retain(|(program, _)| *program == nearest.program);
    }
    named.iter().map(|(_, id)| Session::read(id, here)).max_by_key(|session| session.began)
}

/// The session in which this agent runs the command, if it does.
fn id_from(agent: &Agent) -> Option<String> {
    let Some((marker, calling_session)) = agent.unnamed_shell else { return agent.named_session() };
    // An editor that the agent opened has the variable too.
    variable(marker).and_then(|_| nearest_agent()).filter(|it| it.program == agent.program)?;
    Config::read(Git::at(".".as_ref())).ok().filter(transcript::is_allowed)?;
    calling_session(agent.transcript_files())
}

fn nearest_agent() -> Option<&'static Agent> {
    let own = std::process::id();
    Table::of([own]).lineage(own).find_map(|process| process.agent)
}

/// The agent that runs a hook for this session.
pub fn agent_of(id: &str) -> Option<&'static Agent> {
    let named = agents::ALL.into_iter().find(|agent| agent.named_session().as_deref() == Some(id));
    named.or_else(nearest_agent)
}

/// With no variable to go by: the live session that this terminal or agent began; and, since one
/// person has several terminals, the latest that another terminal began in this repository.
fn by_ancestry(here: Option<&Path>) -> Option<(Option<Session>, Option<Session>)> {
    let ids: BTreeSet<_> = LedgerDir::around(here).flat_map(|dir| dir.ids_within(IDLE)).collect();
    let recent = ids.iter().map(|id| Session::read_to(Depth::Skimmed, id, here));
    let mut recent: Vec<Session> = recent.filter(|session| session.agent.is_some()).collect();
    if recent.is_empty() {
        return None;
    }
    recent.sort_by_key(|session| std::cmp::Reverse(session.active));
    let caller = Host::above_caller()?;
    let live = |fits: &dyn Fn(&Session) -> bool| {
        let fitting = recent.iter().filter(|session| fits(session));
        let whole = fitting.map(|session| Session::read(&session.id, here));
        whole.filter(Session::is_live).collect::<Vec<_>>()
    };
    // Some agents name a session to their hooks and not to their commands.
    let mut own = live(&|session| {
        session.agent.as_ref() == Some(&caller)
            && (caller.role == Role::Agent || session.id.starts_with(UNNAMED))
    });
    let others = live(&|session| {
        caller.is_terminal()
            && session.id.starts_with(UNNAMED)
            && session.agent.as_ref().is_some_and(Host::is_terminal)
            && here.is_some_and(|repo| session.has_joined(repo))
    });
    // An agent that runs several sessions at once does not say which of them is calling.
    if own.len() > 1 {
        own.retain(|session| session.id.starts_with(UNNAMED));
    }
    Some((own.into_iter().next(), others.into_iter().next()))
}

/// The process whose exit ends the caller's session.
pub fn agent(session: &Session) -> Option<Host> {
    // Whatever runs a command for a named session may be gone long before the session is.
    if session.id.starts_with(UNNAMED) { Host::above_caller() } else { declared_agent(&session.id) }
}

/// The process that an agent says it is, unless that is said to some other agent inside it.
pub fn declared_agent(id: &str) -> Option<Host> {
    let is_this_session =
        |named: String| named == id || variable(agents::SESSION_VARIABLE).is_some();
    agents::ALL.iter().find_map(|agent| {
        let named = agent.named_session();
        Host::declared(agent.declared_pid().filter(|_| named.is_none_or(is_this_session))?)
    })
}
