//! Takes a snapshot of the work that a record is about. It writes objects, and nothing else.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{
    compare::index_of,
    disk::{self, Blobs, OnDisk},
    merging::Merging,
    snapshot::{Change, MAX_BYTES, MAX_PATHS, Part, Snapshot, Stash},
    workspace::Workspace,
};
use crate::{
    Result,
    checkout::{self, Checkout},
    git::{self, Changed, ObjectId, Staged, Trees},
    record::About,
    text,
};

/// A sentence names this many files.
const NAMED: usize = 3;

/// Which uncommitted files are a thread's.
#[derive(Clone, Copy)]
pub enum Files<'a> {
    /// All that are where its work is checked out. The stashes made there are its own too.
    All,
    /// The person has seen the grouping, and the rest belongs to other threads.
    Only(&'a [String]),
}

pub struct Capture<'a> {
    pub workspace: &'a Workspace<'a>,
    pub files: Files<'a>,
    /// Whether a file is a record, and so no work.
    pub is_record: &'a dyn Fn(&Path) -> bool,
}

impl Capture<'_> {
    /// `None` where there is nothing that a long-lived branch on a remote lacks.
    pub fn take(&self, about: &About) -> Result<Option<Snapshot>> {
        let (mut snapshot, mut room) = (Snapshot::default(), MAX_BYTES);
        let checkouts = self.checkouts(about)?;
        for checkout in &checkouts {
            let part = self.checked_out(checkout, &mut room, &mut snapshot.left_out)?;
            snapshot.parts.push(part);
        }
        let Workspace { refs, objects, targets, .. } = self.workspace;
        let set_aside = checkouts.iter().filter_map(|checkout| checkout.branch.as_ref());
        for name in about.branches.iter().chain(set_aside).unique() {
            let tip = refs.branch(name).or(about.tip_of(name).filter(|tip| objects.has(tip)));
            if tip.is_some() && snapshot.parts.iter().all(|it| it.branch.as_ref() != Some(name)) {
                snapshot.parts.push(self.committed(Some(name), tip));
            }
        }
        let loose = about.tips.iter().skip(about.branches.len()).filter_map(|it| it.parse().ok());
        for tip in loose.filter(|tip| objects.has(tip)) {
            let has_it = |head: ObjectId| self.workspace.repo.descends(head, tip);
            if !snapshot.parts.iter().filter_map(|part| part.head).any(has_it) {
                let line = targets.iter().find(|line| refs.branch(&line.name) == Some(tip));
                snapshot.parts.push(self.committed(line.map(|line| &line.name), Some(tip)));
            }
        }
        snapshot.stashes = self.stashes(about, &snapshot.parts)?;
        snapshot.parts.retain(|part| !self.is_shared(part));
        Ok((snapshot != Snapshot::default()).then_some(snapshot))
    }

    /// A record names neither the main worktree nor a long-lived branch. Work in the one and on the
    /// other shows only as a tip that no branch or worktree accounts for.
    fn checkouts(&self, about: &About) -> Result<Vec<&Checkout>> {
        let all = self.workspace.checkouts()?;
        let is_named =
            |it: &&Checkout| it.branch.as_ref().is_some_and(|name| about.branches.contains(name));
        let is_loose = |it: &&Checkout| {
            let line = |name: &String| self.workspace.targets.get(name).is_some();
            it.head.is_none() || it.branch.as_ref().is_none_or(line)
        };
        let (main, linked): (Vec<_>, Vec<_>) =
            all.iter().filter(is_loose).filter(|it| !is_named(it)).partition(|it| it.is_main);
        let linked = linked.into_iter().filter(|it| about.names_worktree(&it.path)).collect_vec();
        let tips = about.tips.get(about.branches.len()..).unwrap_or_default();
        let is_about = |main: &&Checkout| {
            let has_its_tip = main.head.is_some_and(|head| tips.contains(&head.to_string()));
            let is_all = about.branches.is_empty() && about.worktrees.is_empty();
            let is_unborn = main.head.is_none() && !about.files.is_empty();
            let is_accounted_for =
                matches!(self.files, Files::All) && linked.iter().any(|it| it.head == main.head);
            is_all && (!tips.is_empty() || is_unborn) || has_its_tip && !is_accounted_for
        };
        let main = main.into_iter().filter(is_about).collect_vec();
        Ok(all.iter().filter(is_named).chain(linked).chain(main).collect())
    }

    fn committed(&self, branch: Option<&String>, head: Option<ObjectId>) -> Part {
        let upstream = branch.and_then(|name| self.workspace.repo.config.upstream(name));
        // A remote that is given as a URL may hold a password.
        let upstream = upstream.filter(|(remote, _)| !remote.contains([':', '/']));
        let upstream = upstream.map(|(remote, name)| (remote.to_owned(), name.to_owned()));
        Part { branch: branch.cloned(), upstream, head, ..Part::default() }
    }

    fn checked_out(
        &self,
        checkout: &Checkout,
        room: &mut u64,
        left_out: &mut Vec<String>,
    ) -> Result<Part> {
        let (repo, top) = (self.workspace.repo, &checkout.path);
        let (status, git_dir) = (self.workspace.status(top)?, checkout::git_dir(repo, top)?);
        let only: Option<HashSet<&str>> = match self.files {
            Files::All => None,
            Files::Only(files) => Some(files.iter().map(String::as_str).collect()),
        };
        let is_own = |row: &&Changed| {
            only.as_ref().is_none_or(|only| only.contains(&*row.path.to_string_lossy()))
                && !(self.is_record)(&top.join(&row.path))
        };
        let mut rows = status.changed.iter().filter(is_own).collect_vec();
        for (only_untracked, noun) in [(true, "untracked file"), (false, "changed file")] {
            let before = rows.len();
            rows.retain(|row| before <= MAX_PATHS || only_untracked && !row.untracked);
            if rows.len() < before {
                let count = text::count(before - rows.len(), noun);
                left_out.push(format!("{count}, since at most {MAX_PATHS} files are saved"));
            }
        }
        let changes = self.changes(top, status.head, &rows, room, left_out)?;
        let in_steps = ["rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG"];
        if in_steps.iter().any(|name| git_dir.join(name).exists()) {
            let command = git::operation(&git_dir).unwrap_or("command");
            left_out.push(format!("the remaining steps of the {command} that is under way"));
        }
        let merging = Merging::read(&git_dir).filter(|_| only.is_none() || !changes.is_empty());
        Ok(Part { changes, merging, ..self.committed(status.branch.as_ref(), status.head) })
    }

    fn changes(
        &self,
        top: &Path,
        head: Option<ObjectId>,
        rows: &[&Changed],
        room: &mut u64,
        left_out: &mut Vec<String>,
    ) -> Result<Vec<Change>> {
        let mut leave_out = |paths: Vec<&Path>, why: &str| {
            let names = paths.iter().map(|path| path.to_string_lossy()).collect_vec();
            let said = format!("{} ({why})", text::some_of(&names, NAMED));
            left_out.extend((!names.is_empty()).then_some(said));
        };
        let mut head = Trees::of(&self.workspace.objects, head)?;
        let mut changes: BTreeMap<PathBuf, Change> = BTreeMap::new();
        let (mut to_read, mut nested, mut staged_too_large) = (Vec::new(), Vec::new(), Vec::new());
        let size = |id| self.workspace.objects.header(&id).map_or(0, |(_, size)| size);
        for &row in rows {
            let (index, intended) = match row.untracked {
                true => (Vec::new(), false),
                false => index_of(row, head.file(&row.path)?),
            };
            if row.is_staged && index.iter().any(|it| size(it.id) > MAX_BYTES) {
                staged_too_large.push(&*row.path);
                continue;
            }
            let is_folder = top.join(&row.path).symlink_metadata().is_ok_and(|it| it.is_dir());
            let is_submodule = is_folder && index.iter().any(|it| it.mode == Staged::SUBMODULE);
            if is_folder && row.untracked || is_submodule {
                nested.push(&*row.path);
                if !row.is_staged {
                    continue;
                }
            }
            // What git neither tracks nor lists as untracked is ignored.
            if !is_folder && (row.untracked || intended || !index.is_empty()) {
                to_read.push(&*row.path);
            }
            let file = if is_submodule { OnDisk::Submodule } else { OnDisk::Missing };
            let change = Change { path: row.path.clone(), index, intended, file };
            changes.entry(row.path.clone()).or_insert(change);
        }
        leave_out(nested, "another repository: park in there too");

        let size = |path| disk::find(top, path).map_or(0, |found| found.len());
        let sized = to_read.into_iter().unique().map(|path| (size(path), path)).sorted();
        let fits =
            |(size, _): &(u64, _)| room.checked_sub(*size).map(|left| *room = left).is_some();
        let (small, large): (Vec<_>, Vec<_>) = sized.partition(fits);
        let small = small.into_iter().map(|(_, path)| path).collect_vec();
        let large =
            large.into_iter().sorted_by_key(|it| Reverse(it.0)).map(|it| it.1).collect_vec();
        let files = disk::read(self.workspace.repo, top, &small, Blobs::Write)?;
        let files = small.iter().copied().zip(files).collect_vec();
        let unread = files.iter().filter(|(_, file)| *file == OnDisk::Unread);
        leave_out(unread.map(|(path, _)| *path).collect(), "cannot be read");
        for (path, file) in files.into_iter().chain(large.iter().map(|it| (*it, OnDisk::Unread))) {
            changes.get_mut(path).expect("each path that is read has a change").file = file;
        }
        leave_out(
            [staged_too_large, large].concat(),
            &format!("past the limit of {} MB", MAX_BYTES / 1_000_000),
        );
        let (safe, odd): (Vec<_>, Vec<_>) = changes.into_values().partition(Change::is_safe);
        leave_out(odd.iter().map(|change| &*change.path).collect(), "git refuses such a name");
        Ok(safe)
    }

    /// On a long-lived branch or none, only a stash of the very same commit belongs to this work.
    fn stashes(&self, about: &About, parts: &[Part]) -> Result<Vec<Stash>> {
        let base = |id| self.workspace.objects.commit(&id).ok()?.parents.first().copied();
        let was_made_here = |stash: &git::reflog::Move| {
            let on = git::reflog::stashed_on(&stash.message);
            let branch = on.filter(|name| self.workspace.refs.branch(name).is_some());
            let is_of =
                |part: &Part| branch == part.branch.as_deref() && base(stash.id) == part.head;
            about.branches.iter().any(|name| on == Some(name)) || parts.iter().any(is_of)
        };
        let listed = self.workspace.stashes()?.iter().rev().filter(|stash| {
            about.stashes.contains(&stash.id.to_string())
                || matches!(self.files, Files::All) && was_made_here(stash)
        });
        Ok(listed.map(|stash| Stash { id: stash.id, message: stash.message.clone() }).collect())
    }

    fn is_shared(&self, part: &Part) -> bool {
        let Workspace { repo, targets, .. } = self.workspace;
        let line = part.branch.as_ref().map_or(targets.trunk(), |name| targets.get(name));
        let is_in_line = |head| line.is_some_and(|line| repo.descends(line.tip, head));
        part.changes.is_empty() && part.merging.is_none() && part.head.is_none_or(is_in_line)
    }
}
