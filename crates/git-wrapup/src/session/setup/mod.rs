//! Installs the skills and hooks for an agent. A plan is made whole before any of it is written, so
//! that it can be shown, and so that a refusal leaves nothing half installed.

mod ask_matt;
mod hooks;
mod skills;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result};
use etcetera::BaseStrategy;

use super::caller;
use crate::user_file::{self, line_ending, read};

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Claude,
    Codex,
    AskMatt,
    /// The man pages, each with its file name.
    Man(Vec<(String, String)>),
    /// Any other agent's folder of skills.
    Folder(PathBuf),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Install,
    Remove,
}

/// One file, as it is and as it will be. `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Where the file is the user's, what goes into it or comes out. The rest may hold an API key.
    pub entries: Vec<String>,
}

/// A file of the user's with our part in or out, and that part in words.
struct Edited {
    text: String,
    entries: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// Files that stay although they were to go, because somebody has edited them.
    pub kept: Vec<PathBuf>,
    /// Folders that go if the changes leave them empty.
    folders: Vec<PathBuf>,
}

pub fn plan(target: &Target, direction: Direction, here: &Path) -> Result<Plan> {
    let mut plan = Plan::default();
    match target {
        Target::Claude => {
            let folder = claude_folder()?;
            skills::plan(&mut plan, &folder.join("skills"), direction)?;
            plan.edit(folder.join("settings.json"), direction, hooks::merged)?;
        }
        Target::Codex => {
            skills::plan(&mut plan, &home()?.join(".agents/skills"), direction)?;
            plan.edit(codex_folder()?.join("hooks.json"), direction, hooks::merged)?;
        }
        Target::Folder(folder) => skills::plan(&mut plan, &here.join(folder), direction)?,
        Target::AskMatt => {
            for skill in ask_matt::installed(here)? {
                plan.edit(skill, direction, ask_matt::amended)?;
            }
        }
        Target::Man(pages) => {
            let folder = man_folder()?;
            for (name, page) in pages {
                let path = folder.join(name);
                plan.set(
                    read(&path)?,
                    path,
                    (direction == Direction::Install).then(|| page.clone()),
                );
            }
        }
    }
    Ok(plan)
}

/// How each agent that this user has stands with what `setup` would install.
pub fn diagnose() -> Result<String> {
    let mut news = Vec::new();
    for (name, word, target, folder) in [
        ("Claude Code", "claude", Target::Claude, claude_folder()?),
        ("Codex", "codex", Target::Codex, codex_folder()?),
    ] {
        if !folder.exists() {
            continue;
        }
        let has_plugin = read(&folder.join("settings.json"))?
            .is_some_and(|settings| settings.contains("\"git-wrapup@"));
        news.push(if has_plugin {
            format!("{name} has the plugin")
        } else if plan(&target, Direction::Install, &folder)?.changes.is_empty() {
            format!("{name} is set up")
        } else {
            format!("`git wrapup setup {word}` installs or updates the skills and hooks for {name}")
        });
    }
    Ok(if news.is_empty() {
        "neither Claude Code nor Codex is here".into()
    } else {
        news.join("; ")
    })
}

impl Plan {
    fn set(&mut self, before: Option<String>, path: PathBuf, after: Option<String>) {
        if before != after {
            self.changes.push(Change { path, before, after, entries: Vec::new() });
        }
    }

    fn edit(
        &mut self,
        path: PathBuf,
        direction: Direction,
        edit: fn(&str, Direction) -> Result<Edited>,
    ) -> Result<()> {
        let before = read(&path)?;
        let found = before.as_deref().unwrap_or_default();
        let Edited { text, entries } = edit(found, direction).context(path.display())?;
        if text != found {
            self.changes.push(Change { path, before, after: Some(text), entries });
        }
        Ok(())
    }

    pub fn carry_out(&self) -> Result<()> {
        // A running agent saves its own settings, perhaps while the person reads the plan.
        for change in &self.changes {
            if read(&change.path)? != change.before {
                return Err(Error::new(format!("{} has just changed", change.path.display()))
                    .hint("run this again"));
            }
        }
        for Change { path, after, .. } in &self.changes {
            match after {
                Some(text) => user_file::replace(path, text)?,
                None => fs::remove_file(path).map_err(|cause| Error::write(path, cause))?,
            }
        }
        for folder in &self.folders {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("there is no home folder").hint("set HOME"))
}

/// For each PREFIX/bin on PATH, man looks in PREFIX/share/man.
fn man_folder() -> Result<PathBuf> {
    let attempt = "cannot place the man pages";
    let program = env::current_exe().context(attempt)?;
    let data = match program.parent().filter(|folder| folder.ends_with("bin")) {
        Some(bin) => bin.with_file_name("share"),
        None => etcetera::base_strategy::Xdg::new().context(attempt)?.data_dir(),
    };
    Ok(data.join("man/man1"))
}

fn claude_folder() -> Result<PathBuf> {
    caller::variable("CLAUDE_CONFIG_DIR")
        .map_or_else(|| Ok(home()?.join(".claude")), |dir| Ok(dir.into()))
}

fn codex_folder() -> Result<PathBuf> {
    caller::variable("CODEX_HOME").map_or_else(|| Ok(home()?.join(".codex")), |dir| Ok(dir.into()))
}
