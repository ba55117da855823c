//! A merge, cherry-pick or revert that has stopped for the person to finish.

use std::{fs, path::Path};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    Result, file,
    git::{Git, ObjectId},
};

const MESSAGE: &str = "MERGE_MSG";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merging {
    command: Command,
    /// The ids of the commits that it takes in.
    commits: Vec<String>,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Command {
    Merge,
    CherryPick,
    Revert,
}

impl Command {
    fn head(self) -> &'static str {
        match self {
            Self::Merge => "MERGE_HEAD",
            Self::CherryPick => "CHERRY_PICK_HEAD",
            Self::Revert => "REVERT_HEAD",
        }
    }
}

impl Merging {
    /// What is under way in the worktree with this git directory.
    pub fn read(git_dir: &Path) -> Option<Self> {
        // Each of them writes a message, so a worktree with none costs no run of git.
        let message = fs::read(git_dir.join(MESSAGE)).ok()?;
        let message = String::from_utf8_lossy(&message).into_owned();
        [Command::Merge, Command::CherryPick, Command::Revert].into_iter().find_map(|command| {
            let listed = match command {
                Command::Merge => fs::read_to_string(git_dir.join(command.head())).ok(),
                _ => Git::in_git_dir(git_dir)
                    .args(["rev-parse", "--verify", command.head()])
                    .text()
                    .ok(),
            };
            let commits = listed?.lines().map(str::to_owned).collect();
            Some(Self { command, commits, message: message.clone() })
        })
    }

    pub fn commits(&self) -> impl Iterator<Item = ObjectId> {
        self.commits.iter().filter_map(|id| id.parse().ok())
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    /// Makes git take it to be under way.
    pub fn begin(&self, git_dir: &Path) -> Result<()> {
        file::replace(&git_dir.join(MESSAGE), self.message.as_bytes())?;
        let (head, commits) = (self.command.head(), self.commits().join("\n"));
        match self.command {
            Command::Merge => file::replace(&git_dir.join(head), format!("{commits}\n").as_bytes()),
            _ => Git::in_git_dir(git_dir)
                .detached()
                .args(["update-ref", "--no-deref", head, &commits])
                .run(),
        }
    }

    /// Reverses [`Self::begin`], unless something else is under way now.
    pub fn end(&self, git_dir: &Path) -> Result<()> {
        match Self::read(git_dir) {
            Some(now) if now.commits != self.commits => Ok(()),
            // This drops the message too, and touches neither the index nor a file.
            _ => ["merge", "cherry-pick"].into_iter().try_for_each(|command| {
                Git::in_git_dir(git_dir).detached().args([command, "--quit"]).run()
            }),
        }
    }
}
