//! What is true of any holds on any items.

use std::collections::BTreeSet;

use fastrand::Rng;
use git_wrapup::{
    model::{Effect, Findings, Hold, Holder, Id, Item, Kind, Proposal, State, Survey},
    resolve::{resolve, swept},
};

use crate::{debris, id, listing};

const IDS: [&str; 9] = [
    "worktree:/a",
    "worktree:/b",
    "branch:a",
    "branch:b",
    "record:a",
    "path:/a",
    "process:1",
    "container:a",
    "image:a",
];

fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

fn items(rng: &mut Rng) -> Vec<Item> {
    let item = |text: &str| {
        let mut item = debris(text);
        match rng.u8(..10) {
            0 => (item.state, item.action) = (State::InFlight, None),
            1 => item.state = State::Landed,
            2 => item.action = item.action.map(Proposal::for_good),
            3 => item.landed_as = None,
            _ => {}
        }
        if matches!(item.kind, Kind::Process | Kind::Container) {
            item.discard = None;
        }
        if item.kind == Kind::Container && rng.bool() {
            (item.state, item.part_of) = (State::InFlight, Some(id("worktree:/a")));
        }
        item
    };
    IDS.map(item).into()
}

fn hold(rng: &mut Rng) -> (Id, Hold) {
    let (held, other) =
        (id(pick(rng, &IDS)), id(pick(rng, &[&IDS[..], &["process:unlisted"]].concat())));
    let plain = [
        Holder::Work,
        Holder::Lock,
        Holder::Operation,
        Holder::Forge,
        Holder::Mark("m".into()),
        Holder::Session("s".into()),
        Holder::Unchecked("u"),
        Holder::Item(other.clone()),
    ];
    let why = format!("why {}", rng.u8(..3));
    let hold = match rng.bool() && other != held {
        true => Hold::until_removed(other, why, ""),
        false => Hold::new(pick(rng, &plain), why, ""),
    };
    let hold = match rng.u8(..7) {
        0 => hold.used_by(format!("user {}", rng.u8(..3))),
        1 => hold.with(Effect::InUse),
        2 => hold.with(Effect::Unverified),
        3 if hold.step.is_none() => hold.with(Effect::NotSwept),
        _ => hold,
    };
    (held, hold)
}

/// Each hold comes from a source of its own.
fn survey(items: &[Item], holds: &[(Id, Hold)]) -> Survey {
    let source = |hold: &(Id, Hold)| Findings { holds: vec![hold.clone()], ..Findings::default() };
    resolve(holds.iter().map(source).chain([listing(items.to_vec())]).collect())
}

fn for_random_findings(mut check: impl FnMut(&mut Rng, &[Item], Vec<(Id, Hold)>)) {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let (items, holds) = (items(rng), (0..rng.u8(..10)).map(|_| hold(rng)).collect());
        check(rng, &items, holds);
    }
}

#[test]
fn the_order_of_holds_never_matters() {
    for_random_findings(|rng, items, mut holds| {
        let before = format!("{:?}", survey(items, &holds));
        rng.shuffle(&mut holds);
        assert_eq!(format!("{:?}", survey(items, &holds)), before);
    });
}

/// Everything that a survey allows, with the steps that each needs first.
fn allowed(survey: &Survey) -> Vec<(String, BTreeSet<Id>)> {
    let mut allowed = Vec::new();
    for item in &survey.items {
        let mut allow = |what: &str, proposal: Option<&Proposal>| {
            allowed.extend(
                proposal
                    .map(|it| (format!("{what} {}", item.id), it.needs.iter().cloned().collect())),
            );
        };
        let action = item.action.as_ref();
        allow("apply", action);
        allow("discard", item.discard.as_ref());
        allow("tick", action.filter(|it| !it.by_name));
        allow("call debris", action.filter(|_| item.state == State::Debris));
        allow("sweep", action.filter(|_| swept(&survey.items).iter().any(|it| it.id == item.id)));
    }
    allowed
}

#[test]
fn one_more_hold_never_allows_more() {
    let mut allowed_less = 0;
    for_random_findings(|rng, items, mut holds| {
        let before = allowed(&survey(items, &holds));
        holds.push(hold(rng));
        let after = allowed(&survey(items, &holds));
        for (what, needs) in &after {
            let was_allowed =
                before.iter().any(|(same, fewer)| same == what && fewer.is_subset(needs));
            assert!(was_allowed, "{what} after adding the last of {holds:#?}");
        }
        allowed_less += usize::from(after != before);
    });
    assert!(allowed_less > 1000, "only {allowed_less} holds made any difference");
}

#[test]
fn nothing_goes_before_every_hold_on_it_is_released() {
    for_random_findings(|_, items, holds| {
        let survey = survey(items, &holds);
        let item = |id: &Id| survey.items.iter().find(|it| it.id == *id);
        for (held, hold) in &holds {
            let Item { action, discard, state, .. } = item(held).unwrap();
            let is_released = |action: &Proposal| {
                let step = hold.step.as_ref().filter(|step| action.needs.contains(step));
                step.and_then(|step| item(step)?.action.as_ref())
                    .is_some_and(|it| it.rank < action.rank)
            };
            match hold.effect {
                Effect::NotSwept => assert!(action.iter().all(|it| it.by_name), "{holds:#?}"),
                _ => assert!(action.iter().all(is_released), "{holds:#?}"),
            }
            assert!(*state != State::Debris || action.is_some(), "{holds:#?}");
            let is_firm = matches!(hold.by, Holder::Lock | Holder::Session(_))
                || hold.by.is_item(Kind::Process)
                || hold.by.is_item(Kind::Container);
            assert!(!is_firm || discard.is_none(), "{holds:#?}");
        }
    });
}
