//! Gemini CLI.

mod transcript;

use super::agent::{Agent, Hooks};

pub const AGENT: Agent = Agent {
    name: "Gemini CLI",
    program: "gemini",
    install_folders: &["/@google/gemini-cli/"],
    session_variables: &[],
    unnamed_shell: Some(("GEMINI_CLI", transcript::calling_session)),
    pid_variable: None,
    temp_variable: None,
    settings_variable: ("GEMINI_CLI_HOME", ".gemini"),
    settings: ".gemini",
    hooks: Hooks {
        file: "settings.json",
        events: &["SessionStart", "SessionEnd"],
        second: 1_000,
        has_comments: true,
        has_flat_answer: false,
    },
    shares_skills: true,
    after_setup: "In a new Gemini CLI session, /wrap-up ends the work and /coda parks it.",
    resume: "gemini --resume ",
    locking_pid: |_| None,
    own_worktrees: Some("/.gemini/worktrees/"),
    temp_folders: Vec::new,
    transcripts: transcript::FORMAT,
};
