//! Runs git against a remote, with a time limit and no prompt.

use std::{sync::mpsc, time::Duration};

use coda::{
    Context, Error, Result,
    git::{Git, Repo},
};

const DEFAULT_SECONDS: u64 = 10;

/// Standard output, or why the remote did not answer.
pub fn run(repo: &Repo, git: Git) -> Result<String> {
    let set = repo.config.get("wrapup.fetchtimeout");
    let seconds = set
        .map_or(Ok(DEFAULT_SECONDS), str::parse)
        .context("wrapup.fetchTimeout is no number of seconds")?;
    let mut command = git
        .env("GIT_ASKPASS", "")
        .env("SSH_ASKPASS_REQUIRE", "never")
        .env("GCM_INTERACTIVE", "never")
        .into_command();
    // ssh asks on the terminal itself, whatever its standard input is. A new session has none.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: setsid is async-signal-safe, and the closure touches no memory.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            Ok(rustix::process::setsid().map(drop)?)
        });
    }
    let child = command.spawn().context("cannot run git")?;
    #[cfg(unix)]
    let group = rustix::process::Pid::from_child(&child);
    let (finished, result) = mpsc::channel();
    std::thread::spawn(move || finished.send(child.wait_with_output()));
    let Ok(output) = result.recv_timeout(Duration::from_secs(seconds)) else {
        // On SIGTERM git removes its lock files.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::TERM);
        return Err(Error::new(format!("no answer within {seconds} s"))
            .hint("if the remote is only slow, raise wrapup.fetchTimeout"));
    };
    let output = output.context("cannot run git")?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::new(without_credentials(&Git::complaint(&output.stderr).message))),
    }
}

/// git quotes a remote's URL in some complaints, and a URL may hold a token.
fn without_credentials(message: &str) -> String {
    let word = |word: &str| match (word.split_once("://"), word.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}"),
        _ => word.to_owned(),
    };
    message.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
