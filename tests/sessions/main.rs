//! Sessions: whose things are, what lies outside git, the agents' hooks and skills, many repositories.

mod agents;
mod containers;
mod holds;
mod hooks;
mod notes;
mod owners;
mod processes;
mod repositories;
mod scratch;
mod setup;
mod skills;
mod stage;
mod whole_session;
