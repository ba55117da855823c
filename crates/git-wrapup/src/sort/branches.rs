//! Sorts local branches, and the user's own on remotes.

use std::collections::{HashMap, HashSet};

use coda::{git::ObjectId, landing::Verdict, text};

use super::{keep_live, tip};
use crate::{
    actions::{Action, DeleteBranch, DeleteRemoteBranch, LeaveBranch},
    item::{Evidence, Item, Kind, Proposal, State},
    local::{Branch, Contents, GRACE, Local, Pushed, RemoteBranch, Worktree},
};

pub fn items(local: &Local) -> Vec<Item> {
    // Each commit of a landed branch, and that branch's name.
    let mut carried: HashMap<ObjectId, &str> = HashMap::new();
    let remote = local.remote_branches.iter().map(|branch| (&branch.name, &branch.tip));
    for (name, tip) in remote.chain(local.branches.iter().map(|branch| (&branch.name, &branch.tip)))
    {
        if tip.landed_as().is_some() {
            carried.extend(tip.landing.own.iter().map(|commit| (*commit, name.as_str())));
        }
    }
    let mut items: Vec<Item> =
        local.branches.iter().map(|branch| local_branch(local, branch, &carried)).collect();

    // While a branch is live, its copy on the remote is part of the same work, and no item.
    let live = local.branches.iter().zip(&items).filter(|(_, item)| item.landed_as.is_none());
    let copies: HashSet<(&str, bool)> = live
        .filter_map(|(branch, _)| match &branch.pushed {
            Pushed::To { copy, unpushed, .. } => {
                Some((copy.as_str(), *unpushed == 0 && !branch.tip.is_ancestor()))
            }
            _ => None,
        })
        .collect();
    let shown = |branch: &&RemoteBranch| {
        let copy = format!("{}/{}", branch.remote, branch.name);
        let landed = branch.tip.landed_as().is_some();
        // A copy that grew and then landed is finished, whatever its stale local branch says.
        let is_live = copies.contains(&(copy.as_str(), false))
            || (!landed && copies.contains(&(copy.as_str(), true)));
        !(is_live || (branch.gone && landed) || branch.long_lived.is_some())
    };
    let remote: Vec<Item> = local
        .remote_branches
        .iter()
        .filter(shown)
        .map(|branch| remote_branch(local, branch))
        .collect();
    items.extend(remote);
    items
}

/// Rewrites the verdict on something that was made from the trunk and never got a commit.
pub fn mark_unused(item: &mut Item, now: i64, since: i64) {
    item.state = if now - since > GRACE { State::Debris } else { State::InFlight };
    item.reason = format!("no commits of its own; last touched {}", text::ago(now - since));
    item.landed_as = None;
    item.touched = Some(since);
}

