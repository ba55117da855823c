//! All that differs from one agent to the next.

use std::{
    env,
    path::{Path, PathBuf},
};

use coda::{Error, Result, text};

use super::transcript::Format;

#[derive(Debug)]
pub struct Agent {
    pub name: &'static str,
    /// The name of its program, which is also what `setup` calls it.
    pub program: &'static str,
    /// Parts of the path that it runs from, where its process has another name.
    pub install_folders: &'static [&'static str],
    /// The variables in which it names its session to the commands that it runs, the strongest first.
    pub session_variables: &'static [&'static str],
    /// For an agent that has none of those: the variable that says that it runs a command, and how to
    /// find in its transcripts which session does.
    pub unnamed_shell: Option<(&'static str, CallingSession)>,
    /// The variable in which it gives them its pid.
    pub pid_variable: Option<&'static str>,
    /// The variable that moves its temp folder.
    pub temp_variable: Option<&'static str>,
    /// The variable that moves its settings, and where they are in the folder that it names.
    pub settings_variable: (&'static str, &'static str),
    /// Where they are in the home folder otherwise.
    pub settings: &'static str,
    pub hooks: Hooks,
    /// It loads skills from `~/.agents/skills`, and not only from its settings.
    pub shares_skills: bool,
    /// What `setup` says when it is done.
    pub after_setup: &'static str,
    /// The command that resumes a session, up to its id.
    pub resume: &'static str,
    /// The pid in the reason of a worktree's lock, if the reason has this agent's own form.
    pub locking_pid: fn(&str) -> Option<u32>,
    /// Part of the path of the worktrees that it makes for a session as that begins.
    pub own_worktrees: Option<&'static str>,
    /// The folders that it keeps for its sessions in the temp folder.
    pub temp_folders: fn() -> Vec<TempFolder>,
    pub(crate) transcripts: Format,
}

/// Given the agent's transcripts, returns the id of a session.
type CallingSession = fn(Vec<(PathBuf, std::fs::Metadata)>) -> Option<String>;

#[derive(Debug)]
pub struct Hooks {
    /// The file among its settings that holds them.
    pub file: &'static str,
    /// The events of `hooks.json` that it gets.
    pub events: &'static [&'static str],
    /// How many of its units of time make a second.
    pub second: u64,
    /// That file may have comments.
    pub has_comments: bool,
    /// It reads a hook's text for the model from the top of the answer, and shows the person none.
    pub has_flat_answer: bool,
}

pub struct TempFolder {
    pub agent: &'static Agent,
    pub session: String,
    pub path: PathBuf,
    /// Whether the session of the temp folder at the first path may have begun in or below the second.
    pub is_for: fn(&Path, &Path) -> bool,
    /// The agent itself writes to it for as long as it runs.
    pub is_task_output: bool,
}

impl Agent {
    pub fn declared_pid(&self) -> Option<u32> {
        variable(self.pid_variable?)?.parse().ok()
    }

    /// The session that this command's environment names.
    pub fn named_session(&self) -> Option<String> {
        self.session_variables.iter().find_map(|name| variable(name))
    }

    pub fn settings_folder(&self) -> Result<PathBuf> {
        let (name, inside) = self.settings_variable;
        let moved = variable(name).map(|it| PathBuf::from(it).join(inside).components().collect());
        moved.map_or_else(|| Ok(home()?.join(self.settings)), Ok)
    }

    pub fn skills_folder(&self) -> Result<PathBuf> {
        Ok(if self.shares_skills { home()?.join(".agents") } else { self.settings_folder()? }
            .join("skills"))
    }

    pub fn resume_command(&self, id: &str) -> String {
        format!("{}{}", self.resume, text::shell_word(id))
    }

    pub(crate) fn transcript_folders(&self) -> Vec<PathBuf> {
        let settings = self.settings_folder().ok().and_then(|it| std::path::absolute(it).ok());
        settings
            .iter()
            .flat_map(|top| self.transcripts.folders.iter().map(|it| top.join(it)))
            .collect()
    }

    pub(crate) fn transcript_files(&self) -> Vec<(PathBuf, std::fs::Metadata)> {
        let mut found = Vec::new();
        self.transcript_folders().iter().for_each(|it| self.transcripts.find(it, 0, &mut found));
        found
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("there is no home folder").hint("set HOME"))
}
