//! Classifies local branches, and the user's own on remotes.

use std::collections::{HashMap, HashSet};

use coda::{git::ObjectId, landing::Verdict, text};

use super::tip;
use crate::{
    local::{Branch, Local, LocalCopy, Pushed, RemoteBranch, Tip, Worktree},
    model::{
        Evidence, Hold, Holder, Item, Kind, Proposal, Risk, State,
        action::{DeleteBranch, DeleteRemoteBranch, LeaveBranch},
    },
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
        !(is_live || (branch.gone && landed) || branch.is_long_lived)
    };
    let remote = local.remote_branches.iter().filter(shown).map(|it| remote_branch(local, it));
    items.extend(Vec::from_iter(remote));
    items
}

fn local_branch(local: &Local, branch: &Branch, carried: &HashMap<ObjectId, &str>) -> Item {
    let Branch { name, tip, .. } = branch;
    if name.contains(char::REPLACEMENT_CHARACTER) {
        let reason = "its name is not UTF-8; rename it with `git branch -m`";
        return Item::new(Kind::Branch, name, State::Unverified, reason);
    }
    let worktree = local.worktree_on(name);
    let mut item = tip::item(local, Kind::Branch, name, tip);
    let unused = branch.unused_in(worktree);
    if let Some(since) = unused {
        tip::mark_unused(&mut item, local.now, since);
        let log = format!("git reflog {}", text::shell_word(&format!("refs/heads/{name}")));
        item.prove("Its reflog shows no commit.", Some(log));
    }
    let (settings, reflog, moves) = Default::default();
    let delete = DeleteBranch {
        name: name.clone(),
        tip: tip.id,
        unused: unused.is_some(),
        settings,
        reflog,
        moves,
    };
    let proposal = |summary: &str| Proposal::new(summary, delete.clone());
    item.discard = Some(proposal("delete the branch"));
    if item.state == State::Debris {
        item.action = Some(proposal("delete the branch"));
    } else if unused.is_none() && item.state != State::Landed {
        item.reason = format!("{}; {}", item.reason, whereabouts(local, branch));
        match branch.pushed {
            Pushed::To { unpushed: 0, .. } => add_status(&mut item, "pushed"),
            Pushed::Gone { .. } => item.headline.risk = Some(Risk::GoneFromRemote),
            _ => item.headline.risk = Some(Risk::NotPushed),
        }
        if let (Some(successor), Verdict::Missing { .. } | Verdict::Empty) =
            (carried.get(&tip.id), &tip.landing.verdict)
        {
            item.reason = format!("{successor} grew from it and landed; {}", item.reason);
            add_status(&mut item, &format!("{successor} grew from it and landed"));
            item.action = Some(proposal("discard the branch").by_name());
        }
    }

    item.holds.clone_from(&branch.marks);
    let rebasing = local.worktrees.iter().find(|worktree| worktree.stack.contains(name));
    item.holds.extend(rebasing.or(worktree).and_then(|it| it.operation).map(tip::under_way));
    match worktree {
        Some(worktree) if worktree.is_main => {
            checked_out(&mut item, worktree, leave(local, worktree, tip, &delete))
        }
        Some(worktree) => item.holds.push(tip::held_by(worktree)),
        None => {}
    }
    item
}

fn add_status(item: &mut Item, words: &str) {
    let status = item.headline.status.get_or_insert_default();
    *status = if status.is_empty() { words.into() } else { format!("{words}; {status}") };
}

/// The main worktree is never removed, so its branch can go only once it has been left.
fn checked_out(item: &mut Item, main: &Worktree, leaving: Result<Proposal, &str>) {
    let place = if main.is_current { "here".into() } else { format!("in {}", main.path.display()) };
    let advice = leaving.as_ref().err().map(|advice| format!(", {advice}")).unwrap_or_default();
    let why = format!("checked out {place}{advice}");
    let hold = Hold::new(Holder::Checkout, why, "switch to another branch");
    item.holds.push(Hold { step: leaving.is_ok().then(|| item.id.clone()), ..hold });
    if let Ok(proposal) = leaving {
        item.action = (item.state == State::Debris).then(|| proposal.clone());
        item.discard = Some(proposal);
    }
}

/// Where else a live branch's commits are.
fn whereabouts(local: &Local, branch: &Branch) -> String {
    let has_it =
        |it: &&LocalCopy| it.of.name != branch.name && it.tip.landing.own.contains(&branch.tip.id);
    if let Some(LocalCopy { of, .. }) = local.copies.iter().find(has_it) {
        return format!(
            "merged into the local {} only",
            if of.is_trunk { "trunk" } else { &of.name }
        );
    }
    match &branch.pushed {
        Pushed::Never => "not pushed".into(),
        Pushed::Gone { copy } => format!("{copy} is gone"),
        Pushed::To { unpushed: 0, .. } => "pushed".into(),
        Pushed::To { unpushed, .. } => format!("{unpushed} not pushed"),
    }
}

fn leave(
    local: &Local,
    worktree: &Worktree,
    tip: &Tip,
    delete: &DeleteBranch,
) -> Result<Proposal, &'static str> {
    let target = tip.target().filter(|_| !tip.is_of_line()).or(local.targets.trunk());
    let target = target.ok_or("so switch to another branch first")?;
    let is_clean =
        worktree.files().is_some_and(|files| files.changed.iter().all(|it| it.untracked));
    if !is_clean || worktree.operation.is_some() {
        return Err("with uncommitted work; commit that, then switch");
    }
    if local.worktree_on(&target.name).is_some() {
        return Err("so switch to another branch first");
    }
    let track = target.remote.as_ref().filter(|_| local.refs.branch(&target.name).is_none());
    let action = LeaveBranch {
        worktree: worktree.path.clone(),
        trunk: target.name.clone(),
        track: track.map(|remote| format!("refs/remotes/{remote}/{}", target.name)),
        branch: delete.clone(),
    };
    let summary = format!("switch to {}, then delete the branch", target.name);
    Ok(Proposal::new(summary, action).by_name())
}

fn remote_branch(local: &Local, branch: &RemoteBranch) -> Item {
    let RemoteBranch { remote, name, tip, .. } = branch;
    let mut item = tip::item(local, Kind::RemoteBranch, format_args!("{remote}/{name}"), tip);
    item.holds.clone_from(&branch.marks);
    if item.landed_as.is_none() && !branch.gone {
        add_status(&mut item, "pushed");
    }
    if branch.gone {
        item.headline.risk = Some(Risk::GoneFromRemote);
        item.reason =
            format!("deleted on {remote}, so this clone may have the only copy; {}", item.reason);
    } else if !branch.observed {
        item.evidence = Evidence::Inferred;
    }
    if item.state == State::Debris {
        let action = DeleteRemoteBranch { remote: remote.clone(), name: name.clone(), tip: tip.id };
        item.action =
            Some(Proposal::new(format!("delete the branch on {remote}"), action).by_name());
    }
    item
}
