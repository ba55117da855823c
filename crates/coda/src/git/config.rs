//! git's settings, as git itself resolves them.

use super::Git;
use crate::Result;

/// Every setting, in order of rising precedence. In a key, write the section and the name in lower
/// case (`wrapup.recorddir`); a subsection keeps its case.
#[derive(Debug, Default, Clone)]
pub struct Config(std::collections::BTreeMap<String, Vec<String>>);

impl Config {
    pub fn read(git: Git) -> Result<Self> {
        let mut config = Self::default();
        for setting in git.args(["config", "-z", "--list"]).text()?.split_terminator('\0') {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            config.0.entry(key.to_owned()).or_default().push(value.to_owned());
        }
        Ok(config)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last().map(String::as_str)
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| {
            ["true", "yes", "on", "1"].iter().any(|word| value.eq_ignore_ascii_case(word))
        })
    }

    /// The keys that start with `prefix`, without it.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.range(prefix.to_owned()..).map_while(move |(key, _)| key.strip_prefix(prefix))
    }

    pub fn remotes(&self) -> Vec<&str> {
        self.under("remote.").filter_map(|key| key.strip_suffix(".url")).collect()
    }

    /// The remote that `branch` tracks, and the branch's name there.
    pub fn upstream(&self, branch: &str) -> Option<(&str, &str)> {
        let remote = self.get(&format!("branch.{branch}.remote"))?;
        let name = self.get(&format!("branch.{branch}.merge"))?.strip_prefix("refs/heads/")?;
        (remote != ".").then_some((remote, name))
    }
}
