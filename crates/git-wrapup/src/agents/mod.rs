//! The coding agents. To add one, describe it in a folder of its own and list it in [`ALL`].

mod agent;
mod claude;
mod codex;
mod copilot;
mod gemini;
pub(crate) mod rows;
pub(crate) mod skills;
pub(crate) mod tool;
pub(crate) mod transcript;

pub use agent::{Agent, Hooks, TempFolder, home, variable};

pub const ALL: [&Agent; 4] = [&claude::AGENT, &codex::AGENT, &gemini::AGENT, &copilot::AGENT];

/// The variable with which a person names a session. It outranks the agents' own.
pub const SESSION_VARIABLE: &str = "WRAPUP_SESSION";

/// The agent whose program has this name.
pub fn named(program: &str) -> Option<&'static Agent> {
    ALL.into_iter().find(|agent| agent.program == program)
}

/// The variables in which agents name their sessions.
pub fn session_variables() -> impl DoubleEndedIterator<Item = &'static str> {
    ALL.iter().flat_map(|agent| agent.session_variables).copied()
}

/// The processes that agents have declared as their own in this command's environment.
pub fn declared_pids() -> impl Iterator<Item = u32> {
    ALL.iter().filter_map(|agent| agent.declared_pid())
}

/// Whether the person has any agent: one has its settings here, or runs this command.
pub fn is_any_here() -> bool {
    ALL.iter().any(|agent| {
        agent.named_session().is_some() || agent.settings_folder().is_ok_and(|it| it.exists())
    })
}
