//! Claude Code.

mod transcript;

use std::{
    env,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{
    agent::{Agent, Hooks, TempFolder, variable},
    transcript::name_above,
};

const TEMP_VARIABLE: &str = "CLAUDE_CODE_TMPDIR";

pub const AGENT: Agent = Agent {
    name: "Claude Code",
    program: "claude",
    install_folders: &["/claude-code/", "/claude/versions/"],
    session_variables: &["CLAUDE_CODE_SESSION_ID"],
    unnamed_shell: None,
    pid_variable: Some("CLAUDE_PID"),
    temp_variable: Some(TEMP_VARIABLE),
    settings_variable: ("CLAUDE_CONFIG_DIR", ""),
    settings: ".claude",
    hooks: Hooks {
        file: "settings.json",
        events: &["SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionEnd"],
        second: 1,
        has_comments: false,
        has_flat_answer: false,
    },
    shares_skills: false,
    after_setup: "In a new Claude Code session, /wrap-up ends the work and /coda parks it.",
    resume: "claude --resume ",
    locking_pid,
    own_worktrees: Some("/.claude/worktrees/"),
    temp_folders,
    transcripts: transcript::FORMAT,
};

/// Its locks read `claude session NAME (pid 123 start 456)`, or `claude agent …` for a subagent.
fn locking_pid(reason: &str) -> Option<u32> {
    let rest = reason.strip_prefix("claude session ").or(reason.strip_prefix("claude agent "))?;
    let (_, process) = rest.strip_suffix(')')?.rsplit_once(" (pid ")?;
    process.split(" start ").next()?.parse().ok()
}

/// They are `scratchpad` and `tasks` in `claude-UID/FOLDER/SESSION`.
fn temp_folders() -> Vec<TempFolder> {
    // On macOS it uses /tmp, whatever TMPDIR says.
    let usual =
        [env::temp_dir()].into_iter().chain(cfg!(target_os = "macos").then(|| "/tmp".into()));
    let temps = variable(TEMP_VARIABLE).map(PathBuf::from).into_iter().chain(usual);
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    let name = "claude";
    let own = temps.filter_map(|temp| temp.join(&name).canonicalize().ok()).unique();
    let sessions =
        own.flat_map(|own| walkdir::WalkDir::new(own).min_depth(2).max_depth(2)).flatten();
    let folders = sessions.flat_map(|session| {
        ["scratchpad", "tasks"].map(|name| TempFolder {
            agent: &AGENT,
            session: session.file_name().to_string_lossy().into_owned(),
            path: session.path().join(name),
            is_for,
            is_task_output: name == "tasks",
        })
    });
    folders.collect()
}

/// `FOLDER` is the path that the session began in, with a dash for all but ASCII letters and digits.
fn is_for(temp_folder: &Path, folder: &Path) -> bool {
    let dashed =
        |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    let name: Vec<u8> = folder.to_string_lossy().encode_utf16().map(dashed).collect();
    let own = name_above(temp_folder, 2);
    matches!(own.as_bytes().strip_prefix(&name[..]), Some([] | [b'-', ..]))
}