fn local_branch(local: &Local, branch: &Branch, carried: &HashMap<ObjectId, &str>) -> Item {
    let Branch { name, tip, .. } = branch;
    if name.contains(char::REPLACEMENT_CHARACTER) {
        return Item::new(
            Kind::Branch,
            name,
            State::Unverified,
            "its name is not UTF-8; rename it with `git branch -m`",
        );
    }
    let worktree = local.worktrees.iter().find(|worktree| worktree.branch.as_ref() == Some(name));
    let mut item = tip::item(local, Kind::Branch, name, tip);
    let unused = branch.unused_in(worktree);
    if let Some(since) = unused {
        mark_unused(&mut item, local.now, since);
        let log = format!("git reflog {}", text::shell_word(&format!("refs/heads/{name}")));
        item.prove("Its reflog shows no commit.", Some(log));
    }
    let delete = DeleteBranch::new(name, tip.id, unused.is_some());
    let proposal = |summary: &str| Proposal {
        needs: worktree
            .map(|worktree| Kind::Worktree.id(worktree.path.display()))
            .into_iter()
            .collect(),
        ..Proposal::new(summary, Action::DeleteBranch(delete.clone()))
    };
    let checked_out = worktree.filter(|worktree| worktree.is_main);
    item.discard = match checked_out {
        Some(worktree) => leave(local, worktree, &delete).ok(),
        None => Some(proposal("delete the branch")),
    };
    if item.state == State::Debris {
        item.action = Some(proposal("delete the branch"));
    } else if unused.is_none() {
        item.reason = format!("{}; {}", item.reason, whereabouts(local, branch));
        if let (Some(successor), Verdict::Missing { .. } | Verdict::Empty) =
            (carried.get(&tip.id), &tip.landing.verdict)
        {
            item.reason = format!("{successor} grew from it and landed; {}", item.reason);
            item.action = Some(proposal("discard the branch").by_name());
        }
    }

    match (branch.long_lived, checked_out) {
        (Some(why), _) => {
            item.hold(why);
            if unused.is_some() {
                item.state = State::InFlight;
            }
        }
        (None, Some(worktree)) if item.state == State::Debris => {
            let place = if worktree.is_current {
                "here".into()
            } else {
                format!("in {}", worktree.path.display())
            };
            match leave(local, worktree, &delete) {
                Ok(proposal) => {
                    item.hold(format_args!("checked out {place}"));
                    item.action = Some(proposal);
                }
                Err(why) => item.hold(format_args!("checked out {place}, {why}")),
            }
        }
        (None, Some(_)) => item.action = None,
        (None, None) => {}
    }
    let rebasing = local.worktrees.iter().find(|worktree| worktree.stack.contains(name));
    if let Some(operation) = rebasing.or(worktree).and_then(|worktree| worktree.operation) {
        item.discard = None;
        keep_live(&mut item, format_args!("a {operation} is under way"));
    }
    item
}

/// Where else a live branch's commits are.
fn whereabouts(local: &Local, branch: &Branch) -> String {
    let on_local_trunk = local
        .local_trunk
        .as_ref()
        .is_some_and(|trunk| trunk.tip.landing.own.contains(&branch.tip.id));
    match &branch.pushed {
        _ if on_local_trunk => "merged into the local trunk only".into(),
        Pushed::Never => "not pushed".into(),
        Pushed::Gone { copy } => format!("{copy} is gone"),
        Pushed::To { unpushed: 0, .. } => "pushed".into(),
        Pushed::To { unpushed, .. } => format!("{unpushed} not pushed"),
    }
}

/// The main worktree is never removed, so its branch can go only once it has been left.
fn leave(local: &Local, worktree: &Worktree, delete: &DeleteBranch) -> Result<Proposal, String> {
    let trunk = local.trunk.as_ref().map_err(|_| "so switch to another branch first")?;
    let is_clean = matches!(&worktree.contents, Contents::Read(files) if files.changed.iter().all(|changed| changed.untracked));
    if !is_clean || worktree.operation.is_some() {
        return Err("with uncommitted work; commit that, then switch".into());
    }
    if local.worktrees.iter().any(|other| other.branch.as_ref() == Some(&trunk.name)) {
        return Err("so switch to another branch first".into());
    }
    let track = trunk.remote.as_ref().filter(|_| local.refs.branch(&trunk.name).is_none());
    let action = LeaveBranch {
        worktree: worktree.path.clone(),
        trunk: trunk.name.clone(),
        track: track.map(|remote| format!("refs/remotes/{remote}/{}", trunk.name)),
        branch: delete.clone(),
    };
    Ok(Proposal::new(
        format!("switch to {}, then delete the branch", trunk.name),
        Action::LeaveBranch(action),
    )
    .by_name())
}

fn remote_branch(local: &Local, branch: &RemoteBranch) -> Item {
    let RemoteBranch { remote, name, tip, .. } = branch;
    let mut item = tip::item(local, Kind::RemoteBranch, format_args!("{remote}/{name}"), tip);
    if branch.gone {
        item.reason =
            format!("deleted on {remote}, so this clone may have the only copy; {}", item.reason);
    } else if !branch.observed {
        item.evidence = Evidence::Inferred;
    }
    if item.state == State::Debris {
        let action = DeleteRemoteBranch { remote: remote.clone(), name: name.clone(), tip: tip.id };
        item.action = Some(
            Proposal::new(
                format!("delete the branch on {remote}"),
                Action::DeleteRemoteBranch(action),
            )
            .by_name(),
        );
    }
    item
}
