//! The settings, ours and other tools', that name branches which work lands in.

use super::{line::Role, names};
use crate::{
    Result,
    git::{Config, Globs},
};

const OURS: &str = "wrapup.target";

/// Each lists names or globs.
const OF_OTHER_TOOLS: [(&str, Role); 6] = [
    ("gitflow.branch.master", Role::Main),
    ("gitflow.branch.develop", Role::Development),
    ("git-town.main-branch", Role::Development),
    ("git-town.perennial-branches", Role::Release),
    ("git-town.perennial-branch-names", Role::Release),
    ("trim.bases", Role::Release),
];

pub struct Settings<'a> {
    config: &'a Config,
    ours: Globs,
    others: Vec<(&'static str, Globs, Role)>,
}

impl<'a> Settings<'a> {
    pub fn read(config: &'a Config) -> Result<Self> {
        let read = |(key, role)| Some((key, Globs::new(config.all(key)).ok()?, role));
        let others = OF_OTHER_TOOLS.into_iter().filter_map(read).collect();
        Ok(Self { config, ours: Globs::read(config, OURS)?, others })
    }

    /// The role of a branch, and the setting that gives it one. `label` has its remote in front.
    pub fn role(&self, name: &str, label: &str) -> Option<(Role, String)> {
        let by_name = || names::role(name).map(|(role, _)| role);
        if self.ours.matches(name) || self.ours.matches(label) {
            let is_spelled_out = self.config.all(OURS).iter().any(|it| it == name || it == label);
            let otherwise = if is_spelled_out { Role::Development } else { Role::Release };
            let role = by_name().filter(|role| *role != Role::Kept).unwrap_or(otherwise);
            return Some((role, OURS.into()));
        }
        // Other tools list `staging` among the branches to keep, which makes it no target.
        if let Some((key, _, role)) = self.others.iter().find(|(_, globs, _)| globs.matches(name)) {
            let role = if *role == Role::Release { by_name().unwrap_or(*role) } else { *role };
            return Some((role, key.to_string()));
        }
        let key = format!("gitflow.branch.{name}.type");
        if self.config.get(&key) == Some("base") {
            return Some((by_name().unwrap_or(Role::Development), key));
        }
        let key = format!("git-town-branch.{name}.branchtype");
        if self.config.get(&key) == Some("perennial") {
            return Some((by_name().unwrap_or(Role::Release), key));
        }
        let key = "gitflow.prefix.support";
        let prefix = self.config.get(key).filter(|prefix| !prefix.is_empty())?;
        name.starts_with(prefix).then(|| (Role::Release, key.into()))
    }
}
