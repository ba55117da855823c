//! Classifies worktrees, and the uncommitted work in them.

use std::{collections::BTreeSet, path::PathBuf};

use coda::{git::short, text};
use itertools::Itertools;

use super::tip;
use crate::{
    local::{Contents, Files, Local, Tip, Worktree},
    model::{
        Effect, Evidence, Headline, Hold, Holder, Item, Kind, Proposal, Risk, State,
        action::{ChangedFile, DiscardChanges, RemoveWorktree},
    },
    system::keep,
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
            item.headline.risk = Some(Risk::NotPushed);
            items.push(item);
        }
        _ => {}
    }
    items
}

fn is_on_a_branch(local: &Local, worktree: &Worktree) -> bool {
    let branches = local.branches.iter().map(|branch| &branch.tip);
    let mut tips = branches.chain(local.local_trunk());
    worktree.head.is_some_and(|head| {
        tips.any(|tip| tip.landing.own.contains(&head))
            || local.refs.under("refs/remotes/").any(|(_, tip)| tip == head)
    })
}

/// Each way in which the worktree holds work that no commit does.
fn uncommitted(worktree: &Worktree) -> Vec<Hold> {
    let mut holds = Vec::from_iter(worktree.operation.map(tip::under_way));
    let Some(Files { changed, hidden, .. }) = worktree.files() else { return holds };
    let changed =
        |untracked| changed.iter().filter(move |it| it.untracked == untracked).map(|it| &it.path);
    for (what, paths) in [
        ("uncommitted", Vec::from_iter(changed(false))),
        ("untracked", Vec::from_iter(changed(true))),
        ("edits hidden from git status", Vec::from_iter(hidden)),
    ] {
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let why = format!("{what}: {}", text::some_of(&names, 3));
        holds.extend((!names.is_empty()).then(|| own_work(why)));
    }
    holds
}

fn own_work(why: impl Into<String>) -> Hold {
    Hold::new(Holder::Work, why, "commit and push that work, or discard the worktree")
        .with(Effect::InUse)
}

fn prove_status(item: &mut Item, worktree: &Worktree) {
    let git = format!("git -C {}", text::shell_word(&worktree.path.to_string_lossy()));
    let status = format!("{git} status --untracked-files=all --ignore-submodules=none --ignored");
    item.prove("This lists the files that are not committed.", Some(status));
}

fn changes(worktree: &Worktree) -> Option<Item> {
    let name = worktree.path.display();
    if let Contents::Unreadable(cause) = &worktree.contents {
        let reason = format!("git status failed: {cause}");
        return Some(Item::new(Kind::Changes, name, State::Unverified, reason));
    }
    let held: Vec<String> = uncommitted(worktree).into_iter().map(|hold| hold.why).collect();
    held.first()?;
    let mut item = Item::new(Kind::Changes, name, State::InFlight, held.join("; "));
    let files: Vec<String> = worktree.changed_files().unique().collect();
    let status = worktree.operation.map(|it| tip::under_way(it).why).unwrap_or_default();
    item.headline = Headline {
        risk: (!files.is_empty()).then_some(Risk::Uncommitted),
        goes_with: worktree.work_id(),
        ..Headline::new(status, text::some_of(&files, 3))
    };
    item.touched = Some(worktree.touched);
    prove_status(&mut item, worktree);
    if let (Some(files), Some(head), None) = (worktree.files(), worktree.head, worktree.operation) {
        let paths: BTreeSet<PathBuf> =
            files.changed.iter().map(|it| it.path.components().collect()).collect();
        let changed = paths.into_iter().map(|path| ChangedFile { path, ..ChangedFile::default() });
        let action = DiscardChanges {
            worktree: worktree.path.clone(),
            head,
            files: changed.collect(),
            staged: None,
        };
        let summary =
            format!("put away the changes to {}", text::count(files.changed.len(), "file"));
        item.discard = Some(Proposal::new(summary, action));
    }
    Some(item)
}

