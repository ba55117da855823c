//! Runs git against a remote. The time limit is on silence, so a slow line is no failure.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{Read, Seek},
    path::PathBuf,
    process::{Child, ExitStatus},
    sync::mpsc,
    time::{Duration, Instant},
};

use itertools::Itertools;

use super::{Git, Repo};
use crate::{Context, Error, ErrorKind, Result};

const DEFAULT_SECONDS: u64 = 10;
/// Added to the limit while a person may be typing a password.
const TYPING_SECONDS: u64 = 120;
/// Added to the limit for a large push. Over HTTP, git reports no progress while it sends.
const UPLOAD_SECONDS: u64 = 900;
/// Once the remote has answered, it may be silent for this many times the limit. Data comes in
/// packets of 64 kB, and a server that is busy sends a sign of life only every five seconds.
const SILENCE_FACTOR: u32 = 3;
/// How often a running git is checked for signs of life.
const POLL: Duration = Duration::from_millis(200);

/// `git fetch`, which is to write no ref but those that its refspecs name.
pub fn fetch(repo: &Repo) -> Git {
    // git reports the progress of a download only if it keeps that as a pack.
    let git = repo.git().args(["-c", "fetch.unpackLimit=1", "-c", "fetch.writeCommitGraph=false"]);
    let git = git.args(["fetch", "--progress", "--refmap=", "--no-tags", "--no-write-fetch-head"]);
    git.args(["--no-recurse-submodules", "--no-auto-maintenance"])
}

/// `git push` for our own bookkeeping. A `pre-push` hook is for the project's code, and is not run.
pub fn push(repo: &Repo) -> Git {
    let git = repo.git().args(["push", "--progress", "--no-verify", "--no-follow-tags"]);
    git.arg("--recurse-submodules=no")
}

/// Standard output, or why the remote did not answer. It never asks on the terminal.
pub fn run(repo: &Repo, git: Git) -> Result<String> {
    within(repo, timeout(repo)?, without_prompts(git))
}

/// As [`run`], but with `on_terminal` git may ask for a password there.
pub fn run_with_login(repo: &Repo, on_terminal: bool, git: impl Fn() -> Git) -> Result<String> {
    with_login(repo, timeout(repo)?, on_terminal, git)
}

/// As [`run_with_login`], with time for many megabytes. Call it only once the remote has answered.
pub fn upload(repo: &Repo, on_terminal: bool, git: impl Fn() -> Git) -> Result<String> {
    with_login(repo, timeout(repo)?.saturating_add(UPLOAD_SECONDS), on_terminal, git)
}

fn with_login(
    repo: &Repo,
    seconds: u64,
    on_terminal: bool,
    git: impl Fn() -> Git,
) -> Result<String> {
    if !on_terminal {
        return within(repo, seconds, git().detached());
    }
    // The first try shows that the remote answers, so that a silent one gets no extra time.
    within(repo, seconds, without_prompts(git())).or_else(|error| {
        let asking = git().env("GIT_TERMINAL_PROMPT", "1");
        match error.kind {
            ErrorKind::Timeout => Err(error),
            _ => within(repo, seconds.saturating_add(TYPING_SECONDS), asking),
        }
    })
}

fn timeout(repo: &Repo) -> Result<u64> {
    let set = repo.config.get("wrapup.fetchtimeout");
    set.map_or(Ok(DEFAULT_SECONDS), str::parse)
        .context("wrapup.fetchTimeout is not a number of seconds")
}

/// ssh asks on the terminal itself, whatever its standard input is, so it must have none.
/// `GIT_ASKPASS` stays, since editors log in through it with no prompt.
fn without_prompts(git: Git) -> Git {
    let ssh_askpass = std::env::var_os("SSH_ASKPASS_REQUIRE").unwrap_or("never".into());
    git.env("SSH_ASKPASS_REQUIRE", ssh_askpass).env("GCM_INTERACTIVE", "never").detached()
}

