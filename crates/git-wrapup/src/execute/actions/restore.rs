//! Puts one part of a record's work in place: its branch, a checkout of that, and its changes.

use std::path::Path;

use coda::{
    Error, Result, checkout, fault,
    git::{ObjectId, Repo, Status},
    saved::{Compared, OnDisk, Part, Snapshot, compare},
    store::Store,
    text,
};
use itertools::Itertools;

use super::{
    act::{Act, StepContext},
    branch,
    checkout::{move_checkout, switch},
    placing::{Placing, without_hooks},
    settings,
};
use crate::{
    model::action::{DeleteBranch, FastForward, Head, PutAside, RestoreLocation, RestoreWork},
    system::{keep, stored, transaction},
};

impl RestoreWork {
    /// What was saved of it. Without saved work there is only a branch.
    fn part(&self, repo: &Repo) -> Result<Part> {
        let Some(commit) = self.saved else { return Ok(Part::default()) };
        let parts = Snapshot::read(&repo.objects()?, commit)?.parts;
        Ok(parts.into_iter().nth(self.part).unwrap_or_default())
    }

    fn fast_forward(&self) -> Option<FastForward> {
        let (name, from, to) = (self.head.branch.clone()?, self.branch_was?, self.head.commit?);
        (from != to).then_some(FastForward { name, from, to })
    }

    /// The branch, if it is a new one.
    fn new_branch(&self) -> Option<DeleteBranch> {
        let (name, tip) = (self.head.branch.clone()?, self.head.commit?);
        let settings = self.upstream.iter().flat_map(|(remote, name)| {
            [("remote".into(), remote.clone()), ("merge".into(), format!("refs/heads/{name}"))]
        });
        let (settings, reflog, moves) = (settings.collect(), String::new(), Vec::new());
        let branch = DeleteBranch { name, tip, unused: false, settings, reflog, moves };
        self.branch_was.is_none().then_some(branch)
    }

    fn put_in_place(&self, context: &StepContext) -> Result<()> {
        let repo = context.repo;
        if let Some(branch @ DeleteBranch { name, tip, .. }) = &self.new_branch() {
            let message = format!("branch: Created from {tip}");
            transaction::update_refs(repo, &message, &format!("create refs/heads/{name} {tip}\n"))?;
            settings::restore(repo, &[branch])?;
        }
        self.fast_forward().map_or(Ok(()), |mut it| it.perform(context))?;
        fault::point("branch in place");
        let top = match &self.place {
            RestoreLocation::None => return Ok(()),
            RestoreLocation::Checkout { path, was } => {
                if !was.is_like(&self.head) {
                    check_out(repo, path, &self.head)?;
                }
                path
            }
            RestoreLocation::NewWorktree { path } => {
                let git = without_hooks(repo.git()).args(["worktree", "add", "--quiet"]);
                let git = git.args(self.head.branch.is_none().then_some("--detach")).arg("--");
                transaction::run(repo, git.arg(path).arg(self.head.name()), "")?;
                // git adds the worktree detached if the branch is named like an option.
                if self.head.name().starts_with('-') {
                    check_out(repo, path, &self.head)?;
                }
                path
            }
        };
        fault::point("checked out");
        let (part, status) = (self.part(repo)?, Status::read(repo.git_in(top))?);
        let compared = compare(repo, top, &status, &part.changes)?;
        if Head::of(&status) != self.head || !compared.iter().all(Compared::fits) {
            return Err(Error::new(format!("{} changed meanwhile", top.display())));
        }
        Placing { context, top }.put(&compared)?;
        let merging = part.merging.filter(|_| !self.was_merging);
        merging.map_or(Ok(()), |merging| merging.begin(&checkout::git_dir(repo, top)?))
    }

    /// Reverses [`Self::put_in_place`], however far that got.
    fn take_back(&self, context: &StepContext) -> Result<()> {
        let repo = context.repo;
        let gone_on = || {
            Error::new(format!("the work on {} has changed since", self.head.name()))
                .hint("the restored work is left as it is")
        };
        let refs = repo.refs()?;
        let tip = self.head.branch.as_ref().and_then(|name| refs.branch(name));
        if tip.is_some() && tip != self.head.commit && tip != self.branch_was {
            return Err(gone_on());
        }
        if let Some(top) = self.place.path().filter(|top| keep::exists(top)) {
            let status = Status::read(repo.git_in(top))?;
            let has_arrived = Head::of(&status) == self.head;
            if has_arrived {
                self.take_changes_out(context, top, &status)?;
                fault::point("changes taken out");
            }
            match &self.place {
                RestoreLocation::Checkout { was, .. } if was.is_like(&Head::of(&status)) => {}
                _ if !has_arrived => return Err(gone_on()),
                RestoreLocation::Checkout { was, .. } => check_out(repo, top, was)?,
                _ => {
                    let git = without_hooks(repo.git()).args(["worktree", "remove", "--"]);
                    transaction::run(repo, git.arg(top), "")?;
                }
            }
            fault::point("checkout taken back");
        }
        self.fast_forward().map_or(Ok(()), |it| it.reverse(context))?;
        match self.new_branch() {
            Some(branch) if tip.is_some() => branch::delete_all(repo, &[&branch]),
            Some(branch) => settings::remove(repo, &[&branch]),
            None => Ok(()),
        }
    }

