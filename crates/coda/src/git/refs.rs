//! A snapshot of a repository's refs.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Git, ObjectId};
use crate::{Context, Result};

/// Branches, remote-tracking branches, the stash and `refs/wrapup/`, by full name. Tags are left
/// out, since a repository may have many thousands.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Refs {
    ids: BTreeMap<String, ObjectId>,
    /// From each symbolic ref to the ref that it points to.
    targets: BTreeMap<String, String>,
    /// The branch that this worktree is on, unless HEAD is detached or unborn.
    pub head: Option<String>,
}

impl Refs {
    pub(super) fn read(git: Git) -> Result<Self> {
        let listed = git
            .args(["for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)"])
            .args(["refs/heads", "refs/remotes", "refs/stash", "refs/wrapup"])
            .text()?;
        let mut refs = Self::default();
        for line in listed.split_terminator('\n') {
            let (id, name, target) = line[1..].split(' ').next_tuple().unwrap_or_default();
            let id = id.parse().context("git listed a ref that cannot be read")?;
            if !target.is_empty() {
                refs.targets.insert(name.to_owned(), target.to_owned());
            }
            if line.starts_with('*') {
                refs.head = name.strip_prefix("refs/heads/").map(str::to_owned);
            }
            refs.ids.insert(name.to_owned(), id);
        }
        Ok(refs)
    }

    pub fn id(&self, full_name: &str) -> Option<ObjectId> {
        self.ids.get(full_name).copied()
    }

    pub fn branch(&self, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/heads/{name}"))
    }

    pub fn remote_branch(&self, remote: &str, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/remotes/{remote}/{name}"))
    }

    /// The refs under `prefix`, without it. Symbolic refs are only other names, and are left out.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, ObjectId)> + use<'_> {
        let prefix = prefix.to_owned();
        let refs = self.ids.range(prefix.clone()..);
        refs.filter(|(name, _)| !self.targets.contains_key(*name))
            .map_while(move |(name, id)| Some((name.strip_prefix(&prefix)?, *id)))
    }

    /// Each symbolic ref, and the ref that it points to.
    pub fn symbolic(&self) -> impl Iterator<Item = (&str, &str)> {
        self.targets.iter().map(|(name, target)| (name.as_str(), target.as_str()))
    }

    /// Local branches, by short name.
    pub fn branches(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        self.under("refs/heads/")
    }
}
