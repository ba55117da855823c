//! An open record keeps what it names. Once its work has landed it is proposed for closing, and what
//! it kept can go with it.

use std::collections::{HashMap, HashSet};

use coda::{
    git::{ObjectId, short},
    store::{Entry, Records, Store},
    text,
};

use super::{
    Action, Facts,
    threads::{branch_named, changed_files, stash_of, worktree_of},
};
use crate::{
    actions,
    item::{Evidence, Item, Kind, Owner, Proposal, State},
    local::Local,
};

const REMOVABLE: [Kind; 4] = [Kind::Branch, Kind::RemoteBranch, Kind::Worktree, Kind::Stash];

pub fn gone_and_landed(
    store: &Store,
    records: &Records,
    local: &Local,
) -> HashMap<String, ObjectId> {
    let recorded = records
        .open()
        .flat_map(|entry| entry.record.about.branches.iter().zip(&entry.record.about.tips));
    let gone: HashSet<_> =
        recorded.filter(|(branch, _)| local.refs.branch(branch).is_none()).collect();
    let landed = |(branch, tip): (&String, &String)| {
        Some((tip.clone(), store.landed(branch, tip.parse().ok(), &local.refs)?))
    };
    gone.into_iter().filter_map(landed).collect()
}

/// Records that cannot be read may name anything.
pub fn hold_all(items: &mut [Item]) {
    for item in
        items.iter_mut().filter(|item| REMOVABLE.contains(&item.kind) && item.action.is_some())
    {
        item.hold("kept, since the records could not be read");
    }
}

pub fn sort(facts: &Facts, records: &Records, local: &Local, items: &mut Vec<Item>) {
    if records.open().next().is_none() {
        return;
    }
    let names = names(local, items);
    let mut keepers: HashMap<usize, Vec<Item>> = HashMap::new();
    let mut listed = Vec::new();
    for entry in records.open() {
        let item = item(facts, entry, landed(facts, entry, local));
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
    let named = |records: Vec<&Item>| {
        text::some_of(&records.iter().map(|record| record.name()).collect::<Vec<_>>(), 2)
    };
    let live: Vec<&Item> = records.iter().filter(|record| record.action.is_none()).collect();
    if !live.is_empty() {
        return item.hold(format_args!("kept for the open record {}", named(live)));
    }
    // It is no debris yet: whether a record is finished with is the person's to say.
    let mut proposal = item.action.take();
    item.hold(format_args!("kept until the record {} is closed", named(records.iter().collect())));
    proposal
        .iter_mut()
        .for_each(|proposal| proposal.needs.extend(records.iter().map(|record| record.id.clone())));
    item.action = proposal;
}

fn item(facts: &Facts, entry: &Entry, landed: Option<(String, ObjectId)>) -> Item {
    let next = entry.record.next_action.split_whitespace().collect::<Vec<_>>().join(" ");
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
    item.prove(
        "no other record supersedes it",
        Some(format!("git wrapup show {}", text::shell_word(&entry.name))),
    );
    item.discard = Some(closing("No longer live.".into()));
    if let Some((what, commit)) = landed {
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
    for (at, name) in
        entry.record.branches(&local.refs, local.trunk.as_ref().ok()).into_iter().enumerate()
    {
        let commit = match branch_named(local, name) {
            Some(branch) => branch.tip.landed_as().filter(|_| branch.unused_since.is_none()),
            None => facts.gone_and_landed.get(about.tips.get(at)?).copied(),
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
