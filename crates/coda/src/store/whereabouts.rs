//! Where a record's work is: in place, saved in this clone, or only in another.

use std::{
    cell::{LazyCell, OnceCell},
    collections::BTreeSet,
    path::Path,
};

use serde::Serialize;

use super::{
    Entry, Records, Shared, Source, Store,
    saved::{ClosedWork, SavedWork},
};
use crate::{
    Result,
    git::{ObjectId, Refs, Trees, short},
    record::{State, state_of},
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
    /// The names of the records among `closed` that were closed for good with their work not in place.
    pub fn not_in_place(&self, closed: &[ClosedWork]) -> Result<Vec<String>> {
        if closed.is_empty() {
            return Ok(Vec::new());
        }
        let refs = self.repo.refs()?;
        let records = self.list_at(&refs)?;
        let locator = self.locator(&records, &refs)?;
        let is_corrected =
            |it: &&Entry| it.closed_by.as_deref().and_then(state_of) == Some(State::Parked);
        let is_saved = |it: &&Entry| {
            locator.locate(it).is_ok_and(|it| it.whereabouts == Some(Whereabouts::Saved))
        };
        let entries = closed.iter().filter_map(|work| records.get(work.record.as_ref()?));
        Ok(entries
            .filter(|it| !is_corrected(it))
            .filter(is_saved)
            .map(|it| it.name.clone())
            .collect())
    }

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
    /// All that was saved for the record, if this clone has that.
    pub fn saved(&self, entry: &Entry) -> Result<Option<(SavedWork, Snapshot)>> {
        let saved = self.has_saved_work.then(|| self.store.saved_for(entry, self.records));
        let read =
            |work: SavedWork| Ok((work, Snapshot::read(&self.workspace.objects, work.commit)?));
        saved.transpose()?.flatten().map(read).transpose()
    }

    pub fn locate(&self, entry: &Entry) -> Result<Located> {
        let mut located = match self.saved(entry) {
            Ok(Some((work, snapshot))) => {
                Located { saved: Some(work), snapshot, ..Located::default() }
            }
            Ok(None) => self.as_recorded(entry)?,
            Err(error) => Located { unreadable: Some(error), ..self.as_recorded(entry)? },
        };
        for part in std::mem::take(&mut located.snapshot.parts) {
            let present = self.workspace.find(&part, located.saved.and_then(|it| it.placed_at))?;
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

    /// Whether its target has its commits and its changes.
    pub fn has_landed(&self, part: &Part) -> bool {
        let Workspace { repo, refs, targets, .. } = &self.workspace;
        let Some(name) = &part.branch else { return false };
        let has_changes = |tip| self.workspace.has_committed(Some(tip), part);
        let has_commits = |tip| part.head.is_none_or(|head| repo.descends(tip, head));
        // A branch that was wound back has landed, but these commits have not.
        let is_wound_back =
            |tip| part.head.is_some_and(|head| head != tip && repo.descends(head, tip));
        let landed = || self.store.landed(name, part.head, refs, targets);
        // Checking the changes first spares most proofs.
        let lines = || targets.iter().filter(|line| line.takes_work()).map(|line| line.tip);
        let is_edited = !part.changes.is_empty();
        match lines().find(|tip| !is_edited || has_changes(*tip)) {
            None => false,
            Some(tip) if is_edited && has_commits(tip) => true,
            Some(_) => !refs.branch(name).is_some_and(is_wound_back) && landed().is_some(),
        }
    }

    /// With no saved work, the record's own keys say what there was.
    fn as_recorded(&self, entry: &Entry) -> Result<Located> {
        let Workspace { refs, objects, targets, repo, .. } = &self.workspace;
        let (about, mut located) = (&entry.record.about, Located::default());
        for name in entry.record.branches(refs, targets) {
            let then = about.tip_of(name).filter(|tip| objects.had(tip));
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
        // A record on a branch comes with `git pull`, which leaves no note of that.
        let may_have_come =
            self.received.contains(&entry.name) || entry.source != Source::RecordRef;
        if may_have_come && self.lacks_files(entry, &located.snapshot.parts) {
            located.lacks.push(format!("the changes to {}", text::some_of(&about.files, 3)));
        }
        let stashes = about.stashes.iter().filter(is_missing).count();
        located.lacks.extend((stashes > 0).then(|| text::count(stashes, "stash")));
        Ok(located)
    }

    /// Whether its uncommitted files are neither here nor committed since. Where the record came from
    /// another clone, changes to them in this one are other work.
    pub(super) fn lacks_files(&self, entry: &Entry, parts: &[Part]) -> bool {
        let is_received = self.received.contains(&entry.name);
        let (about, objects) = (&entry.record.about, &self.workspace.objects);
        if about.files.is_empty() {
            return false;
        }
        let trunk = self.workspace.targets.trunk().map(|it| it.tip);
        let tips = parts
            .iter()
            .filter_map(|part| part.head)
            .chain(trunk.filter(|_| !is_received && parts.is_empty()));
        let mut now: Vec<_> = tips.filter_map(|tip| Trees::of(objects, Some(tip)).ok()).collect();
        let mut then = Trees::of(objects, about.first_tip()).ok();
        let by_this_user =
            LazyCell::new(|| self.committed_by_this_user(about.first_tip()?, trunk?));
        let mut is_here = |file: &String| {
            let before = then.as_mut().and_then(|then| then.file(file.as_ref()).ok());
            let mut after = now.iter_mut().filter_map(|it| it.file(file.as_ref()).ok());
            before.is_some_and(|before| after.any(|it| it != before))
                || match is_received {
                    true => {
                        before.is_some()
                            && by_this_user.as_ref().is_some_and(|it| it.contains(file))
                    }
                    false => self.is_uncommitted(file.as_ref()),
                }
        };
        if is_received {
            !about.files.iter().all(is_here)
        } else {
            !about.files.iter().any(&mut is_here)
        }
    }

    /// The files that this user's commits have changed between the two. Others change the trunk too.
    fn committed_by_this_user(&self, then: ObjectId, now: ObjectId) -> Option<BTreeSet<String>> {
        let repo = self.workspace.repo;
        let author = format!("--author=<{}>", repo.config.get("user.email")?);
        let git = repo.git().args(["log", "-z", "--format=", "--name-only", "--no-renames", "-F"]);
        let listed =
            git.args(["--no-show-signature", &author, &format!("{then}..{now}"), "--"]).text();
        Some(listed.ok()?.split('\0').map(str::to_owned).collect())
    }

    /// Whether nothing shows that the record was parked in this clone.
    pub(super) fn may_be_foreign(&self, entry: &Entry) -> bool {
        let shared = self
            .shared
            .get_or_init(|| self.store.shared(&self.records.entries, self.workspace.refs));
        let is_edited_here =
            || entry.record.about.files.iter().any(|it| self.is_uncommitted(it.as_ref()));
        self.received.contains(&entry.name)
            || !matches!(shared, Ok(shared) if !shared.holds(entry)) && !is_edited_here()
    }

    fn is_uncommitted(&self, file: &Path) -> bool {
        let checkouts = self.workspace.checkouts().unwrap_or_default().iter();
        let mut statuses = checkouts.filter_map(|it| self.workspace.status(&it.path).ok());
        statuses.any(|status| status.changed.iter().any(|row| row.path == file))
    }
}
