//! What to ask the forge, round by round.

use std::collections::BTreeSet;

use coda::git::{Config, Refs, Trunk};

use super::{Branch, DAY, Facts, LATELY, branches};
use crate::{
    forge::{
        api::{Forge, Question},
        model::{Hosted, Key, Stage},
        site::Site,
    },
    local::Local,
};

/// Where each costs a request, only this many of the newest tips are looked up by commit.
const TIPS: usize = 50;

pub fn first(config: &Config, refs: &Refs, site: &Site, forge: &dyn Forge) -> Vec<Question> {
    use Question::*;
    let mut questions =
        BTreeSet::from([Repository, MyOpenPulls, MyLatestPulls, MyLatestComments, Releases]);
    let trunk = Trunk::find(config, refs, None).ok().map(|trunk| trunk.name);
    let remotes = branches::remotes(config, Some(site));
    for (name, _) in refs.branches().filter(|(name, _)| trunk.as_deref() != Some(name)) {
        questions.extend(branches::names_of(config, name).into_iter().map(PullsNamed));
        let remote = branches::remote_of(config, refs, name)
            .filter(|it| refs.remote_branch(it, name).is_some());
        if let Some(Ok(slug)) =
            remote.and_then(|remote| remotes.get(remote)).filter(|_| forge.batches())
        {
            questions.insert(Guard(Hosted { slug: slug.clone(), name: name.to_owned() }));
        }
    }
    questions.into_iter().collect()
}

#[derive(Default)]
pub struct Later {
    /// The names that have had their chance of a search.
    offered: BTreeSet<String>,
}

impl Later {
    pub fn next(&mut self, facts: &mut Facts, local: &Local, forge: &dyn Forge) -> Vec<Question> {
        let mut questions = BTreeSet::from_iter(std::mem::take(&mut facts.found.raised));
        let (facts, found) = (&*facts, &facts.found);
        let by_name = branches::by_name(found);
        let named = |branch: &'_ Branch| {
            branch
                .names
                .iter()
                .filter_map(|name| by_name.get(&**name))
                .flatten()
                .copied()
                .collect::<Vec<_>>()
        };

        let (mut adrift, mut to_search) = (Vec::new(), Vec::new());
        for branch in facts.branches.iter().filter(|branch| !branch.is_long_lived) {
            questions.extend(branch.names.iter().cloned().map(Question::PullsNamed));
            let is_adrift = branch.pull.is_none() && !branch.is_unused;
            if is_adrift {
                let may_have_grown =
                    named(branch).into_iter().filter(|pull| pull.stage != Stage::Closed);
                questions.extend(may_have_grown.map(|pull| Question::CommitsOf(pull.number)));
                adrift.push(&branch.tip);
            }
            let may_go = branch.tip.landed_as().is_some()
                || is_adrift && named(branch).iter().any(|pull| pull.stage == Stage::Merged);
            if let Some((hosted, remote)) =
                branch.hosted.as_ref().zip(branch.remote.as_ref()).filter(|_| may_go)
            {
                if local.refs.remote_branch(remote, &hosted.name).is_some() {
                    questions.insert(Question::Guard(hosted.clone()));
                }
                let is_held = found
                    .guards
                    .get(hosted)
                    .is_some_and(|it| it.protected || !it.base_of.is_empty())
                    || branch
                        .pull
                        .is_some_and(|(number, _)| found.pulls[&number].stage == Stage::Open);
                to_search.push((is_held || !branch.is_on_forge, -branch.tip.time, &hosted.name));
            }
        }
        if !forge.batches() {
            adrift.sort_by_key(|tip| -tip.time);
            let is_first_time = !found.asked.iter().any(|it| matches!(it, Question::PullsWith(_)));
            adrift.truncate(if is_first_time { TIPS } else { 0 });
        }
        questions.extend(adrift.iter().map(|tip| Question::PullsWith(tip.id)));

        // Searches are few. They go first to what only a search keeps on the forge, so that each
        // clean-up makes room for the next.
        to_search.sort();
        let names = to_search.into_iter().map(|(_, _, name)| name.clone());
        let names: Vec<String> = names.filter(|name| self.offered.insert(name.clone())).collect();
        if !names.is_empty() {
            questions.extend(forge.searches(&names).into_iter().chain([Question::LatestText]));
        }

        for pull in facts.pulls_since(local.now - LATELY) {
            let is_off_trunk = local.trunk.as_ref().is_ok_and(|trunk| trunk.name != pull.base);
            if pull.stage == Stage::Open {
                questions.insert(Question::Progress(pull.number));
            } else if pull.stage == Stage::Merged
                && is_off_trunk
                && !facts.arrivals.contains_key(&pull.number)
            {
                questions.insert(Question::PullsNamed(pull.base.clone()));
                let parents = by_name
                    .get(&*pull.base)
                    .into_iter()
                    .flatten()
                    .filter(|it| it.stage == Stage::Merged);
                questions.extend(parents.map(|parent| Question::CommitsOf(parent.number)));
            }
        }
        if let (Some(commit), Ok(trunk)) = (facts.last_landing(local.now), &local.trunk) {
            questions.extend([commit, trunk.tip].map(Question::Checks));
        }

        let landed = facts.work.iter().filter(|work| work.landed_as.is_some());
        let keys = landed.flat_map(|work| &work.tickets).map(|reference| reference.to.clone());
        let awaited =
            facts.awaiting(local.now).flat_map(|(_, awaited)| awaited).map(|(key, _)| key);
        let is_unknown = |key: &Key| {
            !matches!(key, Key::File(_))
                && !found.tickets.contains_key(key)
                && facts.pull(key).is_none()
        };
        let keys = keys.chain(awaited).chain(facts.claimed.iter().map(|place| place.on.clone()));
        questions.extend(keys.filter(is_unknown).map(Question::About));

        questions.into_iter().filter(|question| !found.asked.contains(question)).collect()
    }
}

impl Facts {
    /// The last trunk commit that the user's own work became, if that was within a day.
    pub(in crate::forge) fn last_landing(&self, now: i64) -> Option<coda::git::ObjectId> {
        let mine = self.work.iter().filter_map(|work| Some((work.mine_since?, work.landed_as?)));
        mine.filter(|(time, _)| *time >= now - DAY)
            .min_by_key(|(time, _)| -time)
            .map(|(_, commit)| commit)
    }
}
