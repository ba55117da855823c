//! What the repository says of one document. It is read off the main thread and then kept, so that
//! a keystroke runs no git.

use std::path::PathBuf;

use coda::{record, store::Store};

use crate::{document::Document, workspace::Workspace};

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Standing {
    /// The top of the worktree whose files the document speaks of.
    pub root: Option<PathBuf>,
    /// Its name as a record, if it is in the folder of records.
    pub name: Option<String>,
    pub committed_text: Option<String>,
    /// The record that closed this one.
    pub closed_by: Option<String>,
    /// For a record in a repository: every record there, and whether it is open.
    pub records: Vec<(String, bool)>,
}

impl Standing {
    /// Without a repository, or with one that cannot be read, the document stands alone.
    pub fn read(workspace: &Workspace, document: &Document) -> Self {
        let mut standing = Self::default();
        if let Err(error) = standing.fill(workspace, document)
            && standing.root.is_some()
        {
            eprintln!("coda-lsp: cannot read the records for {}: {error}", document.uri);
        }
        standing
    }

    fn fill(&mut self, workspace: &Workspace, document: &Document) -> coda::Result<()> {
        let repo = workspace.repo_at(document.path.as_deref())?;
        self.root = Some(repo.root().to_owned());
        let store = Store::open(&repo)?;
        let held = document.path.as_deref().filter(|path| store.holds(path));
        self.name = held.and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
        if !document.is_record(self) {
            return Ok(());
        }
        let records = store.list()?;
        if let Some(entry) = self.name.as_ref().and_then(|name| records.get(name)) {
            self.committed_text = entry.committed.then(|| store.text(entry)).transpose()?;
            self.closed_by = entry.closed_by.clone();
        }
        let listed = records.entries.iter().map(|entry| (entry.name.clone(), entry.is_open()));
        self.records = listed.collect();
        Ok(())
    }

    pub fn is_committed(&self) -> bool {
        self.committed_text.is_some()
    }

    /// A record that closes another, and so has no next action of its own.
    pub fn is_transition(&self) -> bool {
        self.name
            .as_deref()
            .and_then(record::state_of)
            .is_some_and(|state| state != record::State::Parked)
    }

    /// Committed, and neither resumed nor superseded.
    pub fn is_parked(&self) -> bool {
        self.is_committed() && !self.is_transition() && self.closed_by.is_none()
    }

    /// The open records that this one could supersede.
    pub fn other_open_records(&self) -> impl Iterator<Item = &str> {
        let all = self.records.iter();
        all.filter(|(name, is_open)| *is_open && Some(name) != self.name.as_ref())
            .map(|(name, _)| &**name)
    }
}
