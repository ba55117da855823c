//! Deletes local branches, and brings them back with their settings and reflogs.

use std::{collections::HashSet, fs, path::PathBuf};

use coda::{
    Error, Result, fault, file,
    git::{
        ObjectId, Repo,
        reflog::{Move, UNDONE},
    },
    text,
};

use super::{
    act::{Act, StepContext},
    moves, settings,
};
use crate::{local::worktrees, model::action::DeleteBranch, system::transaction::update_refs};

impl DeleteBranch {
    fn reflog_file(&self, repo: &Repo) -> PathBuf {
        repo.common_dir.join("logs/refs/heads").join(&self.name)
    }

    /// Puts the old moves before those that the restored branch has made.
    fn restore_reflog(&self, repo: &Repo) -> Result<()> {
        let path = self.reflog_file(repo);
        match fs::read(&path) {
            Ok(now) if !String::from_utf8_lossy(&now).starts_with(&self.reflog) => {
                file::replace(&path, &[self.reflog.as_bytes(), &now].concat())
            }
            _ => Ok(()),
        }
    }
}

impl Act for DeleteBranch {
    fn prepare(&mut self, context: &StepContext) -> Result<()> {
        self.settings = settings::of(&context.repo.config, &self.name);
        let reflog = fs::read(self.reflog_file(context.repo)).unwrap_or_default();
        self.reflog = String::from_utf8_lossy(&reflog).into_owned();
        Ok(())
    }

    fn pins(&self) -> Vec<ObjectId> {
        // Each line begins with the commit before the move and the one after it.
        let logged = self.reflog.lines().flat_map(|line| line.split(' ').take(2));
        let moved = self.moves.iter().map(|step| step.id);
        logged.filter_map(|id| id.parse().ok()).chain(moved).chain([self.tip]).collect()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        delete_all(context.repo, &[self])
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        restore_all(context.repo, &[self])
    }
}

/// Notes the reflogs that [`Act::prepare`] will find no file for, in one run of git.
pub(super) fn prepare_all(repo: &Repo, branches: Vec<&mut DeleteBranch>) -> Result<()> {
    if !repo.has_reftable() {
        return Ok(());
    }
    let mut logs = moves::of(repo, &Vec::from_iter(branches.iter().map(|branch| &**branch)))?;
    for branch in branches {
        branch.moves = logs.remove(&branch.name).unwrap_or_default();
        // The newest entries may have been expired or deleted.
        if let Some(last) = branch.moves.last().filter(|last| last.id != branch.tip) {
            branch.moves.push(Move { id: branch.tip, time: last.time, message: UNDONE.into() });
        }
    }
    Ok(())
}

pub(super) fn delete_all(repo: &Repo, branches: &[&DeleteBranch]) -> Result<()> {
    // Unlike `git branch`, `update-ref` would delete a branch from under a worktree.
    let ignores_case = repo.config.is_true("core.ignorecase") && !repo.has_reftable();
    let key = |name: &String| if ignores_case { name.to_lowercase() } else { name.clone() };
    let names: HashSet<String> = branches.iter().map(|branch| key(&branch.name)).collect();
    for worktree in worktrees::list(repo, &repo.refs()?)? {
        if worktree.branch.iter().chain(&worktree.stack).any(|name| names.contains(&key(name))) {
            return Err(Error::new(format!("it is in use in {}", worktree.path.display())));
        }
    }
    let deletion = |it: &&DeleteBranch| format!("delete refs/heads/{} {}\n", it.name, it.tip);
    update_refs(repo, "wrapup: delete", &branches.iter().map(deletion).collect::<String>())?;
    fault::point("branches deleted");
    // git leaves such a section behind too where it cannot write its settings, and it does no harm.
    let _ = settings::remove(repo, branches);
    Ok(())
}

pub(super) fn restore_all(repo: &Repo, branches: &[&DeleteBranch]) -> Result<()> {
    moves::replay(repo, branches)?;
    let refs = repo.refs()?;
    for DeleteBranch { name, tip, .. } in branches {
        if refs.branch(name).is_some_and(|now| now != *tip) {
            let other = text::shell_word(&format!("{}-restored", name.trim_start_matches('-')));
            let hint = format!("rename that one and undo again, or run `git branch {other} {tip}`");
            return Err(Error::new("another branch has taken its name").hint(hint));
        }
    }
    let creation = |it: &&DeleteBranch| format!("create refs/heads/{} {}\n", it.name, it.tip);
    // Only its reflog shows that a branch was never used. One that was kept will show it again.
    let must_look_new = |it: &DeleteBranch| it.unused && it.reflog.is_empty();
    for (looks_new, message) in [(false, UNDONE), (true, "branch: Created from HEAD")] {
        let missing = branches.iter().filter(|branch| refs.branch(&branch.name).is_none());
        let creations: String =
            missing.filter(|it| must_look_new(it) == looks_new).map(creation).collect();
        if !creations.is_empty() {
            update_refs(repo, message, &creations)?;
        }
    }
    fault::point("branches restored");
    branches.iter().try_for_each(|branch| branch.restore_reflog(repo))?;
    settings::restore(repo, branches)
}
