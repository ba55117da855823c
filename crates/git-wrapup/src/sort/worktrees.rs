//! Sorts worktrees, and the uncommitted work in them.

use std::path::Path;

use coda::{git::short, text};

use super::{branches, tip};
use crate::{
    actions::{Action, DiscardChanges, RemoveWorktree},
    item::{Evidence, Item, Kind, Proposal, State},
    keep,
    local::{Contents, Files, Local, Worktree},
};

pub fn items(local: &Local, worktree: &Worktree) -> Vec<Item> {
    let mut items = Vec::new();
    if worktree.is_main || worktree.is_current {
        items.extend(changes(worktree));
    }
    match &worktree.detached {
        _ if !worktree.is_main => items.extend(linked(local, worktree)),
        Some(head) if head.landed_as().is_none() && !is_on_a_branch(local, worktree) => {
            let mut item = tip::item(local, Kind::Commits, short(&head.id), head);
            item.reason = format!("detached HEAD, on no branch; {}", item.reason);
            items.push(item);
        }
        _ => {}
    }
    items
}

fn is_on_a_branch(local: &Local, worktree: &Worktree) -> bool {
    let tips = local
        .branches
        .iter()
        .map(|branch| &branch.tip)
        .chain(local.local_trunk.iter().map(|trunk| &trunk.tip));
    worktree.head.is_some_and(|head| {
        tips.into_iter().any(|tip| tip.landing.own.contains(&head))
            || local.refs.under("refs/remotes/").any(|(_, tip)| tip == head)
    })
}

fn names<'a>(paths: impl Iterator<Item = &'a Path>) -> String {
    text::some_of(&paths.map(Path::to_string_lossy).collect::<Vec<_>>(), 3)
}

/// Each way in which the worktree holds work that no commit does.
fn uncommitted(worktree: &Worktree) -> Vec<String> {
    let mut held: Vec<String> = worktree
        .operation
        .map(|operation| format!("a {operation} is under way"))
        .into_iter()
        .collect();
    let Contents::Read(Files { changed, hidden, .. }) = &worktree.contents else { return held };
    for (untracked, word) in [(false, "uncommitted"), (true, "untracked")] {
        let paths = changed.iter().filter(|changed| changed.untracked == untracked);
        if paths.clone().next().is_some() {
            held.push(format!("{word}: {}", names(paths.map(|changed| changed.path.as_path()))));
        }
    }
    if !hidden.is_empty() {
        held.push(format!(
            "edits hidden from git status: {}",
            names(hidden.iter().map(AsRef::as_ref))
        ));
    }
    held
}

fn prove_status(item: &mut Item, worktree: &Worktree) {
    let git = format!("git -C {}", text::shell_word(&worktree.path.to_string_lossy()));
    let status = format!("{git} status --untracked-files=all --ignore-submodules=none --ignored");
    item.prove("This lists what no commit holds.", Some(status));
}

fn changes(worktree: &Worktree) -> Option<Item> {
    let name = worktree.path.display();
    if let Contents::Unreadable(cause) = &worktree.contents {
        return Some(Item::new(
            Kind::Changes,
            name,
            State::Unverified,
            format!("git status failed: {cause}"),
        ));
    }
    let held = Some(uncommitted(worktree)).filter(|held| !held.is_empty())?;
    let mut item = Item::new(Kind::Changes, name, State::InFlight, held.join("; "));
    item.touched = Some(worktree.touched);
    prove_status(&mut item, worktree);
    if let (Contents::Read(files), Some(head), None) =
        (&worktree.contents, worktree.head, worktree.operation)
    {
        let paths = files.changed.iter().map(|changed| changed.path.clone());
        let action = DiscardChanges::new(&worktree.path, head, paths);
        let summary =
            format!("put away the changes to {}", text::count(files.changed.len(), "file"));
        item.discard = Some(Proposal::new(summary, Action::DiscardChanges(action)));
    }
    Some(item)
}

