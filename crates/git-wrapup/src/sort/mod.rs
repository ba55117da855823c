//! Turns facts about the repository into items. Pure: no file, process or clock.

mod branches;
mod leftovers;
mod tip;
mod trunk;
mod worktrees;

use std::collections::HashMap;

use crate::{
    item::{Item, State},
    local::Local,
};

pub fn items(local: &Local) -> Vec<Item> {
    let mut items: Vec<Item> = trunk::item(local).into_iter().collect();
    items.extend(local.worktrees.iter().flat_map(|worktree| worktrees::items(local, worktree)));
    items.extend(branches::items(local));
    items.extend(leftovers::stashes(local));
    items.extend(leftovers::held(local));
    items
}

/// Holds every item that needs one which is itself held.
pub fn settle(items: &mut [Item]) {
    loop {
        let proposed: HashMap<&str, bool> =
            items.iter().map(|item| (item.id.as_str(), item.action.is_some())).collect();
        let blocked = |(nth, item): (usize, &Item)| {
            let needs = &item.action.as_ref()?.needs;
            Some((
                nth,
                needs.iter().find(|need| proposed.get(need.as_str()) != Some(&true))?.clone(),
            ))
        };
        let held: Vec<(usize, String)> = items.iter().enumerate().filter_map(blocked).collect();
        if held.is_empty() {
            return;
        }
        for (nth, need) in held {
            items[nth].hold(format_args!("held by {need}"));
        }
    }
}

/// Work that is still going on outranks the landing of what was committed.
fn keep_live(item: &mut Item, why: impl std::fmt::Display) {
    item.hold(why);
    item.state = State::InFlight;
}
