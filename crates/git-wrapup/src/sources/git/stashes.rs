//! Classifies stashes.

use std::collections::HashSet;

use coda::git::reflog::stashed_on;

use super::tip;
use crate::{
    local::{Local, Stash},
    model::{Item, Kind, Proposal, Risk, State, action::DropStash},
};

pub fn items(local: &Local) -> impl Iterator<Item = Item> {
    let mut seen = HashSet::new();
    local.stashes.iter().filter(move |stash| seen.insert(stash.tip.id)).map(
        |Stash { tip, position }| {
            let mut item = tip::item(local, Kind::Stash, tip.id, tip);
            item.reason = format!("stash@{{{position}}} \"{}\": {}", tip.subject, item.reason);
            item.headline.risk = (item.state != State::Debris).then_some(Risk::Stashed);
            item.headline.goes_with = stashed_on(&tip.subject).map(|it| Kind::Branch.id(it));
            item.prove(
                "This shows everything in the stash.",
                Some(format!("git stash show --include-untracked -p {}", tip.id)),
            );
            let action = DropStash { id: tip.id, message: tip.subject.clone() };
            item.discard = Some(Proposal::new("drop the stash", action));
            item.action = item.discard.clone().filter(|_| item.state == State::Debris);
            item
        },
    )
}
