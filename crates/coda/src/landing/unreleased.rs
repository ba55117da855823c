//! Which commits of a development branch the main line has yet to get.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    diff,
    reader::{self, Reader},
};
use crate::{
    Result,
    git::{ObjectId, Objects, Repo},
    target::{Role, Target, Targets},
};

#[derive(Debug, Default)]
pub struct Unreleased {
    main: String,
    commits: HashSet<ObjectId>,
}

impl Unreleased {
    pub fn read(repo: &Repo, objects: &Objects, targets: &Targets) -> Self {
        let with = |role| targets.iter().filter(move |it| it.role == role);
        let Some(main) = with(Role::Main).next() else { return Self::default() };
        let commits = with(Role::Development).flat_map(|line| lacking(repo, objects, main, line));
        Self { main: main.label(), commits: commits.collect() }
    }

    /// The main line, if it lacks this commit of a development branch.
    pub fn lacking_in(&self, commit: &ObjectId) -> Option<&str> {
        self.commits.contains(commit).then_some(&self.main)
    }
}

fn lacking(repo: &Repo, objects: &Objects, main: &Target, line: &Target) -> Vec<ObjectId> {
    let list = repo.git().args(["rev-list", "--topo-order", "--no-commit-header"]);
    let list = list.args(["--format=%m %H %T %P", &format!("{}...{}", main.tip, line.tip), "--"]);
    let listed = list.text().unwrap_or_default();
    // Each row has the side, the commit, its tree and its parents.
    let rows = listed.lines().map(|row| row.split(' ').collect_vec()).filter(|row| row.len() > 2);
    let (in_main, in_line): (Vec<_>, Vec<_>) = rows.partition(|row| row[0] == "<");
    // Where releases are squashed or rebased, only the content shows how far the main line has come.
    let released: HashSet<&str> = in_main.iter().map(|row| row[2]).collect();
    let newer = in_line.iter().take_while(|row| !released.contains(row[2]));
    let mut newer: Vec<ObjectId> = newer.filter_map(|row| row[1].parse().ok()).collect();
    if in_main.iter().any(|row| row.len() == 4) {
        let reader = &mut reader::readers(objects)[0];
        newer.retain(|commit| !has_its_files(reader, main.tip, commit).unwrap_or(false));
    }
    newer
}

/// Whether `tip` has each file that `commit` changed, just as that left it.
fn has_its_files(reader: &mut Reader, tip: ObjectId, commit: &ObjectId) -> Result<bool> {
    let (commit, tree) = (reader.objects.commit(commit)?, reader.objects.commit(&tip)?.tree);
    let parent = commit.parents.first().map(|parent| reader.objects.commit(parent)).transpose()?;
    let changes = diff::changes(reader, (parent.map(|it| it.tree), commit.tree), &|_| true)?;
    let is_same = changes.iter().map(|it| reader.file(tree, &it.path).map(|file| file == it.after));
    is_same.process_results(|mut is_same| is_same.all(|it| it))
}
