//! Refines the targets by the bases of pull requests.

use std::{collections::BTreeSet, sync::Arc};

use coda::{
    git::{Objects, Repo},
    landing::{self, Subject, Why},
    target::{Role, Target},
};

use crate::{
    forge::{
        api::Question,
        model::{Hosted, Stage},
    },
    local::{Local, Tip},
    sources::forge::{answers::Answers, facts::ForgeFacts},
};

/// The bases that are on the trunk's remote, and that git alone does not show to be long-lived.
pub fn unknown(facts: &ForgeFacts, local: &Local) -> BTreeSet<Hosted> {
    let (Some(site), Some(remote)) = (&facts.site, remote(local)) else { return BTreeSet::new() };
    let Answers { pulls, guards, .. } = &facts.answers;
    let of_pulls = pulls.values().filter(|it| it.stage != Stage::Closed).map(|it| &it.base);
    let of_guards =
        guards.iter().filter(|(it, guard)| guard.has_taken_work && it.slug == site.slug);
    let is_unknown = |base: &&String| {
        local.targets.get(base).is_none() && local.refs.remote_branch(remote, base).is_some()
    };
    let bases = of_pulls.chain(of_guards.map(|(it, _)| &it.name)).filter(is_unknown);
    bases.map(|name| Hosted { slug: site.slug.clone(), name: name.clone() }).collect()
}

fn remote(local: &Local) -> Option<&str> {
    local.targets.trunk()?.remote.as_deref()
}

/// Those of them that the forge shows to be. The bottom of a stack is the base of a pull request
/// too, but has one of its own, or will have.
pub fn lines(facts: &ForgeFacts, local: &Local) -> Vec<Arc<Target>> {
    let answers = &facts.answers;
    let line = |base: Hosted| {
        let question = Question::PullsNamed(base.name.clone());
        let is_work = !answers.asked.contains(&question)
            || !answers.none_failed(|it| *it == question)
            || answers.pulls.values().any(|pull| pull.branch == base.name);
        let guard = answers.guards.get(&base)?;
        let why = match guard.protected {
            true => "protected, and the base of a pull request",
            false if !is_work && guard.has_taken_work => "the base of merged pull requests",
            false => return None,
        };
        let remote = remote(local)?;
        let tip = local.refs.remote_branch(remote, &base.name)?;
        Some(Arc::new(Target::shown(remote, &base.name, tip, Role::Release, why)))
    };
    unknown(facts, local).into_iter().filter_map(line).collect()
}

/// Proves each branch against the base of its pull request, where git alone chose another target.
pub fn retarget(facts: &mut ForgeFacts, repo: &Repo, objects: &Objects, local: &Local) {
    let Some(site) = &facts.site else { return };
    let (mut changed, mut asked) = (Vec::new(), Vec::new());
    for (nth, branch) in facts.branches.iter().enumerate().filter(|(_, it)| !it.tip.is_of_line()) {
        let pull = branch.pull.map(|(number, _)| &facts.answers.pulls[&number]);
        let Some(pull) = pull.filter(|pull| pull.stage != Stage::Closed) else { continue };
        let Some(base) = facts.target(local, &pull.base) else { continue };
        let is_copied = matches!(branch.tip.landing.verdict, landing::Verdict::Copied { .. });
        if is_copied || branch.tip.target() != Some(base) {
            changed.push(nth);
            asked.push((
                Subject::Commit(branch.tip.id),
                base.clone(),
                Why::BaseOf(site.pull_name(pull.number)),
            ));
        }
    }
    for (nth, judged) in changed.into_iter().zip(landing::against(repo, objects, asked)) {
        let branch = &mut facts.branches[nth];
        branch.tip = Tip::new(branch.tip.id, judged);
        facts.proved.insert(branch.id.clone(), branch.tip.clone());
    }
}
