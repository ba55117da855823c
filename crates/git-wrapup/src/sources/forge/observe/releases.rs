//! Which release holds what, and which pushed tags are the user's.

use std::collections::{BTreeMap, BTreeSet};

use coda::{
    Result,
    git::{ObjectId, Repo},
};

use super::history::{History, Walk};
use crate::sources::forge::{
    answers::Answers,
    facts::{Arrival, Tag},
};

pub fn holding(
    answers: &Answers,
    arrivals: &BTreeMap<u64, Arrival>,
    history: &History,
) -> BTreeMap<ObjectId, String> {
    let objects = &history.objects;
    let time = |id: &ObjectId| Some(objects.commit(id).ok()?.time);
    let published = answers.releases.iter().rev().filter(|release| !release.draft);
    let mut tags: Vec<_> =
        published.filter_map(|it| Some((answers.tags.get(&it.tag)?, &it.tag))).collect();
    tags.sort_by_cached_key(|(commit, _)| time(commit));
    let wanted: BTreeSet<_> = arrivals.values().map(|arrival| arrival.commit).collect();
    let (mut released, mut walk) = (BTreeMap::new(), Walk::default());
    if let Some(oldest) = wanted.iter().filter_map(time).min() {
        for (commit, tag) in tags {
            walk.push(objects, *commit);
            walk.back_to(objects, oldest, |id, _| {
                released.extend(wanted.contains(&id).then(|| (id, tag.clone())))
            });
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
        let [name, made, tagger] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
        let tag = Tag {
            name: name.to_owned(),
            commit: *answers.tags.get(name)?,
            made: made.parse().ok()?,
        };
        (tagger.is_empty() || tagger.eq_ignore_ascii_case(me)).then_some(tag)
    };
    Ok(repo
        .git()
        .args(["for-each-ref", format])
        .args(names)
        .text()?
        .lines()
        .filter_map(tag)
        .collect())
}
