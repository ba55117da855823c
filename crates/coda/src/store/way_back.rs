//! Where a record's work goes on, and the shell command that gets there.

use std::path::{Path, PathBuf};

use super::Store;
use crate::checkout::{self, Checkout};
use crate::git::ObjectId;
use crate::landing::{self, Judged};
use crate::record::About;
use crate::saved::Workspace;
use crate::target::Target;
use crate::text;

#[derive(Default)]
pub(super) struct Destination {
    /// The checkout, unless a command has to switch to `tip` first.
    pub folder: Option<PathBuf>,
    pub tip: Option<ObjectId>,
    /// The local branch at `tip`, if the command only switches to that.
    pub branch: Option<String>,
    pub command: Option<String>,
}

pub(super) struct Routes<'a> {
    pub store: &'a Store,
    pub workspace: &'a Workspace<'a>,
    pub checkouts: &'a [Checkout],
}

impl Store {
    /// The worktree in which the work is checked out.
    pub fn checkout_of(&self, about: &About) -> Option<PathBuf> {
        let holds = |checkout: &Checkout| match &checkout.branch {
            Some(branch) if !about.branches.is_empty() => about.branches.contains(branch),
            // A record names neither a long-lived branch nor the main worktree.
            _ if about.branches.is_empty() && about.worktrees.is_empty() => {
                checkout.is_main && !about.tips.is_empty()
            }
            _ => about.names_worktree(&checkout.path),
        };
        let checkouts = checkout::list(&self.repo, &self.repo.refs().ok()?).ok()?;
        Some(checkouts.into_iter().find(holds)?.path)
    }
}

impl Routes<'_> {
    pub fn has_uncommitted(&self, branch: &str) -> bool {
        let status = self.on(branch).and_then(|own| self.workspace.status(&own.path).ok());
        status.is_some_and(|status| !status.changed.is_empty())
    }

    /// A branch that is gone is made again at `then`.
    pub fn to_branch(&self, branch: &str, then: Option<ObjectId>) -> Destination {
        if let Some(checkout) = self.on(branch) {
            return self.to_checkout(checkout);
        }
        let (own, pushed) = (self.workspace.refs.branch(branch), self.workspace.on_remote(branch));
        let word = text::shell_word(branch);
        let tip = own.or(pushed.map(|it| it.1)).or(then.filter(|it| self.store.has_commit(it)));
        let command =
            tip.filter(|_| !self.is_out_of_reach(branch)).map(|tip| match (own, pushed) {
                (Some(_), _) if branch.starts_with('-') => format!("git switch -- {word}"),
                (Some(_), _) => format!("git switch {word}"),
                // git guesses the remote only where exactly one has the name, and only if it may.
                (None, Some((remote, _))) => {
                    format!(
                        "git switch --track {}",
                        text::shell_word(&format!("{remote}/{branch}"))
                    )
                }
                (None, None) => format!("git switch -c {word} {}", tip.to_hex_with_len(12)),
            });
        let branch = own.and(command.as_ref()).map(|_| branch.to_owned());
        Destination { folder: None, tip, branch, command }
    }

    /// Whether the branch is checked out in a worktree whose folder cannot be found from here.
    pub fn is_out_of_reach(&self, branch: &str) -> bool {
        let known = || checkout::all(&self.store.repo, self.workspace.refs).unwrap_or_default();
        self.on(branch).is_none() && known().iter().any(|it| it.branch.as_deref() == Some(branch))
    }

    /// For work that was on the trunk or on a detached HEAD, or whose branches have all landed in `target`.
    pub fn with_no_live_branch(&self, about: &About, target: Option<&Target>) -> Destination {
        let mut detached = self.checkouts.iter().filter(|checkout| checkout.branch.is_none());
        if let Some(checkout) = detached.find(|checkout| about.names_worktree(&checkout.path)) {
            return self.to_checkout(checkout);
        }
        let loose = about.first_tip().filter(|_| target.is_none());
        let Workspace { repo, refs, targets, .. } = self.workspace;
        let judged = loose.and_then(|tip| landing::of(repo, refs, targets, tip, None));
        match (target.or(judged.as_ref().map(|it| &*it.target)), loose.zip(judged.as_ref())) {
            (_, Some((tip, judged))) if self.is_off_target(tip, judged) => {
                let command = (self.store.head() != Some(tip))
                    .then(|| format!("git switch --detach {}", tip.to_hex_with_len(12)));
                Destination { tip: Some(tip), command, ..Destination::default() }
            }
            (Some(target), _) => self.to_branch(&target.name, None),
            _ => Destination { folder: self.store.repo.work_dir.clone(), ..Destination::default() },
        }
    }

    fn on(&self, branch: &str) -> Option<&Checkout> {
        self.workspace.checkout_on(branch).ok()?
    }

    fn to_checkout(&self, checkout: &Checkout) -> Destination {
        self.to_folder(&checkout.path)
    }

    pub fn to_folder(&self, top: &Path) -> Destination {
        let is_here = Some(top) == self.store.repo.work_dir.as_deref();
        let cd = format!("cd {}", text::shell_word(&top.to_string_lossy()));
        let command = (!is_here).then_some(cd);
        Destination { folder: Some(top.to_owned()), command, ..Destination::default() }
    }

    fn is_off_target(&self, tip: ObjectId, Judged { target, landing, .. }: &Judged) -> bool {
        let copies = self.workspace.refs.branch(&target.name).into_iter().chain([target.tip]);
        let own = self.store.repo.git().args(["rev-list", "-1", &tip.to_string()]);
        own.args(copies.map(|copy| format!("^{copy}"))).text().is_ok_and(|own| !own.is_empty())
            && landing.landed_as().is_none()
    }
}
