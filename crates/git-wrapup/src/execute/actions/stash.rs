//! Drops a stash, known by its commit since the list shifts.

use coda::{
    Error, Result,
    git::{ObjectId, Repo},
};

use super::act::{Act, StepContext};
use crate::{local::reflog, model::action::DropStash, system::transaction};

fn store(repo: &Repo, id: ObjectId, message: &str) -> Result<()> {
    let git = repo.git().args(["update-ref", "--create-reflog", "-m", message, "refs/stash"]);
    transaction::run(repo, git.arg(id.to_string()), "").map(drop)
}

impl Act for DropStash {
    fn pins(&self) -> Vec<ObjectId> {
        vec![self.id]
    }

    fn perform(&mut self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        let list = reflog::stashes(repo)?;
        let position = list
            .iter()
            .position(|entry| entry.id == self.id)
            .ok_or_else(|| Error::new("it is no longer there"))?;
        let git = repo.git().args(["stash", "drop", &format!("stash@{{{position}}}")]);
        let said = transaction::run(repo, git, "")?;
        // git drops by position alone, and names what it dropped. If the list shifted in this very
        // moment, that was another stash, which goes straight back.
        let dropped = said
            .split(|c: char| !c.is_ascii_hexdigit())
            .find_map(|word| word.parse::<ObjectId>().ok());
        match dropped.filter(|dropped| *dropped != self.id) {
            Some(other) => {
                store(repo, other, repo.objects()?.commit(&other)?.subject())?;
                Err(Error::new("the stash list changed meanwhile"))
            }
            None => Ok(()),
        }
    }

    fn reverse(&self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        match reflog::stashes(repo)?.iter().any(|entry| entry.id == self.id) {
            true => Ok(()),
            false => store(repo, self.id, &self.message),
        }
    }
}
