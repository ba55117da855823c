//! Sorts stashes, and what earlier clean-ups still hold.

use std::collections::HashSet;

use bytesize::ByteSize;
use coda::text;

use super::tip;
use crate::{
    actions::{Action, DropStash, Free},
    item::{Item, Kind, Proposal, State},
    journal::Held,
    local::{Local, Stash},
};

pub fn stashes(local: &Local) -> impl Iterator<Item = Item> {
    let mut seen = HashSet::new();
    local.stashes.iter().filter(move |stash| seen.insert(stash.tip.id)).map(
        |Stash { tip, position }| {
            let mut item = tip::item(local, Kind::Stash, tip.id, tip);
            item.reason = format!("stash@{{{position}}} \"{}\": {}", tip.subject, item.reason);
            item.prove(
                "This shows all that it holds.",
                Some(format!("git stash show --include-untracked -p {}", tip.id)),
            );
            let action = DropStash { id: tip.id, message: tip.subject.clone() };
            item.discard = Some(Proposal::new("drop the stash", Action::DropStash(action)));
            item.action = item.discard.clone().filter(|_| item.state == State::Debris);
            item
        },
    )
}

pub fn held(local: &Local) -> impl Iterator<Item = Item> {
    local.held.iter().map(|held| match *held {
        Held::Interrupted { id } => {
            let reason = format!("this clean-up is unfinished: it was interrupted; `git wrapup undo {id}` restores what it removed");
            Item::new(Kind::Undo, id, State::Unverified, reason)
        }
        Held::Unreadable { id, ref cause } => Item::new(Kind::Undo, id, State::Unverified, cause.to_string()),
        Held::Expired { id, time, size } => {
            let reason = format!("what was cleaned up {} is still kept for undo ({})", text::ago(local.now - time), ByteSize(size).display().si());
            let free = Proposal::new("free it", Action::Free(Free { id })).by_name();
            Item { action: Some(Proposal { undoable: false, ..free }), ..Item::new(Kind::Undo, id, State::Debris, reason) }
        }
    })
}
