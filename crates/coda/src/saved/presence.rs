//! Whether this clone has saved work in place, as it was or as the person has carried it on.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use jiff::{SignedDuration, Timestamp};

use super::{
    compare::{Compared, compare},
    disk::OnDisk,
    snapshot::{Change, Part},
    workspace::Workspace,
};
use crate::{
    Result,
    checkout::{self, Checkout},
    git::{ObjectId, Trees, reflog},
};

/// What a branch is called when work has to be restored beside its own.
pub const BESIDE: &str = "-parked";

/// How the moves of HEAD that clear no work away begin in its reflog.
const PROGRESS: [&str; 7] = ["commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am"];

/// The time of a file may lag by this much.
const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(10);

/// Where a part of saved work is in place.
#[derive(Debug, Clone, PartialEq)]
pub enum Present {
    In(PathBuf),
    /// It is only commits, and its branch has them. No worktree has that checked out.
    OnBranch,
}

impl Workspace<'_> {
    /// `placed_at` is when the work was parked or restored in this clone. Work that never was in place
    /// here cannot have gone on here: what looks like more of it is an earlier state.
    pub fn find(&self, part: &Part, placed_at: Option<Timestamp>) -> Result<Option<Present>> {
        let tip = part.branch.as_ref().and_then(|name| self.refs.branch(name));
        let is_on_branch = tip.is_some_and(|tip| self.has_commits(tip, part.head));
        let own = self.checkout_of(part)?;
        if is_on_branch && part.changes.is_empty() {
            return Ok(Some(own.map_or(Present::OnBranch, |it| Present::In(it.path.clone()))));
        }
        let others = self.checkouts()?.iter().filter(|other| match (&part.branch, &other.branch) {
            (None, _) if other.is_detached => {
                other.head.is_some_and(|head| self.has_commits(head, part.head))
            }
            (Some(name), Some(others)) if name != others && other.head == part.head => {
                let was_renamed = tip.is_none() && !part.changes.is_empty();
                others.contains(BESIDE) || was_renamed && self.targets.get(others).is_none()
            }
            _ => false,
        });
        for checkout in own.filter(|_| is_on_branch).into_iter().chain(others) {
            let is_there = match placed_at {
                Some(_) => self.has_changes(&checkout.path, part)?,
                None => {
                    self.has_only(&checkout.path, part)? || self.has_committed(checkout.head, part)
                }
            };
            if is_there {
                return Ok(Some(Present::In(checkout.path.clone())));
            }
        }
        let Some(own) = self.worked_on_since(part, placed_at)? else { return Ok(None) };
        let is_cleared = |one: &Compared| {
            one.index_is_clean && one.file_is_clean && !(one.has_file && one.has_index)
        };
        let is_any_cleared = self.uncommitted(&own.path, part)?.iter().any(is_cleared);
        Ok((!is_any_cleared).then(|| Present::In(own.path.clone())))
    }

    /// The part's checkout, if its reflog shows nothing but work there since `placed_at`: no reset,
    /// and no switch.
    pub fn worked_on_since(
        &self,
        part: &Part,
        placed_at: Option<Timestamp>,
    ) -> Result<Option<&Checkout>> {
        let (Some(own), Some(since)) = (self.checkout_of(part)?, placed_at) else {
            return Ok(None);
        };
        // A reflog has whole seconds. Its file's time shows whether the last entry came first.
        let file = checkout::git_dir(self.repo, &own.path)?.join("logs/HEAD").metadata();
        let written = file.ok().and_then(|file| Timestamp::try_from(file.modified().ok()?).ok());
        if written.is_some_and(|written| since.duration_since(written) > CLOCK_TICK) {
            return Ok(Some(own));
        }
        let since = since.as_second();
        let log = reflog::read(self.repo.git_in(&own.path), &["HEAD"])?;
        let mut moves = log.values().flatten();
        let is_break = |step: &reflog::Move| match step.message.starts_with("reset") {
            true => step.time >= since,
            false => step.time > since && !PROGRESS.iter().any(|it| step.message.starts_with(it)),
        };
        let reaches_back = moves.clone().any(|step| step.time <= since);
        Ok((reaches_back && !moves.any(is_break)).then_some(own))
    }

    /// Whether the checkout's uncommitted work is exactly the part's.
    pub fn has_only(&self, top: &Path, part: &Part) -> Result<bool> {
        let status = self.status(top)?;
        let saved: HashSet<&Path> = part.changes.iter().map(|change| &*change.path).collect();
        let is_same = |one: &Compared| one.has_file && one.has_index;
        Ok(status.changed.iter().all(|row| saved.contains(&*row.path))
            && compare(self.repo, top, &status, &part.changes)?.iter().all(is_same))
    }

    /// Whether the commit `tip` has all of the part's changes.
    pub fn has_committed(&self, tip: Option<ObjectId>, part: &Part) -> bool {
        let all = || -> Result<bool> {
            let (mut then, mut now) =
                (Trees::of(&self.objects, part.head)?, Trees::of(&self.objects, tip)?);
            for change in &part.changes {
                let [base, now] =
                    [then.file(&change.path)?, now.file(&change.path)?].map(|it| Some(it?.id));
                let text = || self.objects.blob(&now?).ok();
                if base == now || now != change.file.blob() && !self.goes_on(change, base, text) {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        all().unwrap_or(false)
    }

    /// Whether its branch has new commits, or its checkout other changes.
    pub fn has_gone_on(&self, part: &Part) -> Result<bool> {
        let Some(own) = self.checkout_of(part)? else { return Ok(false) };
        let compared = compare(self.repo, &own.path, &*self.status(&own.path)?, &part.changes)?;
        Ok(own.head != part.head || !compared.iter().all(Compared::fits))
    }

    fn checkout_of(&self, part: &Part) -> Result<Option<&Checkout>> {
        part.branch.as_ref().map_or(Ok(None), |branch| self.checkout_on(branch))
    }

    /// The changes to those paths that no commit has touched since.
    fn uncommitted<'a>(&self, top: &Path, part: &'a Part) -> Result<Vec<Compared<'a>>> {
        let status = self.status(top)?;
        let mut then = Trees::of(&self.objects, part.head)?;
        let mut now = Trees::of(&self.objects, status.head)?;
        let mut compared = compare(self.repo, top, &status, &part.changes)?;
        compared.retain(|one| then.file(&one.change.path).ok() == now.file(&one.change.path).ok());
        Ok(compared)
    }

    /// Whether each file has what was saved, and perhaps more.
    fn has_changes(&self, top: &Path, part: &Part) -> Result<bool> {
        let status = self.status(top)?;
        let mut then = Trees::of(&self.objects, part.head)?;
        let mut now = Trees::of(&self.objects, status.head)?;
        for one in compare(self.repo, top, &status, &part.changes)? {
            let (path, base) = (&one.change.path, then.file(&one.change.path)?);
            let is_unstaged = base == now.file(path)? && one.index_is_clean && !one.has_index;
            let is_file = matches!(one.now, OnDisk::File { .. });
            let text = || is_file.then(|| std::fs::read(top.join(path)).ok())?;
            if is_unstaged
                || !(one.has_file || self.goes_on(one.change, base.map(|it| it.id), text))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a later text of the file still has every line that the saved one added to `base`, and
    /// lacks those that it removed.
    fn goes_on(
        &self,
        change: &Change,
        base: Option<ObjectId>,
        later: impl FnOnce() -> Option<Vec<u8>>,
    ) -> bool {
        let OnDisk::File { id, filtered: false, .. } = change.file else { return false };
        let base = base.map_or(Ok(Vec::new()), |base| self.objects.blob(&base));
        let (Ok(base), Ok(saved), Some(now)) = (base, self.objects.blob(&id), later()) else {
            return false;
        };
        let mut counts: HashMap<&[u8], [usize; 3]> = HashMap::new();
        for (nth, text) in [&base, &saved, &now].into_iter().enumerate() {
            text.lines().for_each(|line| counts.entry(line).or_default()[nth] += 1);
        }
        let mut changed = counts.values().filter(|[base, saved, _]| base != saved).peekable();
        changed.peek().is_some()
            && changed
                .all(|[base, saved, now]| if saved > base { now >= saved } else { now < base })
    }
}
