//! All that differs from one agent to the next.

use std::{env, path::PathBuf};

use coda::{Error, Result};

pub struct Agent {
    pub name: &'static str,
    /// The name of its program, which is also what `setup` calls it.
    pub program: &'static str,
    /// Parts of the path that it runs from, where its process has another name.
    pub install_folders: &'static [&'static str],
    /// The variables in which it names its session to the commands that it runs, the strongest first.
    pub session_variables: &'static [&'static str],
    /// The variable in which it gives them its pid.
    pub pid_variable: Option<&'static str>,
    /// The variable that moves its temp folder.
    pub temp_variable: Option<&'static str>,
    /// The variable that moves its settings, and where they are in the home folder otherwise.
    pub settings: (&'static str, &'static str),
    /// The file among its settings that holds its hooks.
    pub hooks_file: &'static str,
    /// It loads skills from `~/.agents/skills`, and not only from its settings.
    pub shares_skills: bool,
    /// What `setup` says when it is done.
    pub after_setup: &'static str,
    /// The pid in the reason of a worktree's lock, if the reason has this agent's own form.
    pub locking_pid: fn(&str) -> Option<u32>,
    /// Its scratch folders, each with the id of its session.
    pub scratch_folders: fn() -> Vec<(String, PathBuf)>,
}

impl Agent {
    pub fn declared_pid(&self) -> Option<u32> {
        variable(self.pid_variable?)?.parse().ok()
    }

    pub fn settings_folder(&self) -> Result<PathBuf> {
        let (moved_by, usual) = self.settings;
        variable(moved_by).map_or_else(|| Ok(home()?.join(usual)), |folder| Ok(folder.into()))
    }

    pub fn skills_folder(&self) -> Result<PathBuf> {
        Ok(if self.shares_skills { home()?.join(".agents") } else { self.settings_folder()? }
            .join("skills"))
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("there is no home folder").hint("set HOME"))
}
