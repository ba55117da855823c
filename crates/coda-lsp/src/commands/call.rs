//! One call of a command, and what its arguments name.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use coda::{
    Error, Result,
    git::Repo,
    store::{Entry, Records, Store},
};
use lsp_types::MessageType;
use serde_json::Value;

use crate::{document::Document, editor::Editor, workspace::Workspace};

pub struct Call {
    pub editor: Editor,
    pub workspace: Arc<Workspace>,
    pub arguments: Vec<Value>,
}

impl Call {
    /// An argument as text. Helix sends whatever reads as JSON as that, so `4` may be either.
    pub fn argument(&self, index: usize) -> Option<String> {
        match self.arguments.get(index)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    /// What an argument names: a file, an open document, or both.
    pub fn file(&self, index: usize) -> (Option<PathBuf>, Option<&Document>) {
        self.argument(index).map(|file| self.workspace.resolve(&file)).unwrap_or_default()
    }

    /// The repository of the file that an argument names, or with none, all of the workspace's.
    pub fn repos(&self, index: usize) -> Result<Vec<Repo>> {
        match self.file(index).0 {
            Some(file) => Ok(vec![self.workspace.repo_at(Some(&file))?]),
            None => Ok(self.workspace.repos()),
        }
    }

    /// The worktrees that the person works in: that of the file or folder that an argument names, or
    /// with none, those of the workspace.
    pub fn places(&self, index: usize) -> Vec<Repo> {
        if let Some(file) = self.file(index).0 {
            return Vec::from_iter(self.workspace.repo_at(Some(&file)));
        }
        // Helix adds a folder for any file that it opens, and stays where it is.
        let most = if self.editor.is_helix { 1 } else { usize::MAX };
        self.workspace.folders.iter().take(most).flat_map(|folder| Repo::open(folder)).collect()
    }

    /// The record that the first argument names, as a file or by a part of its name, and all the
    /// records of its repository.
    pub fn record(&self) -> Result<(Store, Entry, Records)> {
        let name = self.argument(0).ok_or_else(|| Error::new("name a record, or give its file"))?;
        let find = |store: Store, part: &str| {
            let records = store.list()?;
            Ok((store, records.find(part)?.clone(), records))
        };
        let (file, document) = self.file(0);
        // A bare word is a part of a name, even where some folder is called so too.
        if let Some(file) = file.filter(|_| document.is_some() || name.contains(['/', '\\'])) {
            let store = Store::open(&self.workspace.repo_at(Some(&file))?)?;
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !store.holds(&file) {
                let error = Error::new(format!("{name} is not a record"));
                return Err(error.hint("open a parked thread first"));
            }
            return find(store, &name);
        }
        let repos = self.repos(1)?;
        let (mut found, missed): (Vec<_>, Vec<_>) =
            repos.iter().map(|repo| find(Store::open(repo)?, &name)).partition(Result::is_ok);
        if found.len() > 1 {
            return Err(Error::new(format!("`{name}` names a record in more than one repository"))
                .hint("give the record's file"));
        }
        let answer = found.pop().or(missed.into_iter().next());
        answer.unwrap_or_else(|| Err(Error::new("this workspace is not in a git repository")))
    }

    /// The files of the worktree at `top` that have unsaved changes, other than records.
    pub fn unsaved_in(&self, store: &Store, top: &Path) -> Vec<String> {
        let mut unsaved = self.workspace.unsaved_in(top);
        unsaved.retain(|file| !store.holds(&top.join(file)));
        unsaved
    }

    pub fn say(&self, message: &str) {
        self.editor.say(MessageType::Info, message);
    }
}
