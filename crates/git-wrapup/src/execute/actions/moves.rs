//! Keeps a branch's reflog where there is no file to copy, as in a reftable repository, and brings
//! it back by making the same moves again.

use std::collections::HashMap;

use coda::{
    Result, fault,
    git::{ObjectId, Repo},
};

use crate::{local::reflog, model::action::Move, system::transaction};

/// The moves of each of the branches, oldest first. git would not log one that goes nowhere again.
pub fn of<'a>(
    repo: &Repo,
    branches: impl Iterator<Item = &'a String>,
) -> Result<HashMap<String, Vec<Move>>> {
    let refs: Vec<_> = branches.map(|name| format!("refs/heads/{name}")).collect();
    let mut logs = reflog::read(repo.git(), &refs)?;
    for moves in logs.values_mut() {
        moves.reverse();
        moves.dedup_by_key(|step| step.id);
    }
    Ok(logs)
}

/// Makes each branch's moves, going on from where an interrupted undo stopped. A branch that came to
/// be in any other way is left alone.
pub fn replay<'a>(
    repo: &Repo,
    branches: impl Iterator<Item = (&'a String, &'a [Move])>,
) -> Result<()> {
    let branches: Vec<_> = branches.filter(|(_, moves)| !moves.is_empty()).collect();
    if branches.is_empty() {
        return Ok(());
    }
    let (refs, mut logs) = (repo.refs()?, of(repo, branches.iter().map(|(name, _)| *name))?);
    for (name, moves) in branches {
        let (made, mut tip) = (logs.remove(name).unwrap_or_default(), refs.branch(name));
        let is_as_left = tip == made.last().map(|step| step.id);
        for step in moves.strip_prefix(&made[..]).filter(|_| is_as_left).unwrap_or_default() {
            let from = tip.replace(step.id).unwrap_or(ObjectId::null(step.id.kind()));
            let git = repo
                .git()
                .env("GIT_COMMITTER_DATE", format!("@{} +0000", step.time))
                .args(["update-ref", "--no-deref", "--create-reflog"])
                .args(["-m", &step.message].iter().filter(|_| !step.message.is_empty()))
                .args([format!("refs/heads/{name}"), step.id.to_string(), from.to_string()]);
            transaction::run(repo, git, "")?;
            fault::point("branch moved again");
        }
    }
    Ok(())
}
