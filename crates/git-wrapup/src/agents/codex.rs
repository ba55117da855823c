//! Codex.

use super::agent::Agent;

pub const AGENT: Agent = Agent {
    name: "Codex",
    program: "codex",
    install_folders: &[],
    session_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    pid_variable: None,
    temp_variable: None,
    settings: ("CODEX_HOME", ".codex"),
    hooks_file: "hooks.json",
    shares_skills: true,
    after_setup: "Codex runs the hooks once you have trusted them under /hooks; the skills are $wrap-up and $coda.",
    locking_pid: |_| None,
    scratch_folders: Vec::new,
};
