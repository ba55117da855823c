//! Keeps a branch's reflog where there is no file to copy, as in a reftable repository, and brings
//! it back by making the same moves again.

use std::collections::HashMap;

use coda::{
    Result, fault,
    git::{
        ObjectId, Repo,
        reflog::{self, Move},
    },
};

use crate::{model::action::DeleteBranch, system::transaction};

/// The moves of each of the branches, oldest first. Repeats of a commit are dropped, as git would not log them again.
pub fn of(repo: &Repo, branches: &[&DeleteBranch]) -> Result<HashMap<String, Vec<Move>>> {
    let refs: Vec<_> = branches.iter().map(|it| format!("refs/heads/{}", it.name)).collect();
    let mut logs = reflog::read(repo.git(), &refs)?;
    for moves in logs.values_mut() {
        moves.reverse();
        moves.dedup_by_key(|step| step.id);
    }
    Ok(logs)
}

/// Makes each branch's moves, going on from where an interrupted undo stopped. A branch that came to
/// be in any other way is left alone.
pub fn replay(repo: &Repo, branches: &[&DeleteBranch]) -> Result<()> {
    let branches: Vec<_> = branches.iter().copied().filter(|it| !it.moves.is_empty()).collect();
    if branches.is_empty() {
        return Ok(());
    }
    let (refs, mut logs) = (repo.refs()?, of(repo, &branches)?);
    for DeleteBranch { name, moves, .. } in branches {
        let (made, mut tip) = (logs.remove(name).unwrap_or_default(), refs.branch(name));
        let is_as_left = tip == made.last().map(|step| step.id);
        for step in moves.strip_prefix(&made[..]).filter(|_| is_as_left).unwrap_or_default() {
            let from = tip.replace(step.id).unwrap_or(ObjectId::null(step.id.kind()));
            let git = repo.git().env("GIT_COMMITTER_DATE", format!("@{} +0000", step.time));
            let git = git
                .args(["update-ref", "--no-deref", "--create-reflog"])
                .args(["-m", &step.message].iter().filter(|_| !step.message.is_empty()))
                .args([format!("refs/heads/{name}"), step.id.to_string(), from.to_string()]);
            transaction::run(repo, git, "")?;
            fault::point("branch moved again");
        }
    }
    Ok(())
}
