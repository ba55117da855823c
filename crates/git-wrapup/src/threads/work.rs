//! From a survey's item to the branch, stash or worktree that it stands for.

use coda::{git::reflog::stashed_on, landing::Verdict, text, thread::Work};

use crate::{
    local::{Local, Stash, Tip, Worktree},
    model::{Item, Kind},
};

/// The item as work that can be parked, if it is of such a kind.
pub fn of(local: &Local, item: &Item) -> Option<Work> {
    let work = match item.kind {
        Kind::Branch => {
            let branch = local.branch(&item.id.name)?;
            Work { branch: Some(branch.name.clone()), ..at(&branch.tip) }
        }
        Kind::Trunk if local.targets.get(&item.id.name)?.is_trunk => {
            at(local.local_trunk().filter(|tip| tip.landing.ahead > 0)?)
        }
        Kind::Stash => {
            stashed(local, local.stashes.iter().find(|it| Kind::Stash.id(it.tip.id) == item.id)?)
        }
        Kind::Worktree | Kind::Changes | Kind::Commits => {
            checked_out(local, item, worktree_of(local, item)?)
        }
        _ => return None,
    };
    Some(Work { item: item.id.to_string(), ..work })
}

fn at(tip: &Tip) -> Work {
    let committed = match &tip.landing.verdict {
        Verdict::Missing { paths } => paths.clone(),
        _ => Vec::new(),
    };
    Work { tip: Some(tip.id), label: tip.subject.clone(), committed, ..Work::default() }
}

fn stashed(local: &Local, stash: &Stash) -> Work {
    // git words it "On BRANCH: MESSAGE", or with no message "WIP on BRANCH: " and an unrelated commit.
    let subject = &stash.tip.subject;
    let (place, message) = subject.split_once(": ").unwrap_or(("", subject));
    let label = match at(&stash.tip).committed {
        _ if !place.starts_with("WIP on ") => message.to_owned(),
        files if files.is_empty() => "changes".into(),
        files => format!("changes to {}", text::some_of(&files, 2)),
    };
    let branch =
        stashed_on(subject).and_then(|name| local.branch(name)).filter(|it| !it.tip.is_of_line());
    let (branch, tip) = branch.map(|branch| (branch.name.clone(), branch.tip.id)).unzip();
    Work { stash: Some(stash.tip.id), branch, tip, label, ..Work::default() }
}

fn checked_out(local: &Local, item: &Item, worktree: &Worktree) -> Work {
    let is_line = |branch: &&String| local.targets.get(branch).is_some();
    let branch = worktree.branch.as_ref();
    let unnamed = || Work { label: item.id.to_string(), ..Work::default() };
    Work {
        branch: branch.filter(|branch| !is_line(branch) && worktree.head.is_some()).cloned(),
        tip: branch.and_then(|branch| local.refs.branch(branch)).or(worktree.head),
        worktree: (!worktree.is_main).then(|| worktree.path.clone()),
        changed: worktree.changed_files().filter(|_| item.kind != Kind::Commits).collect(),
        ..worktree.detached.as_ref().map_or_else(unnamed, at)
    }
}

pub fn worktree_of<'a>(local: &'a Local, item: &Item) -> Option<&'a Worktree> {
    let name = &*item.id.name;
    let is_at = |tip: &Tip| item.kind == Kind::Commits && tip.id.to_string().starts_with(name);
    local.worktrees.iter().find(|worktree| {
        worktree.path.to_string_lossy() == name || worktree.detached.as_ref().is_some_and(is_at)
    })
}
