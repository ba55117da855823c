//! Tickets that landed work has left behind.

use std::collections::BTreeMap;

use coda::{target::Landed, text::some_of};

use super::proposals::{offer_dismissal, quoted};
use crate::{
    forge::{
        conventions::{TRACKER_DOC, Tracked},
        model::Ticket,
        prose::references::Reference,
    },
    local::Local,
    model::{
        Evidence, Headline, Hold, Holder, Id, Item, Kind, State,
        tracker::{Key, Write},
    },
    sources::forge::facts::{Contribution, ForgeFacts},
};

/// How the comment that closes a ticket starts.
pub const LANDED_IN: &str = "Landed in ";

/// The work that refers to one ticket.
#[derive(Default)]
struct Referrers<'a> {
    landed: Vec<Referrer<'a>>,
    live: Option<&'a Contribution>,
}

#[derive(Clone, Copy)]
struct Referrer<'a> {
    work: &'a Contribution,
    landed: &'a Landed,
    closes: bool,
}

impl Referrers<'_> {
    /// The first that says that it closes the ticket, or else the first that mentions it.
    fn foremost(&self) -> Option<Referrer<'_>> {
        self.landed.iter().copied().min_by_key(|it| !it.closes)
    }

    fn branches(&self, facts: &ForgeFacts) -> Vec<Id> {
        let work = || self.landed.iter().map(|it| it.work).chain(self.live);
        facts.branch_ids(|branch| {
            work().any(|it| it.branch.as_ref() == Some(&branch.id))
                || branch.pull.is_some_and(|(number, _)| work().any(|it| it.pull == Some(number)))
        })
    }
}

fn referrers<'a, T: Ord>(
    work: &'a [Contribution],
    references: impl Fn(&'a Contribution) -> &'a [Reference<T>],
) -> BTreeMap<&'a T, Referrers<'a>> {
    let mut all = BTreeMap::<_, Referrers>::new();
    for work in work {
        for Reference { to, closes } in references(work) {
            let referrers = all.entry(to).or_default();
            match &work.landed {
                Some(landed) => referrers.landed.push(Referrer { work, landed, closes: *closes }),
                None => _ = referrers.live.get_or_insert(work),
            }
        }
    }
    all
}

pub fn items(facts: &ForgeFacts, local: &Local) -> Vec<Item> {
    let mut items = Vec::new();
    for (key, referrers) in referrers(&facts.work, |work| &work.tickets) {
        let Some(ticket) = facts.answers.tickets.get(key) else { continue };
        let about = referrers.branches(facts);
        let item = match ticket.open {
            true => still_open(facts, local, ticket, referrers),
            false => still_labelled(facts, local, ticket, &referrers),
        };
        items.extend(item.map(|item| Item { about, ..item }));
    }
    for ticket in facts.answers.tickets.values().filter(|ticket| facts.is_claimed(&ticket.key)) {
        let filed = item(ticket, State::Landed, format!("filed, and {}", state(ticket)));
        items.extend(items.iter().all(|other| other.id != filed.id).then_some(filed));
    }
    if let Tracked::Elsewhere(tracker) = &facts.conventions.tracked {
        let referred = referrers(&facts.work, |work| &work.elsewhere).into_iter();
        items.extend(referred.filter_map(|(key, work)| unread(facts, tracker, key, work)));
    }
    items
}

fn state(ticket: &Ticket) -> &'static str {
    if ticket.open { "open" } else { "closed" }
}

fn item(ticket: &Ticket, verdict: State, what: String) -> Item {
    let reason = format!("{what}: {}", quoted(&ticket.title));
    let mut item = Item::new(Kind::Issue, ticket.key.name(), verdict, reason);
    item.headline = Headline::new(what, &ticket.title);
    item.prove(format!("it is {}: {}", state(ticket), ticket.url), None);
    item
}

