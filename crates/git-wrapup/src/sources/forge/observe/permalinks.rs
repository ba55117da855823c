//! Finds the links to landed branches, and for each a commit that will outlive the branch.

use std::collections::{BTreeMap, BTreeSet};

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

/// The branches that may go, and to which links may lead.
fn landed(facts: &ForgeFacts) -> BTreeMap<&Hosted, &ForgeBranch> {
    // A link shows the forge's copy, which may have moved on from a local branch.
    let is_what_links_show = |it: &&ForgeBranch| it.hosted_tip.is_none_or(|tip| tip == it.tip.id);
    let may_go = |it: &&ForgeBranch| it.tip.landed_as().is_some() && !it.is_long_lived;
    let branches = facts.branches.iter().filter(may_go).filter(is_what_links_show);
    branches.filter_map(|it| Some((it.hosted.as_ref()?, it))).collect()
}

/// The other repositories in which links name a landed branch. Each may be a former name of this one.
pub fn other_slugs(facts: &ForgeFacts) -> impl Iterator<Item = String> {
    let (mut slugs, branches) = (BTreeSet::new(), landed(facts));
    let names: BTreeSet<_> = branches.keys().map(|it| &*it.name).collect();
    let known: BTreeSet<_> =
        branches.keys().map(|it| &it.slug).chain(&facts.answers.aliases).collect();
    for (site, text) in facts.site.iter().cartesian_product(facts.answers.texts.values()) {
        let is_unknown = |slug: &&str| !known.iter().any(|it| it.eq_ignore_ascii_case(slug));
        for slug in links::repositories(&text.body, site).filter(is_unknown).unique() {
            let there = Site { slug: slug.into(), ..site.clone() };
            if !links::to_branches(&text.body, &there, |name| names.contains(name)).is_empty() {
                slugs.insert(there.slug);
            }
        }
    }
    slugs.into_iter()
}

pub fn find(facts: &ForgeFacts, objects: &Objects) -> Vec<Linked> {
    let Some(site) = &facts.site else { return Vec::new() };
    let (mut linked, branches) = (Vec::new(), landed(facts));
    for slug in branches.keys().map(|hosted| &hosted.slug).dedup() {
        let aliases = facts.answers.aliases.iter().filter(|_| *slug == site.slug);
        let slugs = [slug].into_iter().chain(aliases).unique_by(|it| it.to_lowercase());
        let sites = slugs.map(|slug| Site { slug: slug.clone(), ..site.clone() }).collect_vec();
        let hosted = |name: &str| Hosted { slug: slug.clone(), name: name.to_owned() };
        let is_wanted = |name: &str| branches.contains_key(&hosted(name));
        for text in facts.answers.texts.values() {
            let links =
                sites.iter().flat_map(|site| links::to_branches(&text.body, site, is_wanted));
            for link in links.unique_by(|link| link.url.clone()) {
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
