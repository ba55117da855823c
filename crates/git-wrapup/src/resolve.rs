//! Decides what may be proposed, from the findings of all sources. It is pure, and nothing else decides.
//!
//! Holds add up: their order never matters, and one more never allows more.

use std::collections::{BTreeSet, HashMap, HashSet};

use coda::text;

use crate::model::{
    Effect, Evidence, Findings, Hold, Holder, Id, Item, Kind, Owner, Proposal, Remark, State,
    Survey,
};

/// A reason names at most this many holds by items of one kind. `holds` lists them all.
const MAX_TOLD: usize = 2;

/// For each item that can be removed, the length of the longest chain of steps that must come first.
type Ranks = HashMap<Id, usize>;

/// Of two items with one id, the earlier stands.
pub fn resolve(findings: Vec<Findings>) -> Survey {
    let mut survey = combine(findings);
    let items = &mut survey.items;
    inherit(items);
    let binds = |hold: &Hold| hold.effect != Effect::NotSwept;
    let proposed = ranks(items, |item| item.action.is_some(), binds);
    let discardable = ranks(items, |item| item.discard.is_some(), stops_discard);
    let debris = debris(items, binds);
    for item in items {
        describe(item, &debris);
        item.action = permitted(item, item.action.clone(), &proposed, |_| true);
        item.discard = permitted(item, item.discard.clone(), &discardable, stops_discard);
        if let Some(discard) = &mut item.discard {
            discard.summary.extend(item.holds.iter().find_map(|hold| hold.warning.as_deref()));
        }
        if let (Some(action), Some(fetch)) = (&mut item.action, survey.failed_fetches.first()) {
            let why = format!("{} could not be fetched", fetch.what);
            let release = "make the fetch work, add --offline, or select this item";
            item.holds
                .push(Hold::new(Holder::Unchecked("remotes"), why, release).with(Effect::NotSwept));
            action.by_name = true;
        }
    }
    survey
}

/// `discard` gives up the person's own work and plans. It takes nothing from anybody or anything else.
pub fn stops_discard(hold: &Hold) -> bool {
    match &hold.by {
        Holder::Work | Holder::Mark(_) | Holder::Forge | Holder::Unchecked(_) => false,
        Holder::Item(id) => id.kind == Kind::Worktree || id.kind.is_outside_git(),
        Holder::Operation | Holder::Lock | Holder::Location | Holder::Checkout => true,
        Holder::Tool(_) | Holder::Git(_) | Holder::Session(_) => true,
    }
}

/// What `apply --debris` takes and the ritual ticks: debris that is local and can be undone, and
/// that needs nothing else.
pub fn swept(items: &[Item]) -> Vec<&Item> {
    let is_plain = |item: &Item| {
        item.state == State::Debris
            && item.action.as_ref().is_some_and(|it| it.undoable && !it.by_name)
    };
    let swept = ranks(items, is_plain, |_| true);
    items.iter().filter(|item| swept.contains_key(&item.id)).collect()
}

/// The records that have to be closed before the item goes, if nothing else keeps it from a sweep.
pub fn waiting_for_records(item: &Item) -> Vec<&Id> {
    let needs = item.action.iter().filter(|it| it.undoable && !it.by_name).flat_map(|it| &it.needs);
    needs.filter(|id| id.kind == Kind::Record).collect()
}

/// Puts each hold, owner and remark on its item.
fn combine(mut findings: Vec<Findings>) -> Survey {
    let mut survey = Survey { version: Survey::VERSION, ..Survey::default() };
    let mut seen = HashSet::new();
    let listed = findings.iter_mut().flat_map(|found| found.items.drain(..));
    survey.items = listed.filter(|item| seen.insert(item.id.clone())).collect();
    let mut items: HashMap<_, _> = survey.items.iter_mut().map(|it| (it.id.clone(), it)).collect();
    for found in findings {
        for (id, hold) in found.holds {
            items.entry(id).and_modify(|item| item.holds.push(hold));
        }
        for (id, owner) in found.owners {
            items.entry(id).and_modify(|item| item.owner = owner);
        }
        for (id, session) in found.sessions {
            let Some(item) = items.get_mut(&id) else { continue };
            match &item.session {
                None => item.session = Some(session),
                Some(maker) => item.last_session = (maker.id != session.id).then_some(session),
            }
        }
        for (id, time) in found.touched {
            items.entry(id).and_modify(|item| item.touched = item.touched.max(Some(time)));
        }
        for (id, Remark { proof, news, waiting_on }) in found.remarks {
            let Some(item) = items.get_mut(&id) else { continue };
            item.prove(proof, None);
            if item.state == State::InFlight {
                item.headline.news = Some(news.clone());
                (item.reason, item.waiting_on) = (format!("{}; {news}", item.reason), waiting_on);
            }
        }
        survey.unchecked.extend(found.unchecked);
        survey.failed_fetches.extend(found.failed_fetches);
        survey.kept_bytes += found.kept_bytes;
    }
    for item in &mut survey.items {
        item.holds.sort();
        item.holds.dedup();
    }
    survey
}

