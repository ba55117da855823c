//! The folder and the repository that the command runs in.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use coda::{Result, git::Repo, store::Store};
use git_wrapup::{journal, model::Suggestion};

use super::output;

/// Where `-C` has led, if it was given.
static FOLDER: OnceLock<PathBuf> = OnceLock::new();

pub fn change_to(directories: &[PathBuf]) -> Result<()> {
    for directory in directories.iter().filter(|directory| !directory.as_os_str().is_empty()) {
        std::env::set_current_dir(directory).map_err(|cause| {
            coda::Error::new(format!("cannot change to {}: {cause}", directory.display()))
                .hint("give -C a folder that exists")
        })?;
    }
    if !directories.is_empty() {
        _ = std::env::current_dir().map(|folder| FOLDER.set(folder));
    }
    Ok(())
}

pub fn repo() -> Result<Repo> {
    let repo = Repo::discover(".".as_ref())?;
    for id in journal::interrupted(&repo) {
        let undo = command(format!("undo {id}"));
        output::warn(format_args!(
            "clean-up {id} is unfinished; `{undo}` restores what it removed"
        ));
    }
    Ok(repo)
}

/// The repository and its records.
pub fn records() -> Result<(Repo, Store)> {
    let repo = repo()?;
    let store = store(&repo)?;
    Ok((repo, store))
}

/// It first warns of what a killed command left undone in the records.
pub fn store(repo: &Repo) -> Result<Store> {
    let store = Store::open(repo)?;
    store.take_unfinished().iter().for_each(output::warn);
    Ok(store)
}

/// `git wrapup` with these arguments, as [`suggested`].
pub fn command(arguments: String) -> Suggestion {
    suggested(Suggestion::new(arguments))
}

/// `command`, so that it acts on this repository from the person's own folder.
pub fn suggested(command: Suggestion) -> Suggestion {
    Suggestion { folder: command.folder.or(FOLDER.get().cloned()), ..command }
}

/// Another program's `command`, after a change to `folder` if the person is not there.
pub fn run_in(folder: Option<&Path>, command: &str) -> String {
    let is_here = |folder: &Path| {
        FOLDER.get().is_none() && std::env::current_dir().is_ok_and(|it| it == folder)
    };
    match folder.filter(|folder| folder.is_dir() && !is_here(folder)) {
        Some(folder) => {
            format!("cd {} && {command}", coda::text::shell_word(&folder.to_string_lossy()))
        }
        None => command.to_owned(),
    }
}
