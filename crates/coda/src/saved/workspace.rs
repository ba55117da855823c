//! A clone as it is now, read once for all the saved work that is set beside it.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
};

use crate::{
    Result,
    checkout::{self, Checkout},
    git::{
        ObjectId, Objects, Refs, Repo, Status,
        reflog::{self, Move},
    },
    target::Targets,
};

/// Each part is read when it is first needed, and only once.
pub struct Workspace<'a> {
    pub repo: &'a Repo,
    pub refs: &'a Refs,
    pub objects: Objects,
    pub targets: Targets,
    checkouts: OnceCell<Result<Vec<Checkout>>>,
    stashes: OnceCell<Result<Vec<Move>>>,
    statuses: RefCell<HashMap<PathBuf, Rc<Status>>>,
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

    /// The worktree that has this branch checked out.
    pub fn checkout_on(&self, branch: &str) -> Result<Option<&Checkout>> {
        Ok(self.checkouts()?.iter().find(|it| it.branch.as_deref() == Some(branch)))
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

    /// Whether `tip` has the commits of `head`, or copies of them, as after a rebase.
    pub fn has_commits(&self, tip: ObjectId, head: Option<ObjectId>) -> bool {
        head.is_none_or(|head| {
            let git = self.repo.git().args(["rev-list", "-1", "--right-only", "--cherry-pick"]);
            let missing = || git.args([&format!("{tip}...{head}"), "--"]).text();
            tip == head || missing().is_ok_and(|missing| missing.is_empty())
        })
    }
}
