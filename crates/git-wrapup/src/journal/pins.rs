//! Keeps an operation's commits from `git gc`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use coda::{
    Context, Result, file,
    git::{ObjectId, Pins, Repo},
};

use crate::system::transaction;

/// The first release pinned commits with a ref in here.
const VISIBLE_PINS: &str = "refs/wrapup/undo/";

/// The commits of operation `id`, whose folder is `kept`.
pub fn of<'a>(repo: &'a Repo, id: u32, kept: &Path) -> Pins<'a> {
    Pins::new(repo, &format!("kept-{id}"), kept.to_owned())
}

pub fn hold(repo: &Repo, id: u32, kept: &Path, commits: BTreeSet<ObjectId>) -> Result<()> {
    of(repo, id, kept).hold(commits, file::replace_durably)
}

/// Replaces each pin that is a ref. `kept` gives an operation's folder.
pub fn migrate(repo: &Repo, kept: impl Fn(u32) -> PathBuf) -> Result<()> {
    let git = repo.git().args(["for-each-ref", "--format=%(refname) %(objectname)", VISIBLE_PINS]);
    for row in git.text()?.lines() {
        let pin = row.strip_prefix(VISIBLE_PINS).and_then(|row| row.split_once(' '));
        let pin = pin.and_then(|(id, commit)| Some((id.parse().ok()?, commit.parse().ok()?)));
        let Some((id, commit)) = pin else { continue };
        if fs::exists(kept(id)).context("cannot read what undo kept")? {
            hold(repo, id, &kept(id), [commit].into())?;
        }
        let deletion = format!("delete {VISIBLE_PINS}{id} {commit}\n");
        transaction::update_refs(repo, "wrapup: hide", &deletion)?;
    }
    Ok(())
}
