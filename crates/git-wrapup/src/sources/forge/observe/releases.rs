//! Which release holds what, and which pushed tags are the user's.

use std::collections::{BTreeMap, BTreeSet};

use coda::{
    Result,
    git::{ObjectId, Objects, Repo},
};
use itertools::Itertools;

use super::history::Walk;
use crate::sources::forge::{
    answers::Answers,
    facts::{ForgeFacts, Tag},
};

/// The first release that holds each commit with which a pull request reached a target.
pub fn holding(facts: &ForgeFacts, objects: &Objects) -> BTreeMap<ObjectId, String> {
    let ForgeFacts { answers, arrivals, .. } = facts;
    let time = |id: &ObjectId| Some(objects.commit(id).ok()?.time);
    let published = answers.releases.iter().rev().filter(|release| !release.draft);
    let tags = published.filter_map(|it| Some((answers.tags.get(&it.tag)?, &it.tag)));
    let wanted: BTreeSet<_> = arrivals.values().map(|arrival| arrival.landed.commit).collect();
    let (mut released, mut walk) = (BTreeMap::new(), Walk::default());
    let Some(oldest) = wanted.iter().filter_map(time).min() else { return released };
    for (commit, tag) in tags.sorted_by_cached_key(|(commit, _)| time(commit)) {
        walk.push(objects, *commit);
        while let Some((id, _)) = walk.next_since(objects, oldest) {
            released.extend(wanted.contains(&id).then(|| (id, tag.clone())));
        }
    }
    released
}

pub fn mine(repo: &Repo, answers: &Answers) -> Result<Vec<Tag>> {
    if answers.tags.is_empty() {
        return Ok(Vec::new());
    }
    let format = "--format=%(refname:strip=2) %(creatordate:unix) %(taggeremail:trim)";
    let names = answers.tags.keys().map(|name| format!("refs/tags/{name}"));
    let me = repo.config.get("user.email").unwrap_or_default();
    let tag = |line: &str| {
        let (name, made, tagger) = line.splitn(3, ' ').collect_tuple()?;
        let (commit, made) = (*answers.tags.get(name)?, made.parse().ok()?);
        let is_mine = tagger.is_empty() || tagger.eq_ignore_ascii_case(me);
        is_mine.then(|| Tag { name: name.to_owned(), commit, made })
    };
    let listed = repo.git().args(["for-each-ref", format]).args(names).text()?;
    Ok(listed.lines().filter_map(tag).collect())
}