    /// Beside its branch, it is not what goes on on that branch.
    fn note_placed(&self, repo: &Repo, is_placed: bool) -> Result<()> {
        let is_on_own_branch = self.part(repo)?.branch == self.head.branch;
        let saved = self.saved.filter(|_| is_on_own_branch);
        saved.map_or(Ok(()), |commit| Store::open(repo)?.note_placed(commit, is_placed))
    }

    /// Checks all of it before it removes anything.
    fn take_changes_out(&self, context: &StepContext, top: &Path, status: &Status) -> Result<()> {
        let (repo, part) = (context.repo, self.part(context.repo)?);
        let compared = compare(repo, top, status, &part.changes)?;
        let others = |had: &[usize]| {
            let all = compared.iter().enumerate();
            all.filter(|(nth, _)| had.binary_search(nth).is_err()).map(|it| it.1).collect_vec()
        };
        let (files, staged) = (others(&self.had_file), others(&self.had_index));
        let is_edited =
            |one: &&&Compared| !(one.has_file || one.file_is_clean || one.now == OnDisk::Missing);
        let is_staged =
            |one: &&&Compared| !(one.has_index || one.index_is_clean || one.is_half_marked());
        if let Some(one) = files.iter().find(is_edited).or(staged.iter().find(is_staged)) {
            let edited =
                Error::new(format!("{} has been changed since", one.change.path.display()));
            return Err(edited.hint("the restored work is left as it is"));
        }
        if let RestoreLocation::NewWorktree { .. } = self.place {
            check_removable(repo, top, status, &part)?;
        }
        if let Some(merging) = part.merging.as_ref().filter(|_| !self.was_merging) {
            merging.end(&checkout::git_dir(repo, top)?)?;
        }
        let staged = staged.iter().map(|one| one.change).collect_vec();
        Placing { context, top }.take_out(status, &files, &staged)
    }
}

fn check_out(repo: &Repo, top: &Path, head: &Head) -> Result<()> {
    let how = if head.branch.is_some() { ["--no-guess", "--"] } else { ["--detach", "--"] };
    move_checkout(repo, top, |git| switch(without_hooks(git)).args(how).arg(head.name()))
}

/// `git worktree remove` would destroy ignored files.
fn check_removable(repo: &Repo, top: &Path, status: &Status, part: &Part) -> Result<()> {
    if repo.work_dir.as_deref() == Some(top) {
        return Err(Error::new("this is running inside its worktree").hint("leave that first"));
    }
    let saved: std::collections::HashSet<&Path> = part.changes.iter().map(|it| &*it.path).collect();
    let mut found = status.changed.iter().map(|row| &row.path).chain(&status.ignored);
    let is_ours = |path: &Path| saved.contains(path) || coda::file::is_unfinished(path);
    let Some(other) = found.find(|path| !is_ours(path)) else { return Ok(()) };
    let id = text::shell_word(&format!("worktree:{}", top.display()));
    Err(Error::new(format!("its worktree has gained {}", other.display()))
        .hint(format!("move that away, or run `git wrapup discard {id}`; then undo again")))
}

/// Undo removes what it restored only while the saved work has it too.
pub(super) fn check_still_saved(repo: &Repo, saved: Option<ObjectId>) -> Result<()> {
    match saved {
        Some(commit) if !Store::open(repo)?.keeps(commit) => {
            Err(Error::new("its saved work has been freed, so this is the only copy")
                .hint("`git wrapup discard` drops work that you no longer want"))
        }
        _ => Ok(()),
    }
}

impl Act for RestoreWork {
    fn pins(&self) -> Vec<ObjectId> {
        let was = match &self.place {
            RestoreLocation::Checkout { was, .. } => was.commit,
            _ => None,
        };
        [self.saved, self.head.commit, self.branch_was, was].into_iter().flatten().collect()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        // This folder makes undo try even where the step has failed.
        stored::private_dir(&context.kept)?;
        let placed = self.put_in_place(context).and_then(|()| self.note_placed(context.repo, true));
        placed.inspect_err(|_| {
            _ = self.reverse(context).map(|()| keep::delete(&context.kept));
        })
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let repo = context.repo;
        if !keep::exists(&context.kept) {
            return Ok(());
        }
        check_still_saved(repo, self.saved)?;
        self.take_back(context)?;
        self.note_placed(repo, false)
    }
}

impl Act for PutAside {
    fn pins(&self) -> Vec<ObjectId> {
        self.0.pins()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        check_still_saved(context.repo, self.0.saved)?;
        stored::private_dir(&context.kept)?;
        self.0.take_back(context)
    }

    /// It first finishes taking them out, since it may have been cut short.
    fn reverse(&self, context: &StepContext) -> Result<()> {
        match keep::exists(&context.kept) {
            true => self.0.take_back(context).and_then(|()| self.0.put_in_place(context)),
            false => Ok(()),
        }
    }
}
