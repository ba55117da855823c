//! Puts one tip's landing into words, and says how to check it.

use coda::{
    git::short,
    landing::{How, Verdict},
    text,
};

use crate::{
    local::{GRACE, Local, Tip, Worktree},
    model::{Effect, Evidence, Headline, Hold, Holder, Item, Kind, State},
};

/// An item that is debris if the tip has landed, with no proposal yet.
pub fn item(local: &Local, kind: Kind, name: impl std::fmt::Display, tip: &Tip) -> Item {
    let target = tip.target().map_or("the trunk".into(), |target| target.label());
    let (state, mut reason) = verdict(tip, &target, kind);
    let status = status(local, tip, kind).unwrap_or_else(|| reason.clone());
    reason.extend(tip.landed_as().map(|commit| local.not_yet(&commit)));
    let choice = tip.target.as_ref().filter(|_| !tip.is_of_line());
    if let Some((_, why)) = choice.filter(|(it, _)| !it.is_trunk) {
        reason += &format!(" (its target, as {why})");
    }
    let mut item = Item::new(kind, name, state, reason);
    item.headline = Headline { landed_at: tip.landed_at, ..Headline::new(status, &tip.subject) };
    item.set_landed(tip.landed().as_ref());
    item.touched = Some(tip.time);
    if !tip.target().is_some_and(|target| local.is_observed(target)) {
        item.evidence = Evidence::Inferred;
    }
    item.prove(format!("Its tip is {}, \"{}\".", short(&tip.id), tip.subject), None);
    if let Some((_, why)) = choice {
        item.prove(format!("Its target is {target}, as {why}."), None);
    }
    prove(&mut item, tip, &target);
    item
}

/// The usual verdicts, in a word or two. Work that simply has not landed needs none.
fn status(local: &Local, tip: &Tip, kind: Kind) -> Option<String> {
    let Some(landed) = tip.landed() else {
        return matches!(tip.landing.verdict, Verdict::Missing { .. }).then(String::new);
    };
    let verb = if kind == Kind::Stash { "landed" } else { "merged" };
    let place = (!landed.target.is_trunk).then(|| format!(" into {}", landed.target.name));
    Some(format!("{verb}{}{}", place.unwrap_or_default(), local.not_yet(&landed.commit)))
}

fn verdict(tip: &Tip, target: &str, kind: Kind) -> (State, String) {
    let commits = text::count(tip.landing.ahead, "commit");
    match (&tip.landing.verdict, &tip.merged) {
        (Verdict::Landed { .. }, _) if tip.is_of_line() => {
            (State::Landed, format!("all of it is in {target}"))
        }
        (Verdict::Landed { commit, how }, _) => {
            let how = match how {
                _ if kind == Kind::Stash => "its changes are in",
                How::FastForward | How::Merge => "merged into",
                How::Content if tip.rebased => "rebase-merged into",
                How::Content => "squash-merged into",
            };
            (State::Debris, format!("{how} {target} as {}", short(commit)))
        }
        (Verdict::Reverted { landed, reverted }, _) => (
            State::InFlight,
            format!("landed as {}, then reverted by {}", short(landed), short(reverted)),
        ),
        (_, Some(merged)) => (
            State::Debris,
            format!("merged into {target} as {} by {}", short(&merged.commit), merged.name),
        ),
        (Verdict::Copied { original }, _) => (
            State::InFlight,
            format!(
                "it copies {}, which {target} already had, and it is not clear which branch it was meant for",
                short(original)
            ),
        ),
        (Verdict::Missing { paths }, _) => {
            let more = if paths.len() > 3 { " and more" } else { "" };
            let lacking = format!(
                "{target} lacks its changes to {}{more}",
                paths[..paths.len().min(3)].join(", ")
            );
            (
                State::InFlight,
                if kind == Kind::Stash { lacking } else { format!("{commits}; {lacking}") },
            )
        }
        (Verdict::Empty, _) if kind == Kind::Stash => {
            (State::InFlight, "it reverts what its branch changed".into())
        }
        (Verdict::Empty, _) => (State::InFlight, format!("{commits} with no net change")),
        (Verdict::Unrelated, _) => {
            (State::InFlight, format!("{commits} that share no history with {target}"))
        }
        (Verdict::Unknown { why }, _) => {
            (State::Unverified, format!("cannot tell whether it landed: {why}"))
        }
    }
}

fn prove(item: &mut Item, tip: &Tip, target: &str) {
    let (id, target_word) = (tip.id, text::shell_word(target));
    let holds = |item: &mut Item, commit| {
        item.prove(
            format!("{} is in the history of {target}.", short(commit)),
            Some(format!("git merge-base --is-ancestor {commit} {target_word}")),
        );
        item.prove(
            "Merging the tip into that commit changes nothing.",
            Some(format!(
                "git diff --exit-code {commit} \"$(git merge-tree --write-tree {commit} {id})\""
            )),
        );
    };
    match &tip.landing.verdict {
        Verdict::Landed { commit, how: How::Content } => holds(item, commit),
        Verdict::Landed { .. } => item.prove(
            format!("The tip itself is in the history of {target}."),
            Some(format!("git merge-base --is-ancestor {id} {target_word}")),
        ),
        Verdict::Reverted { landed, reverted } => {
            holds(item, landed);
            item.prove("This commit reverted it, and no later commit restored it.", Some(format!("git show --stat {reverted}")));
        }
        Verdict::Copied { original } => item.prove(
            "That commit is the older of the two, so this may be a backport to a branch that is not here.",
            Some(format!("git show -s --format='%h %ci %s' {original} {id}")),
        ),
        Verdict::Unknown { .. } => item.prove(
            "A shallow clone gets its history from `git fetch --unshallow`, and a partial one its files from `git fetch --refetch --no-filter`.",
            None,
        ),
        Verdict::Missing { .. } | Verdict::Empty | Verdict::Unrelated => {
            item.prove(format!("These commits are not on {target}."), Some(format!("git log --oneline {id} --not {target_word} --")));
            if let Some(base) = tip.landing.base {
                item.prove(format!("No commit of {target} has all of these changes."), Some(format!("git diff --stat {base} {id}")));
            }
        }
    }
    if let Some(merged) = &tip.merged {
        item.prove(
            format!(
                "The forge says that {} held this tip, and was merged as {}.",
                merged.name, merged.commit
            ),
            None,
        );
    }
}

/// Rewrites the verdict on something that was made from its target and never got a commit.
pub fn mark_unused(item: &mut Item, now: i64, since: i64) {
    item.state = if now - since > GRACE { State::Debris } else { State::InFlight };
    item.reason = format!("no commits of its own; last touched {}", text::ago(now - since));
    item.headline = Headline::new("no commits of its own", "");
    item.set_landed(None);
    item.touched = Some(since);
}

/// The hold of a rebase, a merge or the like.
pub fn under_way(operation: &str) -> Hold {
    let why = format!("a {operation} is under way");
    Hold::new(Holder::Operation, why, format!("finish or abort the {operation}"))
        .with(Effect::InUse)
}

/// The hold of a linked worktree on its branch, or on the worktree that it is inside.
pub fn held_by(worktree: &Worktree) -> Hold {
    let (id, release) = (worktree.id(), "remove that worktree first; `explain` says what holds it");
    Hold::until_removed(id.clone(), format!("held by {id}"), release)
}
