//! Looks at the repository itself: branches, worktrees, stashes and the trunk.

mod facts;
pub mod reflog;

pub use facts::*;

pub fn look(
    repo: &coda::git::Repo,
    refs: coda::git::Refs,
    _options: &crate::survey::Options,
) -> coda::Result<(Local, Vec<crate::survey::Unchecked>)> {
    let trunk = coda::git::Trunk::find(&repo.config, &refs, None);
    let now = jiff::Timestamp::now().as_second();
    Ok((
        Local {
            now,
            refs,
            trunk,
            trunk_observed: false,
            local_trunk: None,
            branches: vec![],
            remote_branches: vec![],
            worktrees: vec![],
            stashes: vec![],
        },
        vec![],
    ))
}
