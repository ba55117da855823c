//! Which commits of a development branch the main line has yet to get.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Role, Target, Targets};
use crate::git::{ObjectId, Repo};

#[derive(Debug, Default)]
pub struct Unreleased {
    main: String,
    commits: HashSet<ObjectId>,
}

impl Unreleased {
    pub fn read(repo: &Repo, targets: &Targets) -> Self {
        let with = |role| targets.iter().filter(move |it| it.role == role);
        let Some(main) = with(Role::Main).next() else { return Self::default() };
        let commits = with(Role::Development).flat_map(|line| lacking(repo, main, line));
        Self { main: main.label(), commits: commits.collect() }
    }

    /// The main line, if it lacks this commit of a development branch.
    pub fn lacking_in(&self, commit: &ObjectId) -> Option<&str> {
        self.commits.contains(commit).then_some(&self.main)
    }
}

fn lacking(repo: &Repo, main: &Target, line: &Target) -> Vec<ObjectId> {
    let list = repo.git().args(["rev-list", "--topo-order", "--no-commit-header"]);
    let list = list.args(["--format=%m %H %T", &format!("{}...{}", main.tip, line.tip), "--"]);
    let listed = list.text().unwrap_or_default();
    let rows = listed.lines().filter_map(|row| row.split(' ').collect_tuple());
    let (in_main, in_line): (Vec<_>, Vec<_>) = rows.partition(|(side, _, _)| *side == "<");
    // Where releases are squashed or rebased, only the trees show how far the main line has come.
    let released: HashSet<&str> = in_main.iter().map(|(_, _, tree)| *tree).collect();
    let newer = in_line.iter().take_while(|(_, _, tree)| !released.contains(tree));
    newer.filter_map(|(_, id, _)| id.parse().ok()).collect()
}
