//! Whether this clone has saved work in place, as it was or as the person has carried it on.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use bstr::ByteSlice;

use super::{
    compare::{Compared, compare},
    disk::OnDisk,
    snapshot::Part,
};
use crate::{
    Result,
    checkout::{self, Checkout},
    git::{
        ObjectId, Objects, Refs, Repo, Status, Trees,
        reflog::{self, Move},
    },
    target::Targets,
};

/// A clone as it is now. Each part is read when it is first needed, and only once.
pub struct Workspace<'a> {
    pub repo: &'a Repo,
    pub refs: &'a Refs,
    pub objects: Objects,
    pub targets: Targets,
    checkouts: OnceCell<Result<Vec<Checkout>>>,
    stashes: OnceCell<Result<Vec<Move>>>,
    statuses: RefCell<HashMap<PathBuf, Rc<Status>>>,
}

/// Where a part of saved work is in place.
#[derive(Debug, Clone, PartialEq)]
pub enum Present {
    In(PathBuf),
    /// It is only commits, and its branch has them. No worktree has that checked out.
    OnBranch,
}

impl<'a> Workspace<'a> {
    pub fn new(repo: &'a Repo, refs: &'a Refs) -> Result<Self> {
        Ok(Self {
            repo,
            refs,
            objects: repo.objects()?,
            targets: Targets::as_fetched(&repo.config, refs),
            checkouts: OnceCell::new(),
            stashes: OnceCell::new(),
            statuses: RefCell::default(),
        })
    }

    pub fn checkouts(&self) -> Result<&[Checkout]> {
        let listed = self.checkouts.get_or_init(|| checkout::list(self.repo, self.refs));
        listed.as_deref().map_err(Clone::clone)
    }

    /// Newest first.
    pub fn stashes(&self) -> Result<&[Move]> {
        let read = || self.refs.id("refs/stash").map_or(Ok(vec![]), |_| reflog::stashes(self.repo));
        self.stashes.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    pub fn has_stash(&self, id: ObjectId) -> bool {
        self.stashes().is_ok_and(|listed| listed.iter().any(|stash| stash.id == id))
    }

    /// Spares reading the status of the current checkout, which the caller has just read.
    pub fn knowing(self, status: Option<&Status>) -> Self {
        let known = self.repo.work_dir.clone().zip(status.cloned().map(Rc::new));
        Self { statuses: RefCell::new(known.into_iter().collect()), ..self }
    }

    pub fn status(&self, top: &Path) -> Result<Rc<Status>> {
        if let Some(known) = self.statuses.borrow().get(top) {
            return Ok(known.clone());
        }
        let status = Rc::new(Status::read(self.repo.git_in(top))?);
        self.statuses.borrow_mut().insert(top.to_owned(), status.clone());
        Ok(status)
    }

    /// The tip of a remote's branch by this name, and that remote. The one for pushing comes first.
    pub fn on_remote(&self, branch: &str) -> Option<(&str, ObjectId)> {
        let config = &self.repo.config;
        let preferred = ["checkout.defaultremote", "remote.pushdefault"].map(|key| config.get(key));
        let mut remotes = preferred.into_iter().flatten().chain(["origin"]).chain(config.remotes());
        remotes.find_map(|remote| Some((remote, self.refs.remote_branch(remote, branch)?)))
    }

    pub fn find(&self, part: &Part) -> Result<Option<Present>> {
        let tip = part.branch.as_ref().and_then(|name| self.refs.branch(name));
        let is_on_branch = tip.is_some_and(|tip| self.has_commits(tip, part.head));
        let (own, others): (Vec<_>, Vec<_>) = self
            .checkouts()?
            .iter()
            .partition(|it| it.branch.is_some() && it.branch == part.branch);
        if is_on_branch && part.changes.is_empty() {
            return Ok(Some(
                own.first().map_or(Present::OnBranch, |it| Present::In(it.path.clone())),
            ));
        }
        // It may have been restored beside a branch that had gone on, or its branch renamed.
        let others = others.into_iter().filter(|other| {
            let could_be = !part.changes.is_empty() || other.is_detached || tip.is_some();
            let has_gone_on = || other.head.is_some_and(|head| self.has_commits(head, part.head));
            could_be && other.head == part.head
                || part.branch.is_none() && other.is_detached && has_gone_on()
        });
        for checkout in own.into_iter().filter(|_| is_on_branch).chain(others) {
            if self.has_changes(&checkout.path, part)? {
                return Ok(Some(Present::In(checkout.path.clone())));
            }
        }
        Ok(None)
    }

    /// Whether `tip` has the commits of `head`, or copies of them, as after a rebase.
    pub fn has_commits(&self, tip: ObjectId, head: Option<ObjectId>) -> bool {
        head.is_none_or(|head| {
            let git = self.repo.git().args(["rev-list", "-1", "--right-only", "--cherry-pick"]);
            let missing = || git.args([&format!("{tip}...{head}"), "--"]).text();
            tip == head || missing().is_ok_and(|missing| missing.is_empty())
        })
    }

    /// Whether its branch has new commits, or further edits to its files.
    pub fn has_gone_on(&self, part: &Part) -> Result<bool> {
        let tip = part.branch.as_ref().and_then(|name| self.refs.branch(name));
        let is_own = |it: &&Checkout| it.branch == part.branch && it.head == part.head;
        let Some(own) = self.checkouts()?.iter().find(is_own) else {
            return Ok(tip.is_some_and(|tip| self.has_commits(tip, part.head)) && tip != part.head);
        };
        let compared = compare(self.repo, &own.path, &*self.status(&own.path)?, &part.changes)?;
        Ok(!compared.iter().all(Compared::fits))
    }

    fn has_changes(&self, top: &Path, part: &Part) -> Result<bool> {
        let status = self.status(top)?;
        let mut then = Trees::of(&self.objects, part.head)?;
        let mut now = Trees::of(&self.objects, status.head)?;
        for one in compare(self.repo, top, &status, &part.changes)? {
            let base = then.file(&one.change.path)?;
            let is_uncommitted = base == now.file(&one.change.path)?;
            let is_unstaged = is_uncommitted && one.index_is_clean && !one.has_index;
            if is_unstaged || !(one.has_file || self.goes_on(top, &one, base.map(|it| it.id))) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the file, which has been edited further, still has every line that the saved one added
    /// to `base`, and none that it removed.
    fn goes_on(&self, top: &Path, one: &Compared, base: Option<ObjectId>) -> bool {
        let (OnDisk::File { id, filtered: false, .. }, OnDisk::File { .. }) =
            (one.change.file, one.now)
        else {
            return false;
        };
        let base = base.map_or(Ok(Vec::new()), |base| self.objects.blob(&base));
        let now = std::fs::read(top.join(&one.change.path));
        let (Ok(base), Ok(saved), Ok(now)) = (base, self.objects.blob(&id), now) else {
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
