//! A folder in the sandbox, and the things that people do in one.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Run, Sandbox, Survey, binary};

#[derive(Clone)]
pub struct Checkout {
    pub sandbox: Sandbox,
    pub path: PathBuf,
}

impl Checkout {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.sandbox.command(program);
        command.current_dir(&self.path);
        command
    }

    /// Runs git, which must succeed, and returns its output without the last line break.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).ok().stdout.trim_end().to_owned()
    }

    pub fn try_git(&self, args: &[&str]) -> Run {
        Run::of(self.command("git").args(args))
    }

    /// Runs a shell script, every command of which must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Run::of(self.command("sh").args(["-ec", script])).ok().stdout.trim_end().to_owned()
    }

    /// Runs a script that may mount things, unseen by any other process. `None`, and a reported skip,
    /// on a system that does not allow that.
    pub fn with_own_mounts(&self, script: &str) -> Option<Run> {
        let unshared = |script| {
            let mut command = self.command("unshare");
            command.args(["--map-root-user", "--mount", "sh", "-ec", script]);
            command
        };
        if !unshared("true").output().is_ok_and(|output| output.status.success()) {
            crate::tools::skip("mount namespaces are not available");
            return None;
        }
        Some(Run::of(&mut unshared(script)))
    }

    /// The mode and contents of everything in the folder, but for its own git directory.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let own = self.path.join(".git");
        let entries =
            walkdir::WalkDir::new(&self.path).into_iter().filter_entry(|entry| entry.path() != own);
        let describe = |entry: walkdir::DirEntry| {
            let (path, found) = (entry.path(), entry.path().symlink_metadata().unwrap());
            let contents = match fs::read_link(path) {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) if found.is_file() => fs::read(path).unwrap(),
                Err(_) => Vec::new(),
            };
            (path.strip_prefix(&self.path).unwrap().to_owned(), (found.mode(), contents))
        };
        entries.flatten().map(describe).collect()
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, file: &str, body: &str) {
        self.write(file, format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("chmod +x '{file}'"));
    }

    /// Waits until a script has made `file`.
    #[track_caller]
    pub fn wait_for(&self, file: &str) {
        self.sh(&format!(
            "for i in $(seq 3000); do test -e '{file}' && exit; sleep 0.02; done; false"
        ));
    }

    pub fn wrapup_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(binary("git-wrapup"));
        command.args(args);
        command
    }

    pub fn wrapup(&self, args: &[&str]) -> Run {
        Run::of(&mut self.wrapup_command(args))
    }

    /// `git wrapup survey --json`, which fetches.
    #[track_caller]
    pub fn survey(&self) -> Survey {
        self.survey_with(&[])
    }

    #[track_caller]
    pub fn survey_with(&self, flags: &[&str]) -> Survey {
        Survey(self.wrapup(&[&["survey", "--json"], flags].concat()).ok().json())
    }

    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, file: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path.join(file)).unwrap()
    }

    #[track_caller]
    pub fn rev(&self, name: &str) -> String {
        self.git(&["rev-parse", "--verify", "--end-of-options", name])
    }

    pub fn has_branch(&self, name: &str) -> bool {
        self.try_git(&["show-ref", "--verify", &format!("refs/heads/{name}")]).code == Some(0)
    }

    /// Writes and commits one file, and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, file: &str, contents: &str, message: &str) -> String {
        self.write(file, contents);
        self.git(&["add", "--", file]);
        self.git(&["commit", "-qm", message]);
        self.rev("HEAD")
    }

    /// Makes a branch off `main` with one commit, and goes back to `main`.
    #[track_caller]
    pub fn branch(&self, name: &str, file: &str, contents: &str) -> String {
        self.git(&["switch", "-qc", name, "main"]);
        let tip = self.commit(file, contents, &format!("Work on {name}"));
        self.git(&["switch", "-q", "main"]);
        tip
    }

    /// Runs a script in which git takes the time to be so many hours ago.
    #[track_caller]
    pub fn sh_hours_ago(&self, hours: i64, script: &str) {
        let time = jiff::Timestamp::now().as_second() - hours * 3_600;
        self.sh(&format!(
            "export GIT_AUTHOR_DATE='{time} +0000' GIT_COMMITTER_DATE='{time} +0000'\n{script}"
        ));
    }

    /// Squashes `branch` onto `main`, which must be checked out, and pushes. Returns the new commit.
    #[track_caller]
    pub fn squash(&self, branch: &str) -> String {
        self.git(&["merge", "-q", "--squash", &format!("refs/heads/{branch}")]);
        self.git(&["commit", "-qm", &format!("Squash {branch}")]);
        self.git(&["push", "-q", "origin", "main"]);
        self.rev("HEAD")
    }

    /// Checks `branch` out in a new worktree, `folder` of the sandbox.
    #[track_caller]
    pub fn worktree(&self, folder: &str, branch: &str) -> Checkout {
        let worktree = self.sandbox.at(folder);
        self.git(&["worktree", "add", "-q", worktree.path.to_str().unwrap(), branch]);
        worktree
    }

    /// The id that a survey gives this folder as an item of `kind`.
    pub fn id(&self, kind: &str) -> String {
        format!("{kind}:{}", self.path.display())
    }
}
