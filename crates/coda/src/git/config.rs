//! git's settings, as git itself resolves them.

use std::path::Path;

use gix_config::{File, file::Metadata};
use itertools::Itertools;

use super::Git;
use crate::Result;

/// Every setting, in order of rising precedence. In a key, write the section and the name in lower
/// case (`wrapup.recorddir`); a subsection keeps its case.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Config(std::collections::BTreeMap<String, Vec<String>>);

/// The settings that every repository shares, read once for many of them.
pub struct UserConfig {
    /// The system's and the user's, if git could list them.
    files: Option<Config>,
    /// Those from `git -c` and the environment, which overrule a repository's own.
    given: Vec<(String, String)>,
}

impl UserConfig {
    pub fn read() -> Self {
        let no_repository = Git::at("/".as_ref()).env("GIT_DIR", "/dev/null");
        let Ok(listed) = no_repository.args(["config", "-z", "--list", "--show-scope"]).text()
        else {
            return Self { files: None, given: Vec::new() };
        };
        let (mut files, mut given) = (Config::default(), Vec::new());
        for (scope, listed) in listed.split_terminator('\0').tuples() {
            if scope == "command" {
                given.push(setting(listed))
            } else {
                files.extend([setting(listed)])
            }
        }
        Self { files: Some(files), given }
    }

    /// These settings and a repository's own. `None` where only git can tell what they come to.
    pub(super) fn with_file(&self, path: &Path) -> Option<Config> {
        let text = std::fs::read_to_string(path).ok()?;
        let file =
            File::from_bytes_no_includes(text.as_bytes(), Metadata::api(), Default::default())
                .ok()?;
        let mut config = self.files.clone()?;
        for section in file.sections() {
            let header = Some(section.header()).filter(|header| !header.is_legacy())?;
            let subsection =
                header.subsection_name().map(|name| format!(".{name}")).unwrap_or_default();
            let prefix = header.name().to_string().to_lowercase() + &subsection;
            for (name, value) in section.body() {
                // With no `=` it would be true, and git's versions differ on a tab.
                let value =
                    Some(value.to_string()).filter(|it| !it.is_empty() && !it.contains('\t'))?;
                config.extend([(format!("{prefix}.{}", name.to_lowercase()), value)]);
            }
        }
        let includes =
            config.all("include.path").len() > self.files.as_ref()?.all("include.path").len();
        config.extend(self.given.iter().cloned());
        (!includes && config.under("includeif.").next().is_none()).then_some(config)
    }
}

/// A key and a value, as git lists them.
fn setting(listed: &str) -> (String, String) {
    let (key, value) = listed.split_once('\n').unwrap_or((listed, "true"));
    (key.to_owned(), value.to_owned())
}

impl Config {
    pub fn read(git: Git) -> Result<Self> {
        let mut config = Self::default();
        config.extend(
            git.args(["config", "-z", "--list"]).text()?.split_terminator('\0').map(setting),
        );
        Ok(config)
    }

    fn extend(&mut self, settings: impl IntoIterator<Item = (String, String)>) {
        settings.into_iter().for_each(|(key, value)| self.0.entry(key).or_default().push(value));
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
