//! Where a record's work is: in place, saved in this clone, or only in another.

use std::{cell::OnceCell, collections::BTreeSet, path::Path};

use serde::Serialize;

use super::{Entry, Records, Shared, Store, saved::SavedWork};
use crate::{
    Result,
    git::{ObjectId, Refs, Trees, short},
    saved::{Part, Present, Snapshot, Workspace},
    text,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Whereabouts {
    Here,
    /// It can be restored.
    Saved,
    /// This clone lacks some of it.
    Elsewhere,
}

/// A record's work, and how much of it this clone has.
#[derive(Debug, Clone, Default)]
pub struct Located {
    /// `None` where the record has no work, or all of it has landed.
    pub whereabouts: Option<Whereabouts>,
    pub saved: Option<SavedWork>,
    /// What was saved, or else the branches that the record names. Parts that have landed are left out.
    pub snapshot: Snapshot,
    /// For each part of the snapshot, where it is in place.
    pub present: Vec<Option<Present>>,
    /// What only another clone has, in a few words each.
    pub lacks: Vec<String>,
    /// Why saved work that is here cannot be read.
    pub unreadable: Option<crate::Error>,
}

/// Finds the work of any number of records, and reads the clone once for all of them.
pub struct Locator<'a> {
    store: &'a Store,
    records: &'a Records,
    pub workspace: Workspace<'a>,
    has_saved_work: bool,
    received: BTreeSet<String>,
    shared: OnceCell<Result<Shared>>,
}

impl Store {
    pub fn locator<'a>(&'a self, records: &'a Records, refs: &'a Refs) -> Result<Locator<'a>> {
        Ok(Locator {
            store: self,
            records,
            workspace: Workspace::new(&self.repo, refs)?,
            has_saved_work: !self.keys().is_empty(),
            // Without it, a record from elsewhere is still known by what this clone lacks.
            received: self.exchanged().map(|it| it.received).unwrap_or_default(),
            shared: OnceCell::new(),
        })
    }
}