fn still_open(
    facts: &ForgeFacts,
    local: &Local,
    ticket: &Ticket,
    mut referrers: Referrers,
) -> Option<Item> {
    let id = Kind::Issue.id(ticket.key.name());
    referrers.landed.retain(|it| !facts.dismissed.has(&id, it.landed.commit));
    let landed @ Referrer { work, closes, .. } = referrers.foremost()?;
    let name = &work.name;
    let mut what = match (closes, ticket.reopened) {
        (_, true) => format!("{name} has landed for it, but someone has reopened it"),
        (true, _) => format!("still open, though {name} has landed and says that it closes it"),
        (false, _) => format!("still open, and {name} has landed, but only mentions it"),
    };
    if let Some(pull) = work.pull.and_then(|number| facts.answers.pulls.get(&number))
        && facts.answers.default_branch.as_ref().is_some_and(|default| *default != pull.base)
        && closes
    {
        what += &format!(", which a merge into {} does not", pull.base);
    }
    what += &local.not_yet(&landed.landed.commit);

    let on = ticket.key.clone();
    let writes = match on {
        Key::File(_) => vec![Write::Close { on, status: ticket.labels.first().cloned() }],
        // Closing comes last, so that a write that breaks off leaves the item to be tried again.
        _ => {
            let comment = Write::Comment { on: on.clone(), text: landed_in(facts, landed) };
            let close = Write::Close { on, status: None };
            [vec![comment], unlabelling(facts, ticket), vec![close]].concat()
        }
    };
    let mut item = item(ticket, State::Debris, what);
    item.action = Some(facts.proposal("close the issue", writes));
    if !closes || ticket.reopened {
        // Only the person can say whether the work is all that the ticket asks for.
        (item.state, item.evidence) = (State::InFlight, Evidence::Inferred);
        item.waiting_on = referrers.live.is_none().then(|| "you".into());
    }
    add_cause(facts, local, &mut item, landed, referrers.live.filter(|_| !closes));
    offer_dismissal(&mut item, referrers.landed.iter().map(|it| it.landed.commit));
    Some(item)
}

fn still_labelled(
    facts: &ForgeFacts,
    local: &Local,
    ticket: &Ticket,
    referrers: &Referrers,
) -> Option<Item> {
    let waiting: Vec<_> =
        ticket.labels.iter().filter(|it| facts.conventions.is_waiting(it)).collect();
    let landed = referrers.foremost().filter(|_| !waiting.is_empty())?;
    let labels = some_of(&waiting, 4);
    let mut item = item(ticket, State::Debris, format!("closed, but still labelled {labels}"));
    item.action = Some(facts.proposal(format!("take off {labels}"), unlabelling(facts, ticket)));
    add_cause(facts, local, &mut item, landed, None);
    Some(item)
}

fn unlabelling(facts: &ForgeFacts, ticket: &Ticket) -> Vec<Write> {
    let waiting = ticket.labels.iter().filter(|label| facts.conventions.is_waiting(label));
    waiting.map(|label| Write::Unlabel { on: ticket.key.clone(), label: label.clone() }).collect()
}

/// Adds the work that made a ticket stale, and a hold where something speaks against the proposal.
fn add_cause(
    facts: &ForgeFacts,
    local: &Local,
    item: &mut Item,
    landed: Referrer,
    live: Option<&Contribution>,
) {
    let Referrer { work, landed, .. } = landed;
    item.touched = work.mine_since;
    let says = format!("{} refers to it, and {}", work.name, local.tell(landed));
    item.prove(says, Some(format!("git show -s {}", landed.commit)));
    if let Some(live) = live {
        let by = live.branch.clone().or(live.pull.map(|number| Kind::Pr.id(number)));
        let why = format!("{} refers to it too, and has not landed", live.name);
        let hold = Hold::new(by.map_or(Holder::Work, Holder::Item), why, "land that work");
        item.holds.push(hold.used_by(&live.name));
    } else if facts.conventions.closes_on_merge {
        let setting = "wrapup.ticketsCloseOnMerge";
        let why = format!("left alone, because {setting} is set");
        item.holds.push(Hold::new(Holder::Mark(setting.into()), why, "unset that"));
    } else {
        item.set_landed(Some(landed));
    }
}

/// A ticket in a tracker that cannot be read from here.
fn unread(facts: &ForgeFacts, tracker: &str, key: &str, mut referrers: Referrers) -> Option<Item> {
    referrers.landed.retain(|it| !facts.dismissed.has(&Kind::Issue.id(key), it.landed.commit));
    let landed = referrers.foremost()?;
    let reason = format!(
        "{} refers to it and has landed; {tracker} is not read, so if it is open, close it as \
         {TRACKER_DOC} says, with “{}”",
        landed.work.name,
        landed_in(facts, landed)
    );
    let mut item = Item::new(Kind::Issue, key, State::Unverified, reason);
    (item.evidence, item.about) = (Evidence::Inferred, referrers.branches(facts));
    offer_dismissal(&mut item, referrers.landed.iter().map(|it| it.landed.commit));
    Some(item)
}

fn landed_in(facts: &ForgeFacts, Referrer { work, landed, .. }: Referrer) -> String {
    let pull = work.pull.map(|number| format!(" with {}", facts.reference(&Key::Pull(number))));
    format!("{LANDED_IN}{}{}.", landed.commit, pull.unwrap_or_default())
}
