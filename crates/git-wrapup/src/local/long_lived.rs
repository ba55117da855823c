//! Branches that are never proposed for removal.

use coda::{Context, Result, git::Config};
use globset::{Glob, GlobSet, GlobSetBuilder};

const NAMES: [&str; 9] = [
    "main",
    "master",
    "trunk",
    "develop",
    "gh-pages",
    "release",
    "stable",
    "staging",
    "production",
];
const FOLDERS: [&str; 2] = ["release/", "releases/"];

pub struct LongLived(GlobSet);

impl LongLived {
    pub fn new(config: &Config) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        // People also put several globs in one value. No branch name holds a space.
        for value in config.all("wrapup.keep").iter().flat_map(|value| value.split_whitespace()) {
            let listed = value.split(',').filter(|_| !value.contains('{'));
            for glob in listed.chain([value]) {
                let read = Glob::new(glob).context("wrapup.keep holds no valid glob");
                globs.add(read.map_err(|error| error.hint("correct it with `git config --edit`"))?);
            }
        }
        Ok(Self(globs.build().context("wrapup.keep cannot be used")?))
    }

    pub fn why(&self, branch: &str) -> Option<&'static str> {
        if NAMES.contains(&branch) || FOLDERS.iter().any(|folder| branch.starts_with(folder)) {
            return Some("kept as a long-lived branch");
        }
        self.0.is_match(branch).then_some("kept by wrapup.keep")
    }
}
