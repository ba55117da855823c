//! Tickets that landed work has left behind.

use std::collections::BTreeMap;

use coda::git::short;

use super::quoted;
use crate::{
    forge::{
        Facts,
        conventions::{TRACKER_DOC, Tracked},
        look::Work,
        model::{Key, Ticket},
        prose::references::Reference,
        write::Write,
    },
    item::{Evidence, Item, Kind, State},
};

/// How the comment that closes a ticket starts.
pub const LANDED_IN: &str = "Landed in ";

/// The work that refers to one ticket.
#[derive(Default)]
struct Referrers<'a> {
    /// The first that says that it closes the ticket, or else the first that mentions it.
    landed: Option<(&'a Work, bool)>,
    live: Option<&'a Work>,
}

fn referrers<'a, T: Ord>(
    work: &'a [Work],
    references: impl Fn(&'a Work) -> &'a [Reference<T>],
) -> BTreeMap<&'a T, Referrers<'a>> {
    let mut all = BTreeMap::<_, Referrers>::new();
    for work in work {
        for Reference { to, closes } in references(work) {
            let referrers = all.entry(to).or_default();
            if work.landed_as.is_none() {
                referrers.live.get_or_insert(work);
            } else if referrers.landed.is_none_or(|(_, closed)| *closes && !closed) {
                referrers.landed = Some((work, *closes));
            }
        }
    }
    all
}

pub fn items(facts: &Facts) -> Vec<Item> {
    let mut items = Vec::new();
    for (key, referrers) in referrers(&facts.work, |work| &work.tickets) {
        items.extend(
            facts.found.tickets.get(key).and_then(|ticket| stale(facts, ticket, &referrers)),
        );
    }
    for ticket in facts.found.tickets.values().filter(|ticket| facts.is_claimed(&ticket.key)) {
        let state = if ticket.open { "open" } else { "closed" };
        let filed = item(ticket, State::Landed, format!("filed, and {state}"));
        items.extend(items.iter().all(|other| other.id != filed.id).then_some(filed));
    }
    if let Tracked::Elsewhere(tracker) = &facts.conventions.tracked {
        for (key, Referrers { landed, .. }) in referrers(&facts.work, |work| &work.elsewhere) {
            let Some((work, _)) = landed else { continue };
            let reason = format!(
                "{} refers to it and has landed; {tracker} is not read, so if it is open, close it as \
                 {TRACKER_DOC} says, with “{}”",
                work.name,
                landed_in(facts, work)
            );
            items.push(Item {
                evidence: Evidence::Inferred,
                ..Item::new(Kind::Issue, key, State::Unverified, reason)
            });
        }
    }
    items
}

fn item(ticket: &Ticket, state: State, what: String) -> Item {
    let name = ticket.key.to_string();
    let mut item = Item::new(
        Kind::Issue,
        name.trim_start_matches('#'),
        state,
        format!("{what}: {}", quoted(&ticket.title)),
    );
    item.prove(
        format!("it is {}: {}", if ticket.open { "open" } else { "closed" }, ticket.url),
        None,
    );
    item
}

fn stale(facts: &Facts, ticket: &Ticket, referrers: &Referrers) -> Option<Item> {
    let (work, closes) = referrers.landed?;
    let (on, name) = (|| ticket.key.clone(), &work.name);
    let waiting: Vec<_> =
        ticket.labels.iter().filter(|label| facts.conventions.is_waiting(label)).collect();
    let unlabel = waiting.iter().map(|label| Write::Unlabel { on: on(), label: label.to_string() });
    let labels = coda::text::some_of(&waiting, 4);

    let (what, summary, writes): (_, _, Vec<_>) = if ticket.open {
        let what = match (closes, ticket.reopened) {
            (_, true) => format!("{name} has landed for it, but someone has reopened it"),
            (true, _) => format!("still open, though {name} has landed and says that it closes it"),
            (false, _) => format!("still open, and {name} has landed, but only mentions it"),
        };
        let writes = match ticket.key {
            Key::File(_) => vec![Write::Close { on: on(), status: ticket.labels.first().cloned() }],
            // Closing comes last, so that a write that breaks off leaves the item to be tried again.
            _ => [Write::Comment { on: on(), text: landed_in(facts, work) }]
                .into_iter()
                .chain(unlabel)
                .chain([Write::Close { on: on(), status: None }])
                .collect(),
        };
        (what, "close the issue".to_owned(), writes)
    } else if !waiting.is_empty() {
        (
            format!("closed, but still labelled {labels}"),
            format!("take off {labels}"),
            unlabel.collect(),
        )
    } else {
        return None;
    };

    let base = work.pull.and_then(|number| facts.found.pulls.get(&number)).map(|pull| &pull.base);
    let what = match base
        .filter(|base| facts.found.default_branch.as_ref().is_some_and(|it| it != *base))
    {
        Some(base) if ticket.open && closes => {
            format!("{what}, which a merge into {base} does not")
        }
        _ => what,
    };
    let mut item = item(ticket, State::Debris, what);
    item.action = facts.proposal(summary, writes);
    item.evidence = if ticket.open && (!closes || ticket.reopened) {
        Evidence::Inferred
    } else {
        Evidence::Observed
    };
    item.touched = work.mine_since;
    let commit = work.landed_as?;
    item.prove(
        format!("{name} refers to it, and landed as {}", short(&commit)),
        Some(format!("git show -s {commit}")),
    );
    match referrers.live.filter(|_| ticket.open && !closes) {
        Some(live) => {
            item.hold(format_args!("{} refers to it too, and has not landed", live.name));
            item.waiting_on = Some(live.name.clone());
        }
        None if facts.conventions.closes_on_merge => {
            item.hold("left alone, as wrapup.ticketsCloseOnMerge is set")
        }
        None => item.landed_as = Some(commit.to_string()),
    }
    Some(item)
}

fn landed_in(facts: &Facts, work: &Work) -> String {
    let commit = work.landed_as.map(|commit| commit.to_string()).unwrap_or_default();
    let pull = work.pull.map(|number| format!(" with {}", facts.reference(&Key::Pull(number))));
    format!("{LANDED_IN}{commit}{}.", pull.unwrap_or_default())
}
