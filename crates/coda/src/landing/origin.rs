//! What git has noted of where a branch was made.

use std::{cell::LazyCell, collections::HashMap, fs};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::git::{
    Repo,
    reflog::{self, Move},
};

/// git notes the switch to a new branch within this many seconds of making it.
const AT_ONCE: i64 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The branch that it was made from, without any remote.
    pub made_from: Option<String>,
    /// It has been rebased or reset since.
    pub was_moved: bool,
    /// A commit was cherry-picked onto it.
    pub has_picked: bool,
}

pub type Origins = HashMap<String, Origin>;

/// The origin of each of these local branches that has a reflog.
pub fn read(repo: &Repo, branches: &[&str]) -> Origins {
    let refs = branches.iter().map(|name| format!("refs/heads/{name}")).collect_vec();
    let switches = LazyCell::new(|| switches(repo));
    let origin = |(name, log): (String, Vec<Move>)| {
        let made =
            log.iter().enumerate().find_map(|(nth, step)| Some((nth, step, step.made_from()?)));
        let made_from = made.and_then(|(_, step, source)| match source {
            "HEAD" => {
                let then = |(_, it): &&(String, Move)| {
                    it.id == step.id && (0..=AT_ONCE).contains(&(it.time - step.time))
                };
                Some(switches.get(&name)?.iter().rfind(then)?.0.clone())
            }
            _ => Some(branch_in(repo, source).to_owned()),
        });
        let since = &log[..made.map_or(log.len(), |(nth, ..)| nth)];
        let commands = since.iter().filter_map(|step| Some(step.message.split_once(':')?.0));
        let ran = |command: &str| commands.clone().any(|it| it.contains(command));
        let (was_moved, has_picked) = (ran("rebase") || ran("reset"), ran("cherry-pick"));
        (name, Origin { made_from, was_moved, has_picked })
    };
    reflog::of_refs(repo, &refs).unwrap_or_default().into_iter().map(origin).collect()
}

/// `release/1.x` for `refs/remotes/origin/release/1.x~2`.
pub fn branch_in<'a>(repo: &Repo, revision: &'a str) -> &'a str {
    let name = revision.split(['~', '^']).next().unwrap_or(revision);
    let name = ["refs/", "heads/", "remotes/"]
        .iter()
        .fold(name, |it, start| it.strip_prefix(start).unwrap_or(it));
    let on_remote = |remote: &&str| name.strip_prefix(remote)?.strip_prefix('/');
    repo.config.remotes().iter().find_map(on_remote).unwrap_or(name)
}

/// For each branch, the switches to it in any worktree: from which branch, and when.
fn switches(repo: &Repo) -> HashMap<String, Vec<(String, Move)>> {
    let linked = fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
    let linked = linked.map(|it| format!("worktrees/{}/HEAD", it.file_name().display()));
    let heads = linked.chain(["main-worktree/HEAD".into()]).collect_vec();
    let steps = reflog::read(repo.git(), &heads).unwrap_or_default().into_values().flatten();
    let switch = |step: Move| {
        let (from, to) = step.message.strip_prefix("checkout: moving from ")?.split_once(" to ")?;
        Some((to.to_owned(), (from.to_owned(), step.clone())))
    };
    steps.filter_map(switch).into_group_map()
}
