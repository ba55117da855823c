//! Which branch finished work lands on.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Config, ObjectId, Refs};
use crate::{Error, Result, text};

const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trunk {
    /// The branch's own name, such as `main`.
    pub name: String,
    /// The remote whose copy of it counts; `None` where the local branch is all there is.
    pub remote: Option<String>,
    pub tip: ObjectId,
}

impl Trunk {
    /// The remote that holds the trunk. In a fork that is `upstream`: what is merged into the
    /// fork's own trunk has not landed.
    pub fn remote(config: &Config) -> Result<Option<&str>> {
        let remotes = config.remotes();
        let how = "choose one with `git config wrapup.remote NAME`";
        if let Some(set) = config.get("wrapup.remote") {
            let unknown =
                || Error::new(format!("wrapup.remote is {set}, but there is no such remote"));
            return if remotes.contains(&set) { Ok(Some(set)) } else { Err(unknown().hint(how)) };
        }
        let named = config.get("wrapup.trunk").and_then(|trunk| Some(trunk.split_once('/')?.0));
        let mut usual = named.into_iter().chain(["upstream", "origin"]);
        let several = || Error::new(format!("the trunk could be on any of {}", remotes.join(", ")));
        match (usual.find(|name| remotes.contains(name)), remotes.as_slice()) {
            (Some(name), _) | (None, &[name]) => Ok(Some(name)),
            (None, []) => Ok(None),
            _ => Err(several().hint(how)),
        }
    }

    /// The remotes that matter: the trunk's, and those that branches are pushed to.
    pub fn remotes(config: &Config) -> BTreeSet<&str> {
        let mut remotes: BTreeSet<&str> = Self::remote(config).ok().flatten().into_iter().collect();
        remotes.extend(["origin"].into_iter().chain(config.get("remote.pushdefault")));
        let known = config.remotes();
        remotes.retain(|remote| known.contains(remote));
        remotes
    }

    /// Finds the trunk, and never guesses. `advertised` is the default branch that
    /// the remote named just now, if it was asked.
    pub fn find(config: &Config, refs: &Refs, advertised: Option<&str>) -> Result<Self> {
        let remote = Self::remote(config)?;
        // A bare clone has no remote-tracking branches until it is first surveyed online.
        let prefix_of = |remote: &str| format!("refs/remotes/{remote}/");
        let is_fetched = |remote: &&str| refs.under(&prefix_of(remote)).next().is_some();
        let remote = remote.filter(|remote| !config.is_true("core.bare") || is_fetched(remote));
        let prefix = remote.map_or("refs/heads/".into(), prefix_of);
        let named = |name: &str| {
            let tip = refs.id(&format!("{prefix}{name}"))?;
            Some(Self { name: name.to_owned(), remote: remote.map(str::to_owned), tip })
        };
        let how = "name it with `git config wrapup.trunk BRANCH`";

        if let Some(set) = config.get("wrapup.trunk") {
            let bare_name = remote.and_then(|remote| set.strip_prefix(remote)?.strip_prefix('/'));
            let missing = format!("wrapup.trunk is {set}, but {prefix}{set} does not exist");
            let trunk = named(set).or_else(|| named(bare_name?));
            return trunk.ok_or_else(|| Error::new(missing).hint(how));
        }

        if let (Some(name), Some(remote)) = (advertised, remote) {
            return named(name).ok_or_else(|| {
                let word = text::shell_word(name);
                Error::new(format!("the trunk is {remote}/{name}, which this clone does not fetch"))
                    .hint(format!("run `git remote set-branches --add {remote} {word}`, or {how}"))
            });
        }
        let head = refs.symbolic().find(|(name, _)| name.strip_prefix(&prefix) == Some("HEAD"));
        if let Some(trunk) = head.and_then(|(_, target)| named(target.strip_prefix(&prefix)?)) {
            return Ok(trunk);
        }
        let candidates: Vec<Self> = USUAL_NAMES.into_iter().filter_map(named).collect();
        let labels = candidates.iter().map(Self::label).join(", ");
        let has_branches = refs.under(&prefix).next().is_some();
        Err(match (&candidates[..], remote) {
            ([only], _) => return Ok(only.clone()),
            ([_, ..], _) => Error::new(format!("the trunk could be any of {labels}")).hint(how),
            // Even the only branch may be a feature, as in a single-branch clone.
            _ if has_branches => Error::new("nothing says which branch is the trunk").hint(how),
            (_, Some(remote)) => Error::new(format!("no branch of {remote} is known here"))
                .hint("push the trunk there, or fetch it"),
            _ => Error::new("this repository has no commits yet").hint("make the first commit"),
        })
    }

    pub fn label(&self) -> String {
        label(self.remote.as_deref(), &self.name)
    }
}

/// A branch as people write it: `origin/main`.
pub fn label(remote: Option<&str>, name: &str) -> String {
    remote.into_iter().chain([name]).join("/")
}