/// Gives an item the owner of what it is about, and a container the fate of its folder.
fn inherit(items: &mut [Item]) {
    if items.iter().all(|item| item.about.is_empty() && item.part_of.is_none()) {
        return;
    }
    // A container does not keep itself in flight by using its folder.
    let finished = debris(items, |hold| !hold.by.is_item(Kind::Container));
    let sessions = |item: &Item| -> Vec<Hold> {
        item.holds.iter().filter(|hold| matches!(hold.by, Holder::Session(_))).cloned().collect()
    };
    let others: HashMap<_, _> =
        items.iter().map(|it| (it.id.clone(), (it.owner, sessions(it)))).collect();
    for item in items {
        let mut owners = item.about.iter().filter_map(|id| Some(others.get(id)?.0));
        if item.owner == Owner::Unknown {
            item.owner = owners.find(|owner| *owner != Owner::Unknown).unwrap_or(Owner::Unknown);
        }
        let Some(folder) = &item.part_of else { continue };
        if let Some((_, holds)) = others.get(folder).filter(|(_, holds)| !holds.is_empty()) {
            item.owner = Owner::OtherSession;
            item.holds.extend_from_slice(holds);
        } else if finished.contains_key(folder) && item.state != State::Debris {
            (item.state, item.evidence) = (State::Debris, Evidence::Observed);
            item.reason += ", which is finished with";
        }
    }
}

/// The items that stay debris: whatever holds one is itself debris, and is removed first.
fn debris(items: &[Item], binds: impl Fn(&Hold) -> bool) -> Ranks {
    let only_waits = |item: &Item, hold: &Hold| {
        !binds(hold) || hold.effect == Effect::Kept && hold.step.as_ref() != Some(&item.id)
    };
    let is_debris = |item: &Item| {
        item.state == State::Debris
            && item.action.is_some()
            && item.holds.iter().all(|hold| only_waits(item, hold))
    };
    ranks(items, is_debris, &binds)
}

/// Ranks the candidates whose binding holds can all be released by removing other candidates.
/// Items that hold each other in a circle get no rank.
fn ranks(
    items: &[Item],
    is_candidate: impl Fn(&Item) -> bool,
    binds: impl Fn(&Hold) -> bool,
) -> Ranks {
    let mut waiting: Vec<&Item> = items.iter().filter(|item| is_candidate(item)).collect();
    let mut ranks = Ranks::new();
    for rank in 0.. {
        let is_free = |item: &mut &Item| {
            let mut steps = item.holds.iter().filter(|hold| binds(hold)).map(|hold| &hold.step);
            steps.all(|step| {
                step.as_ref().is_some_and(|id| *id == item.id || ranks.contains_key(id))
            })
        };
        let free: Vec<&Item> = waiting.extract_if(.., is_free).collect();
        if free.is_empty() {
            break;
        }
        ranks.extend(free.into_iter().map(|item| (item.id.clone(), rank)));
    }
    ranks
}

/// `proposal` with the steps that have to come first, or `None` if a hold cannot be released.
fn permitted(
    item: &Item,
    proposal: Option<Proposal>,
    ranks: &Ranks,
    binds: fn(&Hold) -> bool,
) -> Option<Proposal> {
    let mut proposal = Proposal { rank: *ranks.get(&item.id)?, ..proposal? };
    let holds = || item.holds.iter().filter(|hold| binds(hold));
    let steps = holds().filter_map(|hold| hold.step.clone()).filter(|id| *id != item.id);
    proposal.needs = steps.collect::<BTreeSet<_>>().into_iter().collect();
    let users: Vec<&String> = holds().filter_map(|hold| hold.user.as_ref()).collect();
    if !users.is_empty() {
        proposal.summary += &format!(", once {} has stopped", text::some_of(&users, MAX_TOLD));
    }
    proposal.by_name |= !users.is_empty() || holds().any(|hold| hold.effect == Effect::NotSwept);
    Some(proposal)
}

/// Sets the item's state, and adds to its reason the holds that make a difference.
fn describe(item: &mut Item, debris: &Ranks) {
    let is_passing = |hold: &Hold| {
        hold.effect == Effect::Kept && hold.step.as_ref().is_some_and(|id| debris.contains_key(id))
    };
    // Live work stays anyway, so its reason names only what is in it or at work in it.
    let is_news = |hold: &Hold| {
        hold.by <= Holder::Location
            || matches!(hold.by, Holder::Mark(_))
            || hold.by.is_item(Kind::Process)
    };
    let matters = |hold: &&Hold| !is_passing(hold) && (item.action.is_some() || is_news(hold));
    let mut told: Vec<&Hold> = item.holds.iter().filter(matters).collect();

    let has = |effect| told.iter().any(|hold| hold.effect == effect);
    let is_kept_for_sure =
        told.iter().any(|hold| hold.effect == Effect::Kept && hold.step.is_none());
    item.state = match item.state {
        State::Debris if debris.contains_key(&item.id) => State::Debris,
        State::Debris if has(Effect::InUse) => State::InFlight,
        State::Debris if has(Effect::Unverified) && !is_kept_for_sure => State::Unverified,
        State::Debris if item.landed_as.is_some() => State::Landed,
        State::Debris => State::InFlight,
        state => state,
    };
    let users: Vec<&String> = told.iter().filter_map(|hold| hold.user.as_ref()).collect();
    if !users.is_empty() {
        item.waiting_on.get_or_insert(text::some_of(&users, MAX_TOLD));
    }

    // A branch's worktree is usually held for the same reason as the branch.
    if told.iter().any(|hold| !hold.by.is_item(Kind::Worktree)) {
        told.retain(|hold| !hold.by.is_item(Kind::Worktree));
    }
    // The line of a worktree is long and is cut at its end, so the work in it comes first.
    let inside =
        told.iter().take_while(|hold| item.kind == Kind::Worktree && hold.by <= Holder::Lock);
    let mut parts: Vec<String> = inside.map(|hold| hold.why.clone()).collect();
    let rest = &told[parts.len()..];
    parts.push(item.reason.clone());
    for alike in
        rest.chunk_by(|one, other| matches!(&one.by, Holder::Item(id) if other.by.is_item(id.kind)))
    {
        parts
            .push(text::some_of(&alike.iter().map(|hold| &hold.why).collect::<Vec<_>>(), MAX_TOLD));
    }
    item.reason = parts.join("; ");
}