impl Locator<'_> {
    pub fn locate(&self, entry: &Entry) -> Result<Located> {
        let objects = &self.workspace.objects;
        let read = || -> Result<_> {
            let saved = self.store.saved_for(entry, self.records)?;
            saved.map(|work| Ok((work, Snapshot::read(objects, work.commit)?))).transpose()
        };
        let mut located = match if self.has_saved_work { read() } else { Ok(None) } {
            Ok(Some((work, snapshot))) => {
                Located { saved: Some(work), snapshot, ..Located::default() }
            }
            Ok(None) => self.as_recorded(entry)?,
            Err(error) => Located { unreadable: Some(error), ..self.as_recorded(entry)? },
        };
        for part in std::mem::take(&mut located.snapshot.parts) {
            let present = self.workspace.find(&part)?;
            if present.is_some() || !self.has_landed(&part) {
                located.snapshot.parts.push(part);
                located.present.push(present);
            }
        }
        let (about, stashes) = (&entry.record.about, &located.snapshot.stashes);
        let is_in_place = located.present.iter().all(Option::is_some)
            && stashes.iter().all(|stash| self.workspace.has_stash(stash.id));
        let has_unsaved = || {
            let mut stashes = about.stashes.iter().filter_map(|id| id.parse().ok());
            stashes.any(|id| self.workspace.has_stash(id))
                || about.files.iter().any(|file| self.is_uncommitted(file.as_ref()))
        };
        let has_work = !located.present.is_empty() || !stashes.is_empty();
        located.whereabouts = match (located.lacks.is_empty(), is_in_place) {
            _ if located.unreadable.is_some() => Some(Whereabouts::Elsewhere),
            (false, _) => Some(Whereabouts::Elsewhere),
            (true, false) => Some(Whereabouts::Saved),
            (true, true) => (has_work || has_unsaved()).then_some(Whereabouts::Here),
        };
        Ok(located)
    }

    /// Whether it is only commits, and their target has them.
    pub fn has_landed(&self, part: &Part) -> bool {
        let Workspace { refs, targets, .. } = &self.workspace;
        let Some(name) = part.branch.as_ref().filter(|_| part.changes.is_empty()) else {
            return false;
        };
        // A branch that was wound back has landed, but these commits have not.
        let is_wound_back =
            |tip| part.head.is_some_and(|head| head != tip && self.store.repo.descends(head, tip));
        !refs.branch(name).is_some_and(is_wound_back)
            && self.store.landed(name, part.head, refs, targets).is_some()
    }

    /// With no saved work, the record's own keys say what there was.
    fn as_recorded(&self, entry: &Entry) -> Result<Located> {
        let Workspace { refs, objects, targets, repo, .. } = &self.workspace;
        let (about, mut located) = (&entry.record.about, Located::default());
        for name in entry.record.branches(refs, targets) {
            let then = about.tip_of(name).filter(|tip| objects.has(tip));
            let pushed = self.workspace.on_remote(name).map(|(_, tip)| tip);
            let pushed = pushed.filter(|tip| then.is_none_or(|then| repo.descends(*tip, then)));
            let is_behind = |tip: &ObjectId| then.is_some_and(|then| repo.descends(then, *tip));
            let own = refs.branch(name).map(|tip| then.filter(|_| is_behind(&tip)).unwrap_or(tip));
            if let Some(head) = own.or(pushed).or(then) {
                let part = Part { branch: Some(name.into()), head: Some(head), ..Part::default() };
                located.snapshot.parts.push(part);
            }
        }
        let shared = self.shared.get_or_init(|| self.store.shared(&self.records.entries, refs));
        // What no remote has was parked here, so what is missing is not in another clone.
        if !shared.as_ref().map_err(Clone::clone)?.holds(entry) {
            return Ok(located);
        }
        let is_missing = |id: &&String| id.parse().is_ok_and(|id| !objects.has(&id));
        for (nth, tip) in about.tips.iter().enumerate().filter(|(_, tip)| is_missing(tip)) {
            let of = about.branches.get(nth).map(|name| format!(" of {name}")).unwrap_or_default();
            located
                .lacks
                .extend(tip.parse().ok().map(|id| format!("the commit {}{of}", short(&id))));
        }
        if self.lacks_files(entry, &located.snapshot.parts) {
            located.lacks.push(format!("the changes to {}", text::some_of(&about.files, 3)));
        }
        let stashes = about.stashes.iter().filter(is_missing).count();
        located.lacks.extend((stashes > 0).then(|| text::count(stashes, "stash")));
        Ok(located)
    }

    /// Whether its uncommitted files stayed in the clone that it was parked in.
    fn lacks_files(&self, entry: &Entry, parts: &[Part]) -> bool {
        let (about, objects) = (&entry.record.about, &self.workspace.objects);
        let is_received = self.received.contains(&entry.name);
        // A long-lived branch changes for other reasons too.
        let trunk = self.workspace.targets.trunk().filter(|_| !is_received).map(|it| it.tip);
        let tips = parts.iter().filter_map(|part| part.head).chain(trunk);
        let mut now: Vec<_> = tips.filter_map(|tip| Trees::of(objects, Some(tip)).ok()).collect();
        let mut then = Trees::of(objects, about.first_tip()).ok();
        let mut is_here = |file: &String| {
            let file = Path::new(file);
            let before = then.as_mut().and_then(|then| then.file(file).ok());
            before.is_some_and(|before| {
                now.iter_mut().any(|it| it.file(file).is_ok_and(|it| it != before))
            }) || !is_received && self.is_uncommitted(file)
        };
        match is_received {
            true => !about.files.iter().all(is_here),
            false => !about.files.is_empty() && !about.files.iter().any(&mut is_here),
        }
    }

    fn is_uncommitted(&self, file: &Path) -> bool {
        let checkouts = self.workspace.checkouts().unwrap_or_default().iter();
        let mut statuses = checkouts.filter_map(|it| self.workspace.status(&it.path).ok());
        statuses.any(|status| status.changed.iter().any(|row| row.path == file))
    }
}
