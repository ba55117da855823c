//! Finds the long-lived branches that names and settings show.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use itertools::Itertools;

use super::{
    line::{Role, Target},
    names,
    settings::Settings,
};
use crate::{
    Result,
    git::{Config, Refs, Trunk, label},
};

/// The trunk comes first, and then each branch before those that are likely to be cut from it.
/// There are none where the trunk is not known.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    all: Vec<Arc<Target>>,
    by_name: HashMap<String, Arc<Target>>,
}

impl Targets {
    /// Those that names and settings show. `is_gone` says whether a remote no longer has a branch.
    pub fn find(
        config: &Config,
        refs: &Refs,
        trunk: &Trunk,
        is_gone: impl Fn(&str, &str) -> bool,
    ) -> Result<Self> {
        let settings = Settings::read(config)?;
        let home = trunk.remote.as_deref();
        let describe = |remote: Option<&str>, name: &str, tip| {
            let set = settings.role(name, &label(remote, name));
            let is_shared = remote.is_some() || home.is_none();
            let named = || names::role(name).filter(|_| is_shared || names::is_usual(name));
            let (role, why) = match set {
                Some((role, key)) => (role, format!("named by {key}")),
                None => named().map(|(role, why)| (role, why.to_owned()))?,
            };
            // What is merged into a fork, or into what is left of a deleted branch, has not landed.
            let counts = remote == home || remote.is_none() && config.upstream(name).is_none();
            let role = if counts { role } else { Role::Kept };
            let (name, remote) = (name.to_owned(), remote.map(str::to_owned));
            Some(Target { name, remote, tip, role, why, is_trunk: false })
        };

        let Trunk { name, remote, tip } = trunk.clone();
        let is_development =
            describe(home, &name, tip).is_some_and(|it| it.role == Role::Development);
        let role = if is_development { Role::Development } else { Role::Main };
        let mut found =
            vec![Target { name, remote, tip, role, why: "the trunk".into(), is_trunk: true }];
        for remote in home.into_iter().chain(Trunk::remotes(config)).unique() {
            let there = refs.under(&format!("refs/remotes/{remote}/"));
            let there = there.filter(|(name, _)| !is_gone(remote, name));
            found.extend(there.filter_map(|(name, tip)| describe(Some(remote), name, tip)));
        }
        found.extend(refs.branches().filter_map(|(name, tip)| describe(None, name, tip)));
        let mut targets = Self::default();
        targets.add(found);
        Ok(targets)
    }

    /// The same as of the last fetch; none if the trunk is not known.
    pub fn as_fetched(config: &Config, refs: &Refs) -> Self {
        let trunk = Trunk::find(config, refs, None);
        trunk.and_then(|trunk| Self::find(config, refs, &trunk, |_, _| false)).unwrap_or_default()
    }

    /// The first of each name counts.
    pub fn add(&mut self, found: impl IntoIterator<Item = Target>) {
        for target in found {
            if !self.by_name.contains_key(&target.name) {
                let target = Arc::new(target);
                self.by_name.insert(target.name.clone(), target.clone());
                self.all.push(target);
            }
        }
        self.all.sort_by_cached_key(|it| {
            let numbers = names::numbers(&it.name);
            (!it.is_trunk, it.role, numbers.len(), Reverse(numbers))
        });
    }

    pub fn trunk(&self) -> Option<&Arc<Target>> {
        self.all.first()
    }

    /// The long-lived branch of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Target>> {
        self.by_name.get(name)
    }

    /// The same, if work lands in it.
    pub fn taking_work(&self, name: &str) -> Option<&Arc<Target>> {
        self.get(name).filter(|it| it.takes_work())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Target>> {
        self.all.iter()
    }
}
