//! Copilot CLI.

mod transcript;

use super::agent::{Agent, Hooks};

pub const AGENT: Agent = Agent {
    name: "Copilot CLI",
    program: "copilot",
    install_folders: &["/@github/copilot/"],
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    unnamed_shell: None,
    pid_variable: None,
    temp_variable: None,
    settings_variable: ("COPILOT_HOME", ""),
    settings: ".copilot",
    hooks: Hooks {
        file: "hooks/git-wrapup.json",
        // Its transcript says when it exits.
        events: &["SessionStart"],
        second: 1,
        has_comments: false,
        has_flat_answer: true,
    },
    shares_skills: true,
    after_setup: "In a new Copilot CLI session, /wrap-up ends the work and /coda parks it.",
    resume: "copilot --resume=",
    locking_pid: |_| None,
    own_worktrees: None,
    temp_folders: Vec::new,
    transcripts: transcript::FORMAT,
};
