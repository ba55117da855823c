//! Matches each branch with its pull request.

use std::collections::{BTreeMap, HashMap};

use coda::{
    git::{Config, Refs},
    landing::{Verdict, Why},
    target::Targets,
};
use itertools::Itertools;

use crate::{
    forge::model::{Hosted, Pull},
    local::{Local, Merged, Pushed, Tip},
    model::{Kind, tracker::Site},
    sources::forge::{
        answers::Answers,
        branch::ForgeBranch,
        facts::{Arrival, ForgeFacts},
    },
};

/// Each remote that is on a forge, with its slug if that is the forge at `site`.
pub fn remotes(config: &Config, site: Option<&Site>) -> BTreeMap<String, Option<String>> {
    let on_forge = |remote: &str| match Site::of_remote(config, remote) {
        Ok(None) => None,
        Ok(Some(its)) if site.is_some_and(|site| site.base == its.base) => Some(Some(its.slug)),
        _ => Some(None),
    };
    config.remotes().iter().filter_map(|name| Some((name.to_string(), on_forge(name)?))).collect()
}

/// The remote that has, or had, a local branch under the same name.
pub fn remote_of<'a>(config: &'a Config, refs: &Refs, name: &str) -> Option<&'a str> {
    let tracked = config.upstream(name).filter(|(_, there)| *there == name);
    let has_it = |remote: &&str| refs.remote_branch(remote, name).is_some();
    tracked.map(|(remote, _)| remote).or_else(|| config.remotes().into_iter().find(has_it))
}

/// A local branch's own name, and the one that it has on a remote unless it merely started there.
pub fn names_of(config: &Config, targets: &Targets, name: &str) -> Vec<String> {
    let is_another = |there: &&str| *there != name && targets.get(there).is_none();
    let there = config.upstream(name).map(|(_, there)| there).filter(is_another);
    [name].into_iter().chain(there).map(str::to_owned).collect()
}

pub fn all(config: &Config, site: Option<&Site>, local: &Local) -> Vec<ForgeBranch> {
    let remotes = remotes(config, site);
    let slug = |remote: &str| remotes.get(remote)?.clone();
    let new = |id, tip: &Tip, remote: Option<&str>, name: &str| ForgeBranch {
        id,
        tip: tip.clone(),
        names: Vec::new(),
        hosted: remote.and_then(slug).map(|slug| Hosted { slug, name: name.to_owned() }),
        hosted_tip: remote.and_then(|remote| local.refs.remote_branch(remote, name)),
        pushed: None,
        is_on_forge: false,
        is_long_lived: false,
        is_unused: false,
        pull: None,
    };
    let remote = local.remote_branches.iter().map(|it| ForgeBranch {
        names: vec![it.name.clone()],
        is_on_forge: !it.gone && remotes.contains_key(&it.remote),
        is_long_lived: it.is_long_lived,
        ..new(it.id(), &it.tip, Some(&it.remote), &it.name)
    });
    let remote_of = |name| remote_of(config, &local.refs, name);
    let branches = local.branches.iter().map(|it| ForgeBranch {
        names: names_of(config, &local.targets, &it.name),
        pushed: if let Pushed::To { tip, .. } = it.pushed { Some(tip) } else { None },
        is_long_lived: it.is_long_lived,
        is_unused: it.unused_since.is_some(),
        ..new(Kind::Branch.id(&it.name), &it.tip, remote_of(&it.name), &it.name)
    });
    let detached =
        local.worktrees.iter().filter_map(|it| Some(new(it.id(), it.detached.as_ref()?, None, "")));
    remote.chain(branches).chain(detached).collect()
}

/// The pull requests by the name of their branch.
pub fn by_name(answers: &Answers) -> HashMap<&str, Vec<&Pull>> {
    answers.pulls.values().into_group_map_by(|pull| &*pull.branch)
}

/// Under another name only the very tip counts: a commit further down may belong to a branch that
/// was built on and then undone.
pub fn match_pulls(branches: &mut [ForgeBranch], answers: &Answers) {
    let by_name = by_name(answers);
    let by_head = answers.pulls.values().into_group_map_by(|pull| pull.head);
    for branch in branches.iter_mut().filter(|branch| !branch.is_unused) {
        let named = branch.names.iter().filter_map(|name| by_name.get(&**name));
        let candidates = named.chain(by_head.get(&branch.tip.id)).flatten();
        let ranked =
            candidates.filter_map(|it| Some((it.stage, branch.fit(it, answers)?, it.number)));
        branch.pull = ranked.max().map(|(_, fit, number)| (number, fit));
    }
}

/// A pull request that holds a tip and reached a target is proof where content gave none.
pub fn prove(facts: &mut ForgeFacts) {
    let Some(site) = &facts.site else { return };
    let is_unproved = |tip: &Tip| tip.landing.landed_as().is_none() && !tip.is_of_line();
    for branch in facts.branches.iter_mut().filter(|it| is_unproved(&it.tip)) {
        let Some(number) = branch.contained_in() else { continue };
        let Some(Arrival { landed, reverted }) = facts.arrivals.get(&number) else { continue };
        let (commit, name) = (landed.commit, site.pull_name(number));
        if branch.tip.target() != Some(&landed.target) {
            branch.tip.target = Some((landed.target.clone(), Why::MergedInto));
        }
        match *reverted {
            Some(reverted) => {
                branch.tip.landing.verdict = Verdict::Reverted { landed: commit, reverted }
            }
            None => branch.tip.merged = Some(Merged { commit, name }),
        }
        facts.proved.insert(branch.id.clone(), branch.tip.clone());
    }
}
