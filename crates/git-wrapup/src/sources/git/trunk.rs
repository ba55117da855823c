//! Classifies the local copy of the trunk.

use coda::text;

use super::tip;
use crate::{
    local::Local,
    model::{Evidence, Hold, Holder, Item, Kind, Proposal, State, action::FastForward},
};

pub fn item(local: &Local) -> Option<Item> {
    let (trunk, copy) = (local.trunk.as_ref().ok()?, local.local_trunk.as_ref()?);
    let (label, ahead, behind) = (trunk.label(), copy.tip.landing.ahead, copy.behind);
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
            let landed = if copy.tip.landed_as().is_some() {
                "; what is ahead has landed there in another form"
            } else {
                ""
            };
            (
                State::InFlight,
                format!("diverged from {label}: {ahead} ahead, {behind} behind{landed}"),
            )
        }
    };
    let mut item = Item::new(Kind::Trunk, &trunk.name, state, reason);
    item.touched = Some(copy.tip.time);
    if !local.trunk_observed {
        item.evidence = Evidence::Inferred;
    }
    let compare = format!("git log --oneline --left-right {}...{}", copy.tip.id, trunk.tip);
    item.prove(
        format!("Commits marked < are only here, and those marked > only on {label}."),
        Some(compare),
    );
    if state != State::Debris {
        return Some(item);
    }
    let action = FastForward { name: trunk.name.clone(), from: copy.tip.id, to: trunk.tip };
    item.action = Some(Proposal::new(format!("fast-forward it to {label}"), action));
    if let Some(worktree) = local.worktree_on(&trunk.name) {
        let (why, release) =
            ("checked out in a worktree that cannot be read", "repair or prune that worktree");
        item.holds.extend(worktree.operation.map(tip::under_way));
        item.holds
            .extend(worktree.files().is_none().then(|| Hold::new(Holder::Checkout, why, release)));
    }
    Some(item)
}
