//! Each branch as the forge knows it, and its pull request.

use std::collections::{BTreeMap, HashMap};

use coda::{
    git::{Config, ObjectId, Refs},
    landing::Verdict,
};

use super::{Arrival, Found};
use crate::{
    forge::{
        Facts,
        model::{Hosted, Pull, Stage},
        site::Site,
    },
    item::Kind,
    local::{Local, Merged, Pushed, Tip},
};

/// A local branch, a remote one, or a detached worktree.
#[derive(Debug)]
pub struct Branch {
    /// Its item's.
    pub id: String,
    pub tip: Tip,
    /// The names that a pull request from it could carry.
    pub names: Vec<String>,
    /// The remote on which it is, or was, under its own name.
    pub remote: Option<String>,
    /// The same, if that remote is on the forge that is asked.
    pub hosted: Option<Hosted>,
    /// The tip of its copy on a remote.
    pub pushed: Option<ObjectId>,
    /// Deleting it would delete it on a forge.
    pub is_on_forge: bool,
    pub is_long_lived: bool,
    /// It was made from the trunk, and has no commit of its own.
    pub is_unused: bool,
    pub pull: Option<(u64, Fit)>,
}

/// How a tip stands to a pull request. A name alone is no fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The branch has commits that the pull request lacks.
    Beyond,
    /// The pull request has grown since the tip.
    Within,
    Head,
}

impl Branch {
    pub fn landed(&self) -> Option<ObjectId> {
        self.tip.landed_as().filter(|_| !self.is_unused)
    }

    /// It has work of its own, and no pull request is known for that.
    pub fn is_adrift(&self) -> bool {
        self.pull.is_none() && !self.is_unused
    }

    /// The pull request that holds all of it.
    pub fn contained_in(&self) -> Option<u64> {
        self.pull.filter(|(_, fit)| *fit != Fit::Beyond).map(|(number, _)| number)
    }

    fn fit(&self, pull: &Pull, found: &Found) -> Option<Fit> {
        let has = |commit| found.has_commit(pull, commit);
        if pull.head == self.tip.id {
            Some(Fit::Head)
        } else if has(self.tip.id) {
            Some(Fit::Within)
        } else {
            let was_rewritten = pull.stage == Stage::Open && self.pushed.is_some_and(has);
            (was_rewritten || self.tip.landing.own.contains(&pull.head)).then_some(Fit::Beyond)
        }
    }
}

/// Each remote that is on a forge, with its slug if that is the forge at `site`.
pub fn remotes(config: &Config, site: Option<&Site>) -> BTreeMap<String, Option<String>> {
    let on_forge = |remote: &str| match Site::of_remote(config, remote) {
        Ok(None) => None,
        Ok(Some(its)) if site.is_some_and(|site| site.base == its.base) => Some(Some(its.slug)),
        _ => Some(None),
    };
    config
        .remotes()
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), on_forge(name)?)))
        .collect()
}

/// The remote that has, or had, a local branch under the same name.
pub fn remote_of<'a>(config: &'a Config, refs: &Refs, name: &str) -> Option<&'a str> {
    let tracked =
        config.upstream(name).filter(|(_, there)| *there == name).map(|(remote, _)| remote);
    tracked.or_else(|| {
        config.remotes().into_iter().find(|remote| refs.remote_branch(remote, name).is_some())
    })
}

/// A local branch's own name, and the one that it has on a remote unless it merely started there.
pub fn names_of(config: &Config, name: &str) -> Vec<String> {
    let is_another = |there: &&str| ![name, "main", "master", "trunk", "develop"].contains(there);
    let there = config.upstream(name).map(|(_, there)| there).filter(is_another);
    [name].into_iter().chain(there).map(str::to_owned).collect()
}

pub fn all(config: &Config, site: Option<&Site>, local: &Local) -> Vec<Branch> {
    let remotes = remotes(config, site);
    let new = |id, tip: &Tip, remote: Option<&str>, name: &str| Branch {
        id,
        tip: tip.clone(),
        names: Vec::new(),
        remote: remote.map(str::to_owned),
        hosted: remote
            .and_then(|it| Some(Hosted { slug: remotes.get(it)?.clone()?, name: name.to_owned() })),
        pushed: None,
        is_on_forge: false,
        is_long_lived: false,
        is_unused: false,
        pull: None,
    };
    let remote = local.remote_branches.iter().map(|it| Branch {
        names: vec![it.name.clone()],
        is_on_forge: !it.gone && remotes.contains_key(&it.remote),
        is_long_lived: it.long_lived.is_some(),
        ..new(
            Kind::RemoteBranch.id(format_args!("{}/{}", it.remote, it.name)),
            &it.tip,
            Some(&it.remote),
            &it.name,
        )
    });
    let branches = local.branches.iter().map(|it| Branch {
        names: names_of(config, &it.name),
        pushed: if let Pushed::To { tip, .. } = it.pushed { Some(tip) } else { None },
        is_long_lived: it.long_lived.is_some(),
        is_unused: it.unused_since.is_some(),
        ..new(
            Kind::Branch.id(&it.name),
            &it.tip,
            remote_of(config, &local.refs, &it.name),
            &it.name,
        )
    });
    let detached = local.worktrees.iter().filter_map(|it| {
        Some(new(Kind::Worktree.id(it.path.display()), it.detached.as_ref()?, None, ""))
    });
    remote.chain(branches).chain(detached).collect()
}

/// The pull requests by the name of their branch.
pub fn by_name(found: &Found) -> HashMap<&str, Vec<&Pull>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    found.pulls.values().for_each(|pull| by_name.entry(&*pull.branch).or_default().push(pull));
    by_name
}

/// Under another name only the very tip counts: a commit further down may belong to a branch that
/// was built on and then undone.
pub fn match_pulls(branches: &mut [Branch], found: &Found) {
    let by_name = by_name(found);
    let mut by_head = HashMap::<_, Vec<_>>::new();
    found.pulls.values().for_each(|pull| by_head.entry(pull.head).or_default().push(pull));
    for branch in branches.iter_mut().filter(|branch| !branch.is_unused) {
        let named = branch.names.iter().filter_map(|name| by_name.get(&**name));
        let candidates = named.chain(by_head.get(&branch.tip.id)).flatten();
        let ranked =
            candidates.filter_map(|pull| Some((pull.stage, branch.fit(pull, found)?, pull.number)));
        branch.pull = ranked.max().map(|(_, fit, number)| (number, fit));
    }
}

/// A pull request that holds a tip and reached the trunk is proof where content gave none.
pub fn prove(facts: &mut Facts, local: &mut Local) {
    let Some(site) = &facts.site else { return };
    let mut proved = HashMap::new();
    for branch in
        facts.branches.iter_mut().filter(|branch| branch.tip.landing.landed_as().is_none())
    {
        let Some(number) = branch.contained_in() else { continue };
        match facts.arrivals.get(&number) {
            Some(&Arrival { commit, reverted: Some(reverted) }) => {
                branch.tip.landing.verdict = Verdict::Reverted { landed: commit, reverted };
            }
            Some(&Arrival { commit, .. }) => {
                branch.tip.merged = Some(Merged { commit, name: site.pull_name(number) })
            }
            None => continue,
        }
        proved.insert(branch.tip.id, &branch.tip);
    }
    for tip in local.tips_mut() {
        if let Some(&with_proof) = proved.get(&tip.id) {
            *tip = with_proof.clone();
        }
    }
}
