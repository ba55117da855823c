//! Matches each branch with its pull request.

use std::collections::{BTreeMap, HashMap};

use coda::{
    git::{Config, Refs},
    landing::Verdict,
};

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

pub fn all(config: &Config, site: Option<&Site>, local: &Local) -> Vec<ForgeBranch> {
    let remotes = remotes(config, site);
    let new = |id, tip: &Tip, remote: Option<&str>, name: &str| ForgeBranch {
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
    let remote = local.remote_branches.iter().map(|it| ForgeBranch {
        names: vec![it.name.clone()],
        is_on_forge: !it.gone && remotes.contains_key(&it.remote),
        is_long_lived: !it.marks.is_empty(),
        ..new(it.id(), &it.tip, Some(&it.remote), &it.name)
    });
    let branches = local.branches.iter().map(|it| ForgeBranch {
        names: names_of(config, &it.name),
        pushed: if let Pushed::To { tip, .. } = it.pushed { Some(tip) } else { None },
        is_long_lived: !it.marks.is_empty(),
        is_unused: it.unused_since.is_some(),
        ..new(
            Kind::Branch.id(&it.name),
            &it.tip,
            remote_of(config, &local.refs, &it.name),
            &it.name,
        )
    });
    let detached =
        local.worktrees.iter().filter_map(|it| Some(new(it.id(), it.detached.as_ref()?, None, "")));
    remote.chain(branches).chain(detached).collect()
}

/// The pull requests by the name of their branch.
pub fn by_name(answers: &Answers) -> HashMap<&str, Vec<&Pull>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    answers.pulls.values().for_each(|pull| by_name.entry(&*pull.branch).or_default().push(pull));
    by_name
}

/// Under another name only the very tip counts: a commit further down may belong to a branch that
/// was built on and then undone.
pub fn match_pulls(branches: &mut [ForgeBranch], answers: &Answers) {
    let by_name = by_name(answers);
    let mut by_head = HashMap::<_, Vec<_>>::new();
    answers.pulls.values().for_each(|pull| by_head.entry(pull.head).or_default().push(pull));
    for branch in branches.iter_mut().filter(|branch| !branch.is_unused) {
        let named = branch.names.iter().filter_map(|name| by_name.get(&**name));
        let candidates = named.chain(by_head.get(&branch.tip.id)).flatten();
        let ranked = candidates
            .filter_map(|pull| Some((pull.stage, branch.fit(pull, answers)?, pull.number)));
        branch.pull = ranked.max().map(|(_, fit, number)| (number, fit));
    }
}

/// A pull request that holds a tip and reached the trunk is proof where content gave none.
pub fn prove(facts: &mut ForgeFacts) {
    let Some(site) = &facts.site else { return };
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
        facts.proved.insert(branch.tip.id, branch.tip.clone());
    }
}
