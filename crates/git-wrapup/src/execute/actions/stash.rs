//! Drops a stash or puts one back, known by its commit since the list shifts.

use std::collections::HashSet;

use coda::{
    Error, Result,
    git::{ObjectId, Repo, reflog},
};

use super::{
    act::{Act, StepContext},
    restore::check_still_saved,
    stash_list::StashList,
};
use crate::{
    model::action::{DropStash, RestoreStash},
    system::transaction,
};

fn store(repo: &Repo, id: ObjectId, message: &str) -> Result<()> {
    let git = repo.git().args(["update-ref", "--create-reflog", "-m", message, "refs/stash"]);
    transaction::run(repo, git.arg(id.to_string()), "").map(drop)
}

/// Drops as many as it can at once, and returns those.
pub(super) fn drop_many(repo: &Repo, stashes: &[&DropStash]) -> Option<HashSet<ObjectId>> {
    StashList::read(repo)?.remove(repo, stashes).ok()
}

/// Restores them all at once, oldest first, and returns them.
pub(super) fn restore_many(repo: &Repo, stashes: &[&DropStash]) -> Option<HashSet<ObjectId>> {
    let listed = reflog::stashes(repo).ok().filter(|_| !repo.has_reftable())?;
    let mut ids: HashSet<_> = listed.iter().map(|entry| entry.id).collect();
    let missing: Vec<_> = stashes.iter().copied().filter(|stash| ids.insert(stash.id)).collect();
    if let Some((newest, older)) = missing.split_last() {
        store(repo, newest.id, &newest.message).ok()?;
        StashList::read(repo)?.insert(repo, older).ok()?;
    }
    Some(ids)
}

impl Act for DropStash {
    fn pins(&self) -> Vec<ObjectId> {
        vec![self.id]
    }

    fn perform(&mut self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        let position = reflog::stashes(repo)?.iter().position(|entry| entry.id == self.id);
        let position = position.ok_or_else(|| Error::new("it is no longer there"))?;
        let git = repo.git().args(["stash", "drop", &format!("stash@{{{position}}}")]);
        // `git stash` refuses to run in a bare repository, though dropping touches no file.
        let git = git.env("GIT_DIR", &repo.git_dir).env("GIT_WORK_TREE", repo.root());
        let said = transaction::run(repo, git, "")?;
        // git drops by position alone, and names what it dropped. If the list shifted in this very
        // moment, that was another stash, which goes straight back.
        let mut words = said.split(|c: char| !c.is_ascii_hexdigit());
        let dropped = words.find_map(|word| word.parse::<ObjectId>().ok());
        let Some(other) = dropped.filter(|dropped| *dropped != self.id) else { return Ok(()) };
        store(repo, other, repo.objects()?.commit(&other)?.subject())?;
        Err(Error::new("the stash list changed meanwhile"))
    }

    fn reverse(&self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        let is_there = reflog::stashes(repo)?.iter().any(|entry| entry.id == self.id);
        if is_there { Ok(()) } else { store(repo, self.id, &self.message) }
    }
}

impl Act for RestoreStash {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        self.stash.reverse(context)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        if !reflog::stashes(context.repo)?.iter().any(|entry| entry.id == self.stash.id) {
            return Ok(());
        }
        check_still_saved(context.repo, self.saved)?;
        self.stash.clone().perform(context)
    }
}
