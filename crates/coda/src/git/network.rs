//! Runs git against a remote, always with a time limit.

use std::{
    process::{Child, Output},
    sync::mpsc,
    time::Duration,
};

use super::{Git, Repo, command};
use crate::{Context, Error, ErrorKind, Result};

const DEFAULT_SECONDS: u64 = 10;
/// Added to the limit while a person may be typing a password.
const TYPING_SECONDS: u64 = 120;
/// Added to the limit for a large transfer with a remote that has just answered.
const TRANSFER_SECONDS: u64 = 900;

/// Standard output, or why the remote did not answer. It never prompts.
pub fn run(repo: &Repo, git: Git) -> Result<String> {
    within(timeout(repo)?, without_prompts(git))
}

/// As [`run`], but git may use the person's askpass program, or with `on_terminal` ask there.
pub fn run_with_login(repo: &Repo, on_terminal: bool, git: impl Fn() -> Git) -> Result<String> {
    with_login(timeout(repo)?, on_terminal, git)
}

/// As [`run_with_login`], with time for many megabytes. Call it only once the remote has answered.
pub fn transfer(repo: &Repo, on_terminal: bool, git: impl Fn() -> Git) -> Result<String> {
    with_login(timeout(repo)?.saturating_add(TRANSFER_SECONDS), on_terminal, git)
}

fn with_login(seconds: u64, on_terminal: bool, git: impl Fn() -> Git) -> Result<String> {
    if !on_terminal {
        return within(seconds, git().detached());
    }
    // The first try shows that the remote answers, so that a silent one gets no extra time.
    within(seconds, without_prompts(git())).or_else(|error| match error.kind {
        ErrorKind::Timeout => Err(error),
        _ => within(seconds.saturating_add(TYPING_SECONDS), git().env("GIT_TERMINAL_PROMPT", "1")),
    })
}

fn timeout(repo: &Repo) -> Result<u64> {
    let set = repo.config.get("wrapup.fetchtimeout");
    set.map_or(Ok(DEFAULT_SECONDS), str::parse)
        .context("wrapup.fetchTimeout is no number of seconds")
}

/// ssh asks on the terminal itself, whatever its standard input is, so it must have none.
fn without_prompts(git: Git) -> Git {
    let git = git.env("GIT_ASKPASS", "").env("SSH_ASKPASS_REQUIRE", "never");
    git.env("GCM_INTERACTIVE", "never").detached()
}

fn within(seconds: u64, git: Git) -> Result<String> {
    let output = git.spawn(|child| wait(seconds, child))?;
    Ok(String::from_utf8_lossy(&command::stdout(output)?).into_owned())
}

fn wait(seconds: u64, child: Child) -> Result<Output> {
    #[cfg(unix)]
    let pid = rustix::process::Pid::from_child(&child);
    let (finished, result) = mpsc::channel();
    std::thread::spawn(move || finished.send(child.wait_with_output()));
    if let Ok(output) = result.recv_timeout(Duration::from_secs(seconds)) {
        return output.context("cannot run git");
    }
    // On SIGTERM git removes its lock files. Only a detached git leads a process group.
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(pid, rustix::process::Signal::TERM)
        .or_else(|_| rustix::process::kill_process(pid, rustix::process::Signal::TERM));
    let error = Error::new(format!("no answer within {seconds} s")).of_kind(ErrorKind::Timeout);
    Err(error.hint("if the remote is only slow, raise wrapup.fetchTimeout"))
}
