//! Finds the branches on the remote that only release tags of their own show to be long-lived.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;

use super::{origin, places::Place, prover::Prover};
use crate::{
    git::{self, ObjectId, Objects, Refs, Repo},
    target::{self, Role, Target, Targets},
};

/// A release tag of each commit that has one.
pub type Tags = HashMap<ObjectId, String>;

pub fn tags(repo: &Repo, objects: &Objects) -> Tags {
    git::tags(repo, objects, target::is_release_tag).into_iter().collect()
}

/// The branches of the trunk's remote that are not known to be long-lived.
pub fn unnamed<'a>(refs: &'a Refs, targets: &Targets) -> Vec<(&'a str, ObjectId)> {
    let remote = targets.trunk().and_then(|trunk| trunk.remote.as_ref());
    let there =
        remote.into_iter().flat_map(|remote| refs.under(&format!("refs/remotes/{remote}/")));
    there.filter(|(name, _)| targets.get(name).is_none()).collect()
}

/// Those of `unnamed` that have releases which no known target's line has.
pub fn lines(
    prover: &mut Prover,
    known: &[Arc<Target>],
    unnamed: &[(&str, ObjectId)],
    tags: &Tags,
) -> Vec<Target> {
    let places = prover.place(known, &unnamed.iter().map(|(_, tip)| *tip).collect_vec());
    let releases =
        |place: &Place| place.own.iter().copied().filter(|id| tags.contains_key(id)).collect_vec();
    // Work that was cut from a line has the line's releases too, up to the one that it began at.
    let outdated: Vec<_> =
        places.iter().flat_map(|place| releases(place).into_iter().skip(1)).collect();
    let latest = unnamed.iter().zip(&places).filter_map(|(&(name, tip), place)| {
        Some((*releases(place).first().filter(|id| !outdated.contains(id))?, (name, tip, place)))
    });
    let mut lines = Vec::new();
    for (release, mut branches) in latest.into_group_map().into_iter().sorted_by_key(|it| it.0) {
        if branches.len() > 1 {
            let all = branches.clone();
            let origins = origin::read(prover.repo, &all.iter().map(|it| it.0).collect_vec());
            let made_from = |name: &str| origins.get(name)?.made_from.as_deref();
            branches.retain(|&(name, tip, place)| {
                !all.iter().any(|&(other, at, _)| {
                    other != name
                        && (made_from(name) == Some(other) || at != tip && place.own.contains(&at))
                })
            });
        }
        // If any of several could be the line, all of them stay and none takes work.
        let role = if branches.len() == 1 { Role::Release } else { Role::Kept };
        let why = format!("it has the release {}", tags[&release]);
        let remote = known[0].remote.as_deref().unwrap_or_default();
        lines.extend(
            branches.iter().map(|&(name, tip, _)| Target::shown(remote, name, tip, role, &why)),
        );
    }
    lines
}
