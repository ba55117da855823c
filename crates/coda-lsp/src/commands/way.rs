//! A thread, as seen from where the person is.

use std::path::{Path, PathBuf};

use coda::{
    Result,
    store::{self, Entry, Since, Store, Whereabouts},
};
use serde_json::{Value, json};

use super::call::Call;
use crate::rows;

pub struct Way<'a> {
    pub call: &'a Call,
    pub store: Store,
    pub entry: Entry,
    pub since: Since,
    /// The worktrees of its repository that the person works in.
    pub places: Vec<PathBuf>,
}

impl<'a> Way<'a> {
    pub fn find(call: &'a Call) -> Result<Self> {
        let (mut store, entry, records) = call.record()?;
        let mut places = call.places(1);
        places.retain(|place| place.common_dir == store.repo().common_dir);
        if let Some(first) = places.first() {
            store = Store::open(first)?;
        }
        let mut since = store.since(&entry, &records)?;
        let mut others = places.iter().skip(1);
        if let Some(own) = others.find(|place| place.work_dir == since.worktree) {
            store = Store::open(own)?;
            since = store.since(&entry, &records)?;
        }
        let places = places.iter().chain([store.repo()]).map(|it| it.root().to_owned()).collect();
        Ok(Self { call, store, entry, since, places })
    }

    /// It also holds where there is nowhere to go, as for a branch that is gone for good.
    pub fn is_there(&self) -> bool {
        let Since { worktree, command, work, .. } = &self.since;
        match worktree {
            Some(top) => self.places.contains(top),
            None => command.is_none() && work.whereabouts != Some(Whereabouts::Elsewhere),
        }
    }

    /// The file to start in. This checkout's copy would be the wrong one while no worktree has the work.
    pub fn location(&self) -> Option<(PathBuf, Option<u32>)> {
        self.since.location.clone().filter(|_| self.since.worktree.is_some() || self.is_there())
    }

    /// Why the person is not at the work, if they are not.
    pub fn distance(&self) -> Vec<String> {
        let Since { worktree, branch, notice, .. } = &self.since;
        let own = match (worktree, branch.as_ref().or(self.entry.record.about.branches.first())) {
            _ if self.is_there() => None,
            (Some(top), _) => Some(format!("Its work is in the worktree {}.", name_of(top))),
            (None, _) if !notice.is_empty() => None,
            (None, Some(branch)) => {
                Some(format!("Its work is on {branch}, which is not checked out."))
            }
            (None, None) => Some("Its work is not checked out.".into()),
        };
        own.into_iter().chain(notice.iter().cloned()).collect()
    }

    /// Shows `location`, or else the record. A narrow editor cuts the message, so the command is first,
    /// unless the person has chosen to stay.
    pub fn show(
        &self,
        location: Option<(PathBuf, Option<u32>)>,
        opening: &str,
        closed: bool,
    ) -> Result<Value> {
        let own_file = || self.store.file(&self.entry).map(|file| (file, None));
        let (file, line) = location.map_or_else(own_file, Ok)?;
        self.call.editor.show(&file, line);
        let mut said = Vec::from_iter(self.since.command.clone());
        said.extend(self.distance());
        let at = if closed && !self.is_there() { 0 } else { said.len() };
        said.insert(at, format!("{opening}: {}", rows::next_action(&self.entry)));
        said.extend(self.since.changes.iter().cloned());
        // Helix does not read a file again when it changes, as it does when the branch is switched.
        let buffer = self
            .call
            .workspace
            .open_at(&file)
            .filter(|it| self.call.editor.is_helix && !it.is_edited);
        if buffer.is_some_and(|it| store::read(&file).is_ok_and(|now| now != it.source())) {
            said.insert(0, ":reload-all shows the files as they are now".into());
        }
        self.call.say(&said.join(" · "));
        let (record, path) = (&self.entry.name, file.to_string_lossy());
        Ok(json!({"record": record, "path": path, "line": line, "closed": closed}))
    }
}

pub fn name_of(worktree: &Path) -> String {
    worktree.file_name().unwrap_or_default().display().to_string()
}
