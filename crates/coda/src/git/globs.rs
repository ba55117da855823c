//! Settings that list names or globs of branches.

use globset::{Glob, GlobSet};

use super::Config;
use crate::{Context, Result};

pub struct Globs(GlobSet);

impl Globs {
    /// People put several globs in one value, with spaces or commas. No branch name holds a space.
    pub fn new(values: &[String]) -> Result<Self, globset::Error> {
        let words = values.iter().flat_map(|value| value.split_whitespace());
        let globs = words.flat_map(|it| it.split(',').filter(|_| !it.contains('{')).chain([it]));
        GlobSet::new(globs.map(Glob::new).collect::<Result<Vec<_>, _>>()?).map(Self)
    }

    /// One of our own settings, in which a mistake is an error.
    pub fn read(config: &Config, key: &str) -> Result<Self> {
        let globs = Self::new(config.all(key)).context(format_args!("{key} holds no valid glob"));
        globs.map_err(|error| error.hint("correct it with `git config --edit`"))
    }

    pub fn matches(&self, branch: &str) -> bool {
        !self.0.is_empty() && self.0.is_match(branch)
    }
}
