//! What the repository says about one document. It is cached, so that a keystroke runs no git.

use std::path::{Path, PathBuf};

use coda::{Result, git::Repo, record, store::Store};

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct RepoView {
    /// The top of the worktree whose files the document names.
    pub root: Option<PathBuf>,
    /// Its name as a record, if it is in the folder of records.
    pub name: Option<String>,
    pub committed_text: Option<String>,
    /// Committed, and neither resumed nor superseded.
    pub is_parked: bool,
    /// The record that closed this one.
    pub closed_by: Option<String>,
    pub is_discarded: bool,
    /// No worktree has its branch, so the files at `root` are not the ones that it names.
    pub is_about_another_branch: bool,
    /// It was resumed, and no later record has taken its thread up.
    pub can_reopen: bool,
    /// For a record in a repository: every record there, and whether it is open.
    pub records: Vec<(String, bool)>,
}

impl RepoView {
    /// Fills in as much as can be read. The records are listed only for a document that is one:
    /// by its folder, or by its front matter, which `is_record` tells.
    pub fn read(&mut self, repo: &Repo, path: Option<&Path>, is_record: bool) -> Result<()> {
        self.root = Some(repo.root().to_owned());
        let store = Store::open(repo)?;
        let held = path.filter(|path| store.holds(path));
        self.name = held.and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
        if self.name.is_none() && !is_record {
            return Ok(());
        }
        let refs = repo.refs()?;
        let records = store.list_at(&refs)?;
        if let Some(entry) = self.name.as_ref().and_then(|name| records.get(name)) {
            self.committed_text = entry.committed.then(|| store.text(entry)).transpose()?;
            self.is_parked = entry.committed && entry.is_open();
            self.closed_by = entry.closed_by.clone();
            let own = &entry.record.about.branches;
            self.is_about_another_branch = own.iter().any(|name| refs.branch(name).is_some())
                && refs.head.as_ref().is_some_and(|head| !own.contains(head));
            self.can_reopen =
                entry.closed_by.is_some() && records.successors(entry).next().is_none();
        } else {
            self.is_discarded = self.name.as_ref().is_some_and(|name| store.is_discarded(name));
        }
        self.records = records.entries.iter().map(|it| (it.name.clone(), it.is_open())).collect();
        Ok(())
    }

    pub fn is_committed(&self) -> bool {
        self.committed_text.is_some()
    }

    /// It was discarded, resumed or replaced, and was never committed.
    pub fn is_closed_draft(&self) -> bool {
        self.is_discarded || self.closed_by.is_some() && !self.is_committed()
    }

    pub fn state(&self) -> Option<record::State> {
        record::state_of(self.name.as_deref()?)
    }

    /// A record that closes another, and so has no next action of its own.
    pub fn is_transition(&self) -> bool {
        self.state().is_some_and(|state| state != record::State::Parked)
    }

    /// The open records that this one could supersede.
    pub fn other_open_records(&self) -> impl Iterator<Item = &str> {
        let open = self.records.iter().filter(|(_, is_open)| *is_open).map(|(name, _)| &**name);
        open.filter(|name| Some(*name) != self.name.as_deref())
    }
}
