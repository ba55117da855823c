//! An open record keeps what it names. When the record is closed, what it kept can go with it.

use std::collections::{HashMap, HashSet};

use coda::{git::short, store::Records, text};

use super::{
    Facts,
    work::{stash_of, worktree_of},
};
use crate::{
    item::{Item, Kind},
    local::Local,
};

const REMOVABLE: [Kind; 4] = [Kind::Branch, Kind::RemoteBranch, Kind::Worktree, Kind::Stash];

/// Records that cannot be read may name anything.
pub fn hold_all(items: &mut [Item]) {
    for item in
        items.iter_mut().filter(|item| REMOVABLE.contains(&item.kind) && item.action.is_some())
    {
        item.hold("kept, since the records could not be read");
    }
}

pub fn sort(facts: &Facts, local: &Local, items: &mut Vec<Item>) {
    let records = &facts.records;
    if records.open().next().is_none() {
        return;
    }
    let names = names(local, items);
    let mut keepers: HashMap<usize, Vec<Item>> = HashMap::new();
    let mut listed = Vec::new();
    for entry in records.open() {
        let item = super::items::of(facts, entry, local);
        let about = &entry.record.about;
        let worktrees: Vec<String> =
            about.worktrees.iter().map(|folder| Kind::Worktree.id(folder)).collect();
        let keys =
            [&about.branches, &worktrees, &about.stashes].into_iter().flatten().map(String::as_str);
        let kept: HashSet<&usize> =
            keys.chain(entry.record.words()).filter_map(|name| names.get(name)).flatten().collect();
        kept.into_iter().for_each(|at| keepers.entry(*at).or_default().push(item.clone()));
        listed.push(item);
    }
    name_in_discards(records, items);
    for (at, records) in keepers {
        keep(&mut items[at], &records);
    }
    items.extend(listed);
}

/// A record may be committed on its branch, and then goes with it.
fn name_in_discards(records: &Records, items: &mut [Item]) {
    let about: HashMap<&str, &str> = records
        .open()
        .flat_map(|entry| {
            entry.record.about.branches.iter().map(|branch| (branch.as_str(), &*entry.name))
        })
        .collect();
    for item in items.iter_mut().filter(|item| item.kind == Kind::Branch) {
        if let (Some(record), Some(discard)) = (about.get(item.name()), &mut item.discard) {
            discard.summary += &format!(", which the open record {record} is about");
        }
    }
}

/// From each name that a record could use to the items, of those proposed for removal, that it would mean.
fn names(local: &Local, items: &[Item]) -> HashMap<String, Vec<usize>> {
    let mut names: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.action.is_some()) {
        let name = item.name();
        let mut called = vec![name.to_owned()];
        match item.kind {
            Kind::Branch => {}
            Kind::RemoteBranch => {
                called.extend(name.split_once('/').map(|(_, branch)| branch.to_owned()))
            }
            Kind::Worktree => {
                let Some(worktree) = worktree_of(local, item) else { continue };
                // Marked, so that no ordinary word of a record's text is taken for a folder's name.
                let folder =
                    worktree.path.file_name().map(|folder| Kind::Worktree.id(folder.display()));
                called.extend(worktree.branch.clone().into_iter().chain(folder));
            }
            Kind::Stash => {
                let Some(stash) = stash_of(local, item) else { continue };
                called.extend([stash.tip.id.to_string(), short(&stash.tip.id)]);
            }
            _ => continue,
        }
        called.into_iter().for_each(|name| names.entry(name).or_default().push(at));
    }
    names
}

fn keep(item: &mut Item, records: &[Item]) {
    let live = records.iter().filter(|record| record.action.is_none());
    let live: Vec<&str> = live.map(Item::name).collect();
    if !live.is_empty() {
        return item.hold(format_args!("kept for the open record {}", text::some_of(&live, 2)));
    }
    // It is no debris yet: whether a record is finished with is the person's to say.
    let mut proposal = item.action.take();
    let names: Vec<&str> = records.iter().map(Item::name).collect();
    item.hold(format_args!("kept until the record {} is closed", text::some_of(&names, 2)));
    if let Some(proposal) = &mut proposal {
        proposal.needs.extend(records.iter().map(|record| record.id.clone()));
    }
    item.action = proposal;
}
