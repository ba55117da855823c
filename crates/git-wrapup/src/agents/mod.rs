//! The coding agents. To add one, describe it in a file of its own and list it in [`ALL`].

mod agent;
mod claude;
mod codex;

pub use agent::{Agent, home, variable};

pub const ALL: [&Agent; 2] = [&claude::AGENT, &codex::AGENT];

/// The variable with which a person names a session. It outranks the agents' own.
pub const SESSION_VARIABLE: &str = "WRAPUP_SESSION";

/// The variables in which agents name their sessions.
pub fn session_variables() -> impl DoubleEndedIterator<Item = &'static str> {
    ALL.iter().flat_map(|agent| agent.session_variables).copied()
}

/// The processes that agents have declared as their own in this command's environment.
pub fn declared_pids() -> impl Iterator<Item = u32> {
    ALL.iter().filter_map(|agent| agent.declared_pid())
}
