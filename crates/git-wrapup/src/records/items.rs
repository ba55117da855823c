//! An open record as an item of the survey. Once its work has landed, it is proposed for closing.

use std::collections::HashMap;

use coda::{
    git::{ObjectId, short},
    store::{Entry, Records, Store},
    text,
};

use super::{
    Action, Facts,
    work::{branch_named, changed_files},
};
use crate::{
    actions,
    item::{Evidence, Item, Kind, Owner, Proposal, State},
    local::Local,
};

/// For the branches that open records are about and that are gone: from the tip to where it landed.
pub fn gone_and_landed(
    store: &Store,
    records: &Records,
    local: &Local,
) -> HashMap<ObjectId, ObjectId> {
    let abouts = records.open().map(|entry| &entry.record.about);
    let gone = abouts.flat_map(|about| {
        let gone = about.branches.iter().filter(|branch| local.refs.branch(branch).is_none());
        gone.filter_map(|branch| Some((about.tip_of(branch)?, branch)))
    });
    let landed = |(tip, branch): (ObjectId, &String)| {
        Some((tip, store.landed(branch, Some(tip), &local.refs)?))
    };
    gone.collect::<HashMap<_, _>>().into_iter().filter_map(landed).collect()
}

pub fn of(facts: &Facts, entry: &Entry, local: &Local) -> Item {
    let next =
        entry.printable(&entry.record.next_action).split_whitespace().collect::<Vec<_>>().join(" ");
    let reason = match (entry.committed, next.is_empty()) {
        (true, _) => format!("next: {next}"),
        (false, false) => format!("a draft, not committed; next: {next}"),
        (false, true) => "a draft with no next action yet".into(),
    };
    let closing = |what_became: String| {
        let action = Action::Close { name: entry.name.clone(), what_became };
        Proposal::new("close the record", actions::Action::Record(action))
    };
    let mut item = Item::new(Kind::Record, &entry.name, State::InFlight, reason);
    if facts.session.is_some() && entry.record.session == facts.session {
        item.owner = Owner::ThisSession;
    }
    let check = format!("git wrapup show {}", text::shell_word(&entry.name));
    item.prove("no other record supersedes it", Some(check));
    item.discard = Some(closing("No longer live.".into()));
    if let Some((what, commit)) = landed(facts, entry, local) {
        let said = format!("{what} landed as {}", short(&commit));
        item.prove(&said, Some(format!("git show --stat {commit}")));
        item.action = Some(closing(format!("Closed after {said}.")));
        item.reason = format!("{said}; {}", item.reason);
        // The work is proved to have landed; that the next action was done is not.
        (item.state, item.evidence, item.landed_as) =
            (State::Landed, Evidence::Asked, Some(commit.to_string()));
    }
    item
}

/// If all that the record is about has landed: what to call that, and one commit that holds it.
fn landed(facts: &Facts, entry: &Entry, local: &Local) -> Option<(String, ObjectId)> {
    let about = &entry.record.about;
    let mut landings = Vec::new();
    for name in entry.record.branches(&local.refs, local.trunk.as_ref().ok()) {
        let commit = match branch_named(local, name) {
            Some(branch) => branch.tip.landed_as().filter(|_| branch.unused_since.is_none()),
            None => facts.gone_and_landed.get(&about.tip_of(name)?).copied(),
        };
        landings.push((name.to_owned(), commit?));
    }
    for stash in
        local.stashes.iter().filter(|stash| about.stashes.contains(&stash.tip.id.to_string()))
    {
        landings.push(("its stash".into(), stash.tip.landed_as()?));
    }
    let landing = landings.first()?;
    let is_unfinished = local.worktrees.iter().any(|worktree| {
        let is_its_own = landings.iter().any(|(name, _)| worktree.branch.as_ref() == Some(name));
        changed_files(worktree).any(|file| is_its_own || about.files.contains(&file))
    });
    (!is_unfinished).then(|| landing.clone())
}
