//! Finds the links to landed branches, and for each a commit that will outlive the branch.

use std::collections::BTreeMap;

use coda::git::{ObjectId, Objects};
use itertools::Itertools;

use crate::{
    forge::{
        model::Hosted,
        prose::links::{self, Link},
    },
    model::tracker::Site,
    sources::forge::{
        branch::ForgeBranch,
        facts::{ForgeFacts, Linked},
    },
};

pub fn find(facts: &ForgeFacts, objects: &Objects) -> Vec<Linked> {
    let Some(site) = &facts.site else { return Vec::new() };
    // A link shows the forge's copy, which may have moved on from a local branch.
    let is_what_links_show = |it: &&ForgeBranch| it.hosted_tip.is_none_or(|tip| tip == it.tip.id);
    let may_go = |it: &&ForgeBranch| it.tip.landed_as().is_some() && !it.is_long_lived;
    let branches = facts.branches.iter().filter(may_go).filter(is_what_links_show);
    let branches: BTreeMap<_, _> =
        branches.filter_map(|it| Some((it.hosted.as_ref()?, it))).collect();

    let mut linked = Vec::new();
    for slug in branches.keys().map(|hosted| &hosted.slug).dedup() {
        let site = Site { slug: slug.clone(), ..site.clone() };
        let hosted = |name: &str| Hosted { slug: slug.clone(), name: name.to_owned() };
        let is_wanted = |name: &str| branches.contains_key(&hosted(name));
        for text in facts.answers.texts.values() {
            for link in links::to_branches(&text.body, &site, is_wanted) {
                let to = hosted(&link.branch);
                let branch = branches[&to];
                // A link to what the branch does not have is dead already.
                if !matches!(shown(&link, &branch.tip.id, objects), Ok(None)) {
                    let permalink = lasting(&link, branch, objects).map(|id| link.pinned(&id));
                    linked.push(Linked { to, from: text.place.clone(), url: link.url, permalink });
                }
            }
        }
    }
    linked
}

/// The file or folder that the link would show at `commit`.
fn shown(link: &Link, commit: &ObjectId, objects: &Objects) -> coda::Result<Option<ObjectId>> {
    let tree = objects.commit(commit)?.tree;
    if link.path.is_empty() {
        return Ok(Some(tree));
    }
    Ok(objects.entry(&tree, link.path.as_bytes())?.map(|entry| entry.id))
}

/// A target keeps its own commits, and a forge those of a pull request.
fn lasting(link: &Link, branch: &ForgeBranch, objects: &Objects) -> Option<ObjectId> {
    let (tip, landed) = (branch.tip.id, branch.tip.landed_as()?);
    if branch.tip.is_ancestor() {
        return Some(tip);
    }
    let on_target = shown(link, &landed, objects).ok().flatten().filter(|_| !link.is_history);
    let is_same = on_target.is_some()
        && (link.path.is_empty() || shown(link, &tip, objects).ok() == Some(on_target));
    match branch.contained_in() {
        Some(_) if !is_same => Some(tip),
        _ => (is_same || on_target.is_some() && !link.has_lines()).then_some(landed),
    }
}
