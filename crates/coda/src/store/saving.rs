//! Saves a record's work as the record is committed.

use super::{
    Entry, Located, Records, Store, Whereabouts,
    saved::{SavedWork, key},
};
use crate::{
    Error, Result, fault,
    record::Record,
    saved::{Capture, Files, Snapshot, Workspace},
};

/// What work a record gets.
#[derive(Clone, Copy)]
pub enum Saving<'a> {
    Take(Files<'a>),
    /// That of the record which it supersedes.
    Inherit,
}

/// What to tell the person.
#[derive(Clone, Debug, Default)]
pub struct Receipt {
    /// What was saved, in a few words.
    pub saved: Option<String>,
    pub not_saved: Vec<String>,
}

impl Receipt {
    fn of(snapshot: &Snapshot) -> Self {
        let saved = Some(snapshot.summary()).filter(|summary| !summary.is_empty());
        Self { saved, not_saved: snapshot.left_out.clone() }
    }

    /// The words are parked all the same.
    pub(super) fn failed(cause: Error) -> Self {
        Self { saved: None, not_saved: vec![format!("the work: {}", cause.with_hint())] }
    }
}

impl Store {
    /// Saves the work of an open record that has none saved, as one that an earlier release parked.
    /// Returns the record's name.
    pub fn save_late(&self, entry: &Entry, records: &Records) -> Result<String> {
        let Entry { name, record, .. } = entry;
        if !entry.is_open() || !entry.committed {
            let state = if entry.is_open() { "a draft" } else { "closed" };
            return Err(Error::new(format!("{name} is {state}"))
                .hint("only the work of a committed, open record is sent"));
        }
        let (_lock, refs) = (self.lock()?, self.repo.refs()?);
        let locator = self.locator(records, &refs)?;
        let located = locator.locate(entry)?;
        if located.saved.is_none() && located.whereabouts != Some(Whereabouts::Elsewhere) {
            // Other threads may share a long-lived branch with it.
            let is_loose = record.about.branches.is_empty() && record.about.worktrees.is_empty();
            let files = if is_loose { Files::Only(&record.about.files) } else { Files::All };
            self.take_work(&locator.workspace, &entry.key(), record, files)?;
        }
        Ok(name.clone())
    }

    /// The caller holds the lock. Work that was saved before, for this draft or for the record that it
    /// corrects, is saved anew only while it is in place. Otherwise the saved copy may be the last.
    pub(super) fn save_work(
        &self,
        workspace: &Workspace,
        name: &str,
        record: &Record,
        saving: Saving,
    ) -> Result<Receipt> {
        let key = key(name, record);
        let was_saved = self.saved_as(&key)?.is_some();
        if was_saved || !record.supersedes.is_empty() {
            let records = self.list_at(workspace.refs)?;
            let earlier = if was_saved { records.get(name) } else { corrected(&records, record) };
            if let Some(earlier) = earlier {
                let located = self.locator(&records, workspace.refs)?.locate(earlier)?;
                let is_here = located.whereabouts.is_none_or(|it| it == Whereabouts::Here)
                    || located.saved.is_some() && has_only_gone_on(workspace, &located)?;
                let is_own = located.saved.is_none_or(|work| !work.received);
                if !(is_here && is_own) || matches!(saving, Saving::Inherit) {
                    let Some(work) = located.saved else { return Ok(Receipt::default()) };
                    return self.keep(&key, work).map(|()| Receipt::of(&located.snapshot));
                }
            }
        }
        let Saving::Take(files) = saving else { return Ok(Receipt::default()) };
        self.take_work(workspace, &key, record, files)
    }

    fn take_work(
        &self,
        workspace: &Workspace,
        key: &str,
        record: &Record,
        files: Files,
    ) -> Result<Receipt> {
        let capture = Capture { workspace, files, is_record: &|file| self.holds(file) };
        let Some(snapshot) = capture.take(&record.about)? else { return Ok(Receipt::default()) };
        let commit = snapshot.write(&workspace.objects)?;
        fault::point("work written");
        self.keep(key, SavedWork::new(commit, false))?;
        Ok(Receipt::of(&snapshot))
    }
}

/// Whether each part that is not in place has been edited or committed anew where it was parked,
/// rather than cleared away.
fn has_only_gone_on(workspace: &Workspace, located: &Located) -> Result<bool> {
    for (part, present) in located.snapshot.parts.iter().zip(&located.present) {
        if present.is_none() && !workspace.has_gone_on(part)? {
            return Ok(false);
        }
    }
    Ok(located.snapshot.stashes.iter().all(|stash| workspace.has_stash(stash.id)))
}

/// The committed record about the same work that `record` supersedes, past any drafts in between.
fn corrected<'a>(records: &'a Records, record: &Record) -> Option<&'a Entry> {
    let earlier = |later: &Record| records.get(later.supersedes.first()?);
    let line = std::iter::successors(earlier(record), |it| earlier(&it.record));
    let found = line.take(records.entries.len()).find(|it| it.committed);
    found.filter(|it| it.record.about == record.about)
}
