//! A snapshot of a repository's refs.

use std::collections::BTreeMap;

use super::{Git, ObjectId};
use crate::{Context, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ref {
    pub id: ObjectId,
    /// The full name of the ref that this one points to, if it is symbolic.
    pub target: Option<String>,
}

/// Branches, remote-tracking branches, the stash and `refs/wrapup/`, by full name. Tags are left
/// out, since a repository may have many thousands.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Refs {
    by_name: BTreeMap<String, Ref>,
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
            let mut fields = line[1..].split(' ');
            let mut field = || fields.next().unwrap_or_default();
            let id = field().parse().context("git listed a ref that cannot be read")?;
            let name = field();
            let target = Some(field().to_owned()).filter(|target| !target.is_empty());
            if line.starts_with('*') {
                refs.head = name.strip_prefix("refs/heads/").map(str::to_owned);
            }
            refs.by_name.insert(name.to_owned(), Ref { id, target });
        }
        Ok(refs)
    }

    pub fn get(&self, full_name: &str) -> Option<&Ref> {
        self.by_name.get(full_name)
    }

    pub fn id(&self, full_name: &str) -> Option<ObjectId> {
        self.get(full_name).map(|found| found.id)
    }

    pub fn branch(&self, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/heads/{name}"))
    }

    pub fn remote_branch(&self, remote: &str, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/remotes/{remote}/{name}"))
    }

    /// The refs under `prefix`, without it. Symbolic refs are only other names, and are left out.
    pub fn under<'a>(
        &'a self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a str, ObjectId)> + use<'a> {
        let prefix = prefix.to_owned();
        self.by_name
            .range(prefix.clone()..)
            .map_while(move |(name, found)| Some((name.strip_prefix(&prefix)?, found)))
            .filter(|(_, found)| found.target.is_none())
            .map(|(name, found)| (name, found.id))
    }

    /// Each symbolic ref, and the ref that it points to.
    pub fn symbolic(&self) -> impl Iterator<Item = (&str, &str)> {
        self.by_name.iter().filter_map(|(name, found)| Some((&**name, found.target.as_deref()?)))
    }

    /// Local branches, by short name.
    pub fn branches(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        self.under("refs/heads/")
    }
}
