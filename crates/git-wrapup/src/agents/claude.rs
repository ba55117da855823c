//! Claude Code.

use std::{env, path::PathBuf};

use super::agent::{Agent, variable};

const TEMP_VARIABLE: &str = "CLAUDE_CODE_TMPDIR";

pub const AGENT: Agent = Agent {
    name: "Claude Code",
    program: "claude",
    install_folders: &["/claude-code/", "/claude/versions/"],
    session_variables: &["CLAUDE_CODE_SESSION_ID"],
    pid_variable: Some("CLAUDE_PID"),
    temp_variable: Some(TEMP_VARIABLE),
    settings: ("CLAUDE_CONFIG_DIR", ".claude"),
    hooks_file: "settings.json",
    shares_skills: false,
    after_setup: "In a new Claude Code session, /wrap-up ends the work and /coda parks it.",
    locking_pid,
    scratch_folders,
};

/// Its locks read `claude session NAME (pid 123 start 456)`, or `claude agent …` for a subagent.
fn locking_pid(reason: &str) -> Option<u32> {
    let rest = reason.strip_prefix("claude session ").or(reason.strip_prefix("claude agent "))?;
    let (_, process) = rest.strip_suffix(')')?.rsplit_once(" (pid ")?;
    process.split(" start ").next()?.parse().ok()
}

/// They are `claude-UID/FOLDER/SESSION/scratchpad` in the temp folder.
fn scratch_folders() -> Vec<(String, PathBuf)> {
    let temp = variable(TEMP_VARIABLE).map_or_else(env::temp_dir, PathBuf::from);
    #[cfg(unix)]
    let own = temp.join(format!("claude-{}", rustix::process::getuid().as_raw()));
    #[cfg(not(unix))]
    let own = temp.join("claude");
    let sessions = |own| walkdir::WalkDir::new(own).min_depth(2).max_depth(2);
    own.canonicalize()
        .into_iter()
        .flat_map(sessions)
        .flatten()
        .filter_map(|folder| {
            Some((folder.file_name().to_str()?.to_owned(), folder.path().join("scratchpad")))
        })
        .collect()
}
