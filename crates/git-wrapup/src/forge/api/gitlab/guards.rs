//! What GitLab itself needs branches for.

use std::collections::{HashMap, HashSet};

use coda::Result;
use itertools::Itertools;
use serde_json::json;

use super::GitLab;
use crate::forge::{
    api::{client::escaped, interface::Fact, rest::Branch},
    model::{Guard, Hosted},
};

/// GitLab caches its list of branches for up to an hour, so a few are asked for one by one.
const MAX_SINGLE_BRANCHES: usize = 3;
/// Servers take a URL of about 8 kB.
const MAX_PATTERN_BYTES: usize = 5000;

const INTO: &str = "query($path: ID!, $names: [String!]) { project(fullPath: $path) { \
    mergeRequests(targetBranches: $names, state: opened, first: 100) { \
    pageInfo { hasNextPage } nodes { iid targetBranch } } \
    merged: mergeRequests(targetBranches: $names, state: merged, first: 100) { \
    pageInfo { hasNextPage } nodes { iid targetBranch } } } }";

impl GitLab {
    pub(super) fn guards(&self, branches: &[&Hosted]) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        for branches in branches.chunk_by(|one, other| one.slug == other.slug) {
            let (slug, names) =
                (&branches[0].slug, branches.iter().map(|it| &*it.name).collect_vec());
            let (protected, mut guards) = (self.protected(slug, &names)?, self.bases(slug, names)?);
            facts.extend(branches.iter().map(|&branch| {
                let guard = guards.remove(&*branch.name).unwrap_or_default();
                let protected = protected.contains(&branch.name);
                Fact::Guard(branch.clone(), Guard { protected, ..guard })
            }));
        }
        Ok(facts)
    }

    fn protected(&self, slug: &str, names: &[&str]) -> Result<HashSet<String>> {
        let path = format!("{}/repository/branches", self.rest.root(slug));
        let pattern =
            escaped(&format!("^({})$", names.iter().map(|it| regex::escape(it)).join("|")));
        let branches: Vec<Branch> = if names.len() <= MAX_SINGLE_BRANCHES {
            let one = |name: &&str| self.rest.branch(&format!("{path}/{}", escaped(name)));
            names.iter().map(one).try_collect()?
        } else if pattern.len() > MAX_PATTERN_BYTES {
            let (first, second) = names.split_at(names.len() / 2);
            return Ok(&self.protected(slug, first)? | &self.protected(slug, second)?);
        } else {
            // A page holds all that can match.
            self.rest.list(&format!("{path}?per_page=100&regex={pattern}"))?
        };
        Ok(branches.into_iter().filter(|it| it.protected).map(|it| it.name).collect())
    }

    /// The merge requests into each branch. One with many may crowd out others, which are asked for again.
    fn bases<'a>(&self, slug: &str, mut names: Vec<&'a str>) -> Result<HashMap<&'a str, Guard>> {
        let mut guards = HashMap::new();
        while !names.is_empty() {
            let project = self.project(slug, INTO, json!({"names": names}))?;
            let has_all_open = project.merge_requests.next_page().is_none();
            let has_all_merged = project.merged.next_page().is_none();
            let (open, merged) =
                (project.merge_requests.nodes.required()?, project.merged.nodes.required()?);
            let asked = names.len();
            for name in std::mem::take(&mut names) {
                let into_it = open.iter().filter(|it| it.target_branch == name);
                let base_of: Vec<u64> = into_it.map(|it| it.iid.required()).try_collect()?;
                let has_taken_work =
                    merged.iter().filter(|it| it.target_branch == name).count() > 1;
                if !base_of.is_empty() || has_all_open && (has_all_merged || has_taken_work) {
                    guards.insert(name, Guard { protected: false, base_of, has_taken_work });
                } else {
                    names.push(name);
                }
            }
            if names.len() == asked {
                return Err(coda::Error::new("too many merge requests go into these branches"));
            }
        }
        Ok(guards)
    }
}