/// git writes to files, since an ssh that shares its connection would keep a pipe open. Its log has
/// a line for each packet and its progress, so the log grows for as long as the remote sends.
fn within(repo: &Repo, seconds: u64, git: Git) -> Result<String> {
    const NO_FILE: &str = "cannot make a temporary file";
    let file = || tempfile::tempfile().context(NO_FILE);
    let (stdout, log) = (file()?, file()?);
    let git = git.writing(stdout.try_clone().context(NO_FILE)?);
    let git = git.logging(log.try_clone().context(NO_FILE)?);
    let git = git.env("GIT_TRACE_PACKET", "2").env("GIT_TRACE_BARE", "1");
    let earlier = partial_packs(repo);
    let status =
        git.spawn(|child| wait(child, &log, Duration::from_secs(seconds)), Option::clone)?;
    if status.is_some_and(|status| status.success()) {
        return Ok(contents(&stdout));
    }
    let log = contents(&log);
    if log.contains("< PACK") {
        remove_partial_packs(repo, &earlier);
    }
    let silence = match status {
        Some(_) => return Err(reason(&log)),
        None if log.contains("< ") => "it stopped answering".into(),
        None => format!("no answer within {seconds} s"),
    };
    let error = Error::new(silence).of_kind(ErrorKind::Timeout);
    Err(error.hint("if the remote is only slow, raise wrapup.fetchTimeout"))
}

fn contents(mut file: &File) -> String {
    let mut bytes = Vec::new();
    _ = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `None` if git was ended because `log` stopped growing.
fn wait(mut child: Child, log: &File, limit: Duration) -> Result<Option<ExitStatus>> {
    #[cfg(unix)]
    let pid = rustix::process::Pid::from_child(&child);
    let (finished, result) = mpsc::channel();
    std::thread::spawn(move || finished.send(child.wait()));
    let (mut size, mut heard, mut limit_now) = (0, Instant::now(), limit);
    while heard.elapsed() < limit_now {
        if let Ok(status) = result.recv_timeout(POLL) {
            return status.map(Some).context("cannot run git");
        }
        let now = log.metadata().map_or(size, |it| it.len());
        if now > size {
            (size, heard, limit_now) = (now, Instant::now(), limit.saturating_mul(SILENCE_FACTOR));
        }
    }
    // On SIGTERM git removes its lock files. Only a detached git leads a process group.
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(pid, rustix::process::Signal::TERM)
        .or_else(|_| rustix::process::kill_process(pid, rustix::process::Signal::TERM));
    Ok(None)
}

/// What went wrong. git says only that it could not read from the remote; ssh has said why before.
fn reason(log: &str) -> Error {
    let lines = log.split(['\n', '\r']).map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.contains("packet: ")).collect_vec();
    if let Some(refusal) = lines.iter().find(|line| line.contains("Permission denied (")) {
        return Error::new(*refusal).hint("if your key has a passphrase, run `ssh-add` first");
    }
    match lines.iter().position(|line| line.starts_with("fatal: ")) {
        Some(at @ 1..) if lines[at].contains("Could not read from remote") => {
            Error::new(lines[at - 1])
        }
        _ => Git::complaint(lines.join("\n").as_bytes()),
    }
}

/// The downloads that git has begun and not finished.
fn partial_packs(repo: &Repo) -> HashSet<PathBuf> {
    let files = fs::read_dir(repo.common_dir.join("objects/pack")).into_iter().flatten().flatten();
    let partial = files.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"tmp_pack_"));
    partial.map(|file| file.path()).collect()
}

/// git leaves a broken download behind. One that still grows belongs to another git.
fn remove_partial_packs(repo: &Repo, earlier: &HashSet<PathBuf>) {
    std::thread::sleep(2 * POLL);
    for pack in partial_packs(repo).difference(earlier) {
        let idle = fs::metadata(pack).and_then(|it| it.modified()).map(|time| time.elapsed());
        if matches!(idle, Ok(Ok(idle)) if idle >= POLL) {
            _ = fs::remove_file(pack);
        }
    }
}
