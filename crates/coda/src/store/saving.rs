//! Saves a record's work as the record is committed.

use super::{
    Entry, Located, Records, Store, Whereabouts,
    saved::{SavedWork, key},
};
use crate::{
    Error, Result, fault,
    record::{About, Record},
    saved::{Capture, Files, Present, Snapshot, Workspace},
};

/// What work a record gets.
#[derive(Clone, Copy)]
pub enum Saving<'a> {
    /// As it is now, unless what was saved before may be the last copy of something.
    Take(Files<'a>),
    /// As it is now, whatever was saved before.
    Replace,
    /// That of the record which it supersedes.
    Inherit,
}

impl Saving<'_> {
    pub const ALL: Self = Self::Take(Files::All);
}

/// What to tell the person.
#[derive(Clone, Debug, Default)]
pub struct Receipt {
    /// What was saved, in a few words.
    pub saved: Option<String>,
    pub not_saved: Vec<String>,
    /// It is what was saved before, and not the checkout as it is now.
    pub is_earlier: bool,
}

impl Receipt {
    fn of(snapshot: &Snapshot) -> Self {
        let saved = Some(snapshot.summary()).filter(|summary| !summary.is_empty());
        Self { saved, not_saved: snapshot.left_out.clone(), is_earlier: false }
    }

    /// The words are parked all the same.
    pub(super) fn failed(cause: Error) -> Self {
        Self { not_saved: vec![format!("the work: {}", cause.with_hint())], ..Self::default() }
    }
}

impl Store {
    /// Saves the work of the open records that have none saved, such as those of an earlier release:
    /// of the `named` ones, and of any that were plainly parked here.
    pub fn save_late(&self, named: &[String]) -> Result<()> {
        let (keys, refs) = (self.keys(), self.repo.refs()?);
        let records = self.list_at(&refs)?;
        let locator = self.locator(&records, &refs)?;
        let has_work = |it: &&Entry| it.committed && it.record.about != About::default();
        for entry in records.open().filter(has_work).filter(|it| !keys.contains(&it.key())) {
            let (about, is_named) = (&entry.record.about, named.contains(&entry.name));
            if !is_named && locator.may_be_foreign(entry) {
                continue;
            }
            let located = locator.locate(entry)?;
            if located.saved.is_none()
                && located.whereabouts.is_some_and(|it| it != Whereabouts::Elsewhere)
            {
                // Other threads may share a long-lived branch with it.
                let is_loose = about.branches.is_empty() && about.worktrees.is_empty();
                let files = if is_loose { Files::Only(&about.files) } else { Files::All };
                let snapshot = self.capture(&locator.workspace, &entry.record, files)?;
                let _lock = self.lock()?;
                self.keep_snapshot(&locator.workspace, &entry.key(), snapshot)?;
            }
        }
        Ok(())
    }

    /// The caller holds the lock. Work may have been saved before, for this draft or for the record
    /// that it corrects.
    pub(super) fn save_work(
        &self,
        workspace: &Workspace,
        name: &str,
        record: &Record,
        saving: Saving,
    ) -> Result<Receipt> {
        let key = key(name, record);
        let snapshot = match saving {
            Saving::Take(files) => self.capture(workspace, record, files)?,
            Saving::Replace => self.capture(workspace, record, Files::All)?,
            Saving::Inherit => None,
        };
        let was_saved = self.saved_as(&key)?.is_some();
        if was_saved || !record.supersedes.is_empty() {
            let records = self.list_at(workspace.refs)?;
            let earlier = if was_saved { records.get(name) } else { corrected(&records, record) };
            let located = earlier.map(|it| self.locator(&records, workspace.refs)?.locate(it));
            if let Some(earlier) = located.transpose()? {
                let stays = match saving {
                    Saving::Take(_) => !is_carried_on(workspace, &earlier, snapshot.as_ref())?,
                    Saving::Replace => false,
                    Saving::Inherit => true,
                };
                match earlier.saved {
                    Some(work) if stays => {
                        self.keep(&key, work)?;
                        return Ok(Receipt { is_earlier: true, ..Receipt::of(&earlier.snapshot) });
                    }
                    None if stays => return Ok(Receipt::default()),
                    // With none of its own, it would be given that of the record which it corrects.
                    Some(_) => {
                        return self.keep_snapshot(
                            workspace,
                            &key,
                            snapshot.or(Some(Snapshot::default())),
                        );
                    }
                    None => {}
                }
            }
        }
        self.keep_snapshot(workspace, &key, snapshot)
    }

    fn capture(
        &self,
        workspace: &Workspace,
        record: &Record,
        files: Files,
    ) -> Result<Option<Snapshot>> {
        Capture { workspace, files, is_record: &|file| self.holds(file) }.take(&record.about)
    }

    fn keep_snapshot(
        &self,
        workspace: &Workspace,
        key: &str,
        snapshot: Option<Snapshot>,
    ) -> Result<Receipt> {
        let Some(snapshot) = snapshot else { return Ok(Receipt::default()) };
        let commit = snapshot.write(&workspace.objects)?;
        fault::point("work written");
        self.keep(key, SavedWork::new(commit, false))?;
        Ok(Receipt::of(&snapshot))
    }
}

/// Whether the work as it is `now` carries on from `earlier`, which may otherwise be the last copy of
/// something that was cleared away.
fn is_carried_on(workspace: &Workspace, earlier: &Located, now: Option<&Snapshot>) -> Result<bool> {
    let Some(saved) = earlier.saved else {
        return Ok(earlier.whereabouts != Some(Whereabouts::Elsewhere));
    };
    let is_any_new = now.is_some_and(|now| now.adds_to(&earlier.snapshot));
    let mut is_carried_on = saved.placed_at.is_some()
        && (is_any_new || earlier.whereabouts != Some(Whereabouts::Saved));
    for (part, present) in earlier.snapshot.parts.iter().zip(&earlier.present) {
        is_carried_on &= match present {
            Some(Present::In(top)) => {
                workspace.checkouts()?.iter().any(|it| it.path == *top && it.branch == part.branch)
                    || part.branch.is_none()
            }
            Some(Present::OnBranch) => true,
            None => workspace.worked_on_since(part, saved.placed_at)?.is_some(),
        };
    }
    Ok(is_carried_on)
}

/// The committed record about the same work that `record` supersedes, past any drafts in between.
fn corrected<'a>(records: &'a Records, record: &Record) -> Option<&'a Entry> {
    let earlier = |later: &Record| records.get(later.supersedes.first()?);
    let line = std::iter::successors(earlier(record), |it| earlier(&it.record));
    let found = line.take(records.entries.len()).find(|it| it.committed);
    found.filter(|it| it.record.about == record.about)
}
