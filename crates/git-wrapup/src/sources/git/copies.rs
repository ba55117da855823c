//! Classifies the local copies of the trunk and the other long-lived branches.

use coda::text;

use super::tip;
use crate::{
    local::{Local, LocalCopy},
    model::{
        Evidence, Headline, Hold, Holder, Item, Kind, Proposal, Risk, State, action::FastForward,
    },
};

/// A branch other than the trunk has an item of its own, so this one is only for the fast-forward.
pub fn items(local: &Local) -> impl Iterator<Item = Item> {
    let is_behind = |copy: &LocalCopy| copy.tip.is_ancestor();
    local
        .copies
        .iter()
        .filter(move |copy| copy.of.is_trunk || is_behind(copy))
        .map(|copy| item(local, copy))
}

fn item(local: &Local, copy: &LocalCopy) -> Item {
    let line = &copy.of;
    let (label, ahead, behind) = (line.label(), copy.tip.landing.ahead, copy.behind);
    let (state, reason) = match (&copy.tip.landing.verdict, ahead, behind) {
        (coda::landing::Verdict::Unknown { why }, ..) => {
            (State::Unverified, format!("differs from {label}, but {why}"))
        }
        (_, 0, _) => (State::Debris, format!("{} behind {label}", text::count(behind, "commit"))),
        (_, _, 0) => (
            State::InFlight,
            format!("{} ahead of {label}, not pushed", text::count(ahead, "commit")),
        ),
        _ => {
            let landed = if copy.tip.landing.landed_as().is_some() {
                "; its own commits were squashed or rebased into it"
            } else {
                ""
            };
            (
                State::InFlight,
                format!("diverged from {label}: {ahead} ahead, {behind} behind{landed}"),
            )
        }
    };
    let mut item = Item::new(Kind::Trunk, &line.name, state, reason);
    if state == State::InFlight {
        let status = if behind == 0 { format!("{ahead} ahead") } else { item.reason.clone() };
        let headline = Headline::new(status, &copy.tip.subject);
        item.headline = Headline { risk: Some(Risk::NotPushed), ..headline };
    }
    item.touched = Some(copy.tip.time);
    if !local.is_observed(line) {
        item.evidence = Evidence::Inferred;
    }
    let compare = format!("git log --oneline --left-right {}...{}", copy.tip.id, line.tip);
    item.prove(
        format!("Commits marked < are only here, and those marked > only on {label}."),
        Some(compare),
    );
    if state != State::Debris {
        return item;
    }
    let action = FastForward { name: line.name.clone(), from: copy.tip.id, to: line.tip };
    item.action = Some(Proposal::new(format!("fast-forward it to {label}"), action));
    if let Some(worktree) = local.worktree_on(&line.name) {
        let (why, release) =
            ("checked out in a worktree that cannot be read", "repair or prune that worktree");
        item.holds.extend(worktree.operation.map(tip::under_way));
        item.holds
            .extend(worktree.files().is_none().then(|| Hold::new(Holder::Checkout, why, release)));
    }
    item
}