fn linked(local: &Local, worktree: &Worktree) -> Option<Item> {
    let name = worktree.path.display();
    let (branch, mut holds) = (local.branch_of(worktree), uncommitted(worktree));
    let line = branch.filter(|branch| branch.tip.is_of_line());
    let tip = branch.map(|branch| &branch.tip).or(worktree.detached.as_ref());
    let mut item = match tip.filter(|_| line.is_none()) {
        Some(tip) => tip::item(local, Kind::Worktree, &name, tip),
        None if worktree.head.is_none() => {
            Item::new(Kind::Worktree, &name, State::InFlight, "no commits yet")
        }
        // A long-lived branch's own worktree is where people work, and is nothing left behind.
        None if worktree.files().is_some() && (holds.is_empty() || worktree.is_current) => {
            return None;
        }
        None if line.is_some() => {
            Item::new(Kind::Worktree, &name, State::InFlight, "a long-lived branch")
        }
        None => Item::new(Kind::Worktree, &name, State::InFlight, "the trunk"),
    };
    if let Some(since) = worktree.unused_since(branch) {
        tip::mark_unused(&mut item, local.now, since);
    }
    item.reason =
        format!("{}: {}", worktree.branch.as_deref().unwrap_or("detached HEAD"), item.reason);
    item.headline.goes_with = worktree.branch.as_ref().map(|name| Kind::Branch.id(name));
    let is_loose = |head: &Tip| head.landed_as().is_none() && !is_on_a_branch(local, worktree);
    item.headline.risk = match worktree.changed_files().next() {
        Some(_) => Some(Risk::Uncommitted),
        None => worktree.detached.as_ref().is_some_and(is_loose).then_some(Risk::NotPushed),
    };
    item.touched = item.touched.max(Some(worktree.touched));
    prove_status(&mut item, worktree);

    let files = worktree.files();
    holds.extend(worktree.lock.iter().map(|reason| {
        let why = if reason.is_empty() { "locked".into() } else { format!("locked: {reason}") };
        let release = format!("run `git worktree unlock {}`", text::shell_word(&name.to_string()));
        Hold::new(Holder::Lock, why, release).used_by("its lock")
    }));
    holds.extend(files.and_then(|files| files.inner_work.as_ref()).map(own_work));
    holds.extend(files.and_then(|files| files.mount.as_ref()).map(|mount| {
        Hold::new(Holder::Location, format!("{} is a mount point", mount.display()), "unmount that")
    }));
    holds.extend(branch.into_iter().flat_map(|branch| branch.marks.clone()));
    let inside = local.worktrees.iter().filter(|it| it.path.starts_with(&worktree.path));
    holds.extend(inside.filter(|it| it.path != worktree.path).map(tip::held_by));
    item.holds = holds;
    item.discard = Some(removal(local, worktree, None));

    let why: String = match &worktree.contents {
        Contents::Missing => "its folder is missing, perhaps on a disk that is not mounted".into(),
        Contents::Replaced => "something else is now at its path".into(),
        Contents::Unreadable(cause) => format!("git status failed: {cause}"),
        Contents::Read(files) => {
            item.action =
                (item.state == State::Debris).then(|| removal(local, worktree, files.too_large));
            item.bytes = files.too_large;
            return Some(item);
        }
    };
    (item.state, item.evidence) = (State::Unverified, Evidence::Observed);
    item.headline.news = Some(why.clone());
    item.reason = format!("{why}; {}", item.reason);
    Some(item)
}

/// With `too_large`, its files are deleted. Otherwise they are kept, however long that takes.
fn removal(local: &Local, worktree: &Worktree, too_large: Option<u64>) -> Proposal {
    let files = worktree.files();
    let mut summary = match (files, too_large) {
        (None, _) => "forget the worktree, touching no file".into(),
        (_, None) => "remove the worktree".into(),
        (_, Some(bytes)) => format!("delete the worktree, as {}", keep::too_large(bytes)),
    };
    if worktree.is_current {
        let elsewhere = local.main_worktree().map(|main| main.path.as_path());
        // A linked worktree's git directory is two levels inside the common one.
        let elsewhere =
            elsewhere.or(worktree.git_dir.ancestors().nth(2)).unwrap_or(&worktree.git_dir);
        let elsewhere = text::shell_word(&elsewhere.to_string_lossy());
        summary = format!("leave it first (cd {elsewhere}), then {summary}");
    }
    let action = RemoveWorktree {
        path: worktree.path.clone(),
        name: worktree.git_dir.file_name().unwrap_or_default().into(),
        branch: worktree.branch.clone(),
        head: worktree.head.map(|head| head.to_string()),
        has_files: files.is_some(),
        for_good: too_large.is_some(),
        is_searched: files.is_some_and(|files| files.is_searched),
        pin: None,
    };
    let proposal = Proposal { by_name: worktree.is_current, ..Proposal::new(summary, action) };
    if too_large.is_some() { proposal.for_good() } else { proposal }
}
