//! Sessions: whose things are, what lies outside git, the agents' hooks and skills, many repositories.

mod agents;
mod brief;
mod closing;
mod containers;
mod first_run;
mod holds;
mod hooks;
mod notes;
mod owners;
mod processes;
mod repositories;
mod scratch;
mod screen;
mod setup;
mod skills;
mod stage;
mod transcripts;
mod under;
mod whole_session;
