//! Codex.

mod transcript;

use super::agent::{Agent, Hooks};

pub const AGENT: Agent = Agent {
    name: "Codex",
    program: "codex",
    install_folders: &[],
    // A subagent has a thread of its own, and its parent's session.
    session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    unnamed_shell: None,
    pid_variable: None,
    temp_variable: None,
    settings_variable: ("CODEX_HOME", ""),
    settings: ".codex",
    hooks: Hooks {
        file: "hooks.json",
        events: &["SessionStart", "PreToolUse", "PostToolUse", "SessionEnd"],
        second: 1,
        has_comments: false,
        has_flat_answer: false,
    },
    shares_skills: true,
    after_setup: "Codex runs the hooks once you have trusted them under /hooks; the skills are $wrap-up and $coda.",
    resume: "codex resume ",
    locking_pid: |_| None,
    own_worktrees: Some("/.codex/worktrees/"),
    temp_folders: Vec::new,
    transcripts: transcript::FORMAT,
};
