//! Runs `git`.

use std::{
    ffi::OsStr,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Output, Stdio},
    time::Instant,
};

use super::ObjectId;
use crate::{Context, Error, Result, text};

/// What a hook or an alias leaves in the environment, and would point git at the wrong worktree.
const INHERITED: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"];

/// Some front ends set these, and they would change what a path names.
const PATH_RULES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

/// One run of `git`. It ignores replace refs, downloads nothing for a
/// partial clone, and leaves the index alone when it only reads.
#[must_use]
pub struct Git {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Git {
    /// git in `dir`, whichever repository the environment names.
    pub fn at(dir: &Path) -> Self {
        let mut git = Self::inheriting(dir);
        for name in INHERITED {
            git.command.env_remove(name);
        }
        git
    }

    /// git in a git directory, with no worktree to go by.
    pub fn in_git_dir(git_dir: &Path) -> Self {
        Self::at(git_dir).env("GIT_DIR", git_dir)
    }

    /// git in `dir`, honouring `GIT_DIR` and its like as the user's own git would.
    pub(super) fn inheriting(dir: &Path) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in PATH_RULES {
            command.env_remove(name);
        }
        Self { command, input: None }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Feeds `bytes` to git's standard input.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = Some(bytes.into());
        self
    }

    /// Makes `file` git's standard input.
    pub fn reading(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// Makes `file` git's standard output.
    pub fn writing(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    /// Makes `file` git's standard error.
    pub(super) fn logging(mut self, file: File) -> Self {
        self.command.stderr(file);
        self
    }

    /// Runs git in a session of its own. It has no terminal there, and a signal to this program's
    /// process group does not reach it.
    pub fn detached(mut self) -> Self {
        #[cfg(unix)]
        #[allow(unsafe_code)]
        // SAFETY: setsid is async-signal-safe, and the closure touches no memory.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut self.command, || {
                Ok(rustix::process::setsid().map(drop)?)
            });
        }
        self
    }

    /// Starts git, and calls `wait` for its outcome, of which the log gets the `status`.
    pub(super) fn spawn<T>(
        mut self,
        wait: impl FnOnce(Child) -> Result<T>,
        status: fn(&T) -> Option<ExitStatus>,
    ) -> Result<T> {
        let started = Instant::now();
        let child = self.command.spawn().context("cannot run git");
        let hint = "install git 2.39 or later, and put it on PATH";
        let output = child.map_err(|error| error.hint(hint)).and_then(wait);
        tracing::debug!(
            status = output.as_ref().ok().and_then(|output| status(output)?.code()),
            time = ?started.elapsed(),
            "git {}",
            text::line(&Vec::from_iter(self.command.get_args()).join(" ".as_ref()).to_string_lossy())
        );
        output
    }

    /// What git printed and its status. Fails only if git could not be started.
    pub fn output(mut self) -> Result<Output> {
        let input = self.input.take();
        let wait = |mut child: Child| {
            std::thread::scope(|scope| {
                if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
                    // If git stops reading, its status says why.
                    scope.spawn(move || stdin.write_all(&input));
                }
                child.wait_with_output().context("cannot run git")
            })
        };
        self.spawn(wait, |output| Some(output.status))
    }

    /// Standard output, or git's complaint.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.output()?;
        if status.success() { Ok(stdout) } else { Err(Self::complaint(&stderr)) }
    }

    /// Standard output without its last line break, or git's complaint.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    /// The one object id that git prints.
    pub fn id(self) -> Result<ObjectId> {
        self.text()?.parse().context("git printed no object id")
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// The line of git's standard error that says what went wrong.
    pub fn complaint(stderr: &[u8]) -> Error {
        let stderr = String::from_utf8_lossy(stderr);
        let mut lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines.clone().next().unwrap_or("git failed and did not say why");
        let marks = ["fatal: ", "error: ", "! "];
        let said = lines.find_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
        let said = said.unwrap_or(first);
        // A line that ends in a colon is followed by the file that it is about.
        let detail = lines.next().filter(|_| said.ends_with(':'));
        Error::new(detail.map_or(said.to_owned(), |detail| format!("{said} {detail}")))
    }
}

/// A path as git printed it.
pub fn path(bytes: &[u8]) -> PathBuf {
    bstr::ByteSlice::to_path_lossy(bytes).into_owned()
}

/// A path as git reads it with `-z`.
pub fn nul_ended(path: &Path) -> Vec<u8> {
    [path.as_os_str().as_encoded_bytes(), b"\0"].concat()
}