fn linked(local: &Local, worktree: &Worktree) -> Option<Item> {
    let name = worktree.path.display();
    let branch =
        local.branches.iter().find(|branch| Some(&branch.name) == worktree.branch.as_ref());
    let mut held = uncommitted(worktree);
    let mut item = match branch.map(|branch| &branch.tip).or(worktree.detached.as_ref()) {
        Some(tip) => tip::item(local, Kind::Worktree, &name, tip),
        None if worktree.head.is_none() => {
            Item::new(Kind::Worktree, &name, State::InFlight, "no commits yet")
        }
        // The trunk's own worktree is where people work, and is nothing left behind.
        None if matches!(worktree.contents, Contents::Read(_))
            && (held.is_empty() || worktree.is_current) =>
        {
            return None;
        }
        None => Item::new(Kind::Worktree, &name, State::InFlight, "the trunk"),
    };
    if let Some(since) = worktree.unused_since(branch) {
        branches::mark_unused(&mut item, local.now, since);
    }
    item.reason =
        format!("{}: {}", worktree.branch.as_deref().unwrap_or("detached HEAD"), item.reason);
    item.touched = item.touched.max(Some(worktree.touched));
    prove_status(&mut item, worktree);

    let lock = worktree.lock.as_ref().filter(|_| !worktree.lock_is_callers);

    held.extend(lock.map(|reason| {
        if reason.is_empty() { "locked".into() } else { format!("locked: {reason}") }
    }));
    item.waiting_on = lock.map(|_| "its lock".into());
    let files = match &worktree.contents {
        Contents::Read(files) => Ok(files),
        Contents::Missing => {
            Err("its folder is missing, perhaps on a disk that is not mounted".into())
        }
        Contents::Replaced => Err("something else now stands at its path".into()),
        Contents::Unreadable(cause) => Err(format!("git status failed: {cause}")),
    };
    let read = files.as_ref().ok().copied();
    held.extend(read.and_then(|files| files.inner_work.clone()));
    let can_be_dropped = lock.is_none() && worktree.operation.is_none();
    item.discard = can_be_dropped.then(|| removal(local, worktree, read, None));
    match files {
        Err(why) => {
            (item.state, item.evidence) = (State::Unverified, Evidence::Observed);
            item.reason = [&[why], held.as_slice(), &[item.reason]].concat().join("; ");
        }
        Ok(_) if !held.is_empty() => {
            item.state = State::InFlight;
            item.reason = format!("{}; {}", held.join("; "), item.reason);
        }
        Ok(Files { mount: Some(mount), .. }) => {
            item.hold(format_args!("{} is a mount point", mount.display()))
        }
        Ok(files) => match branch.and_then(|branch| branch.long_lived) {
            Some(why) => item.hold(why),
            None if item.state == State::Debris => {
                item.action = Some(removal(local, worktree, read, files.too_large))
            }
            None => {}
        },
    }
    Some(item)
}

/// With `too_large`, its files are deleted. Otherwise they are kept, however long that takes.
fn removal(
    local: &Local,
    worktree: &Worktree,
    files: Option<&Files>,
    too_large: Option<u64>,
) -> Proposal {
    let mut summary = match (files, too_large) {
        (None, _) => "forget the worktree, touching no file".into(),
        (_, None) => "remove the worktree".into(),
        (_, Some(bytes)) => format!("delete the worktree, as {}", keep::too_large(bytes)),
    };
    if worktree.is_current {
        let elsewhere =
            local.worktrees.iter().find(|other| other.is_main).map(|main| main.path.as_path());
        // A linked worktree's git directory is two levels inside the common one.
        let elsewhere =
            elsewhere.or(worktree.git_dir.ancestors().nth(2)).unwrap_or(&worktree.git_dir);
        summary = format!(
            "leave it first (cd {}), then {summary}",
            text::shell_word(&elsewhere.to_string_lossy())
        );
    }
    let inside = local
        .worktrees
        .iter()
        .filter(|other| other.path != worktree.path && other.path.starts_with(&worktree.path));
    let action = RemoveWorktree::new(worktree, files, too_large.is_some());
    Proposal {
        undoable: too_large.is_none(),
        by_name: worktree.is_current || too_large.is_some(),
        needs: inside.map(|other| Kind::Worktree.id(other.path.display())).collect(),
        ..Proposal::new(summary, Action::RemoveWorktree(action))
    }
}
