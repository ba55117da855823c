//! The user's own comments that events have overtaken.

use itertools::Itertools;

use super::{
    proposals::{offer_dismissal, quoted},
    tickets::LANDED_IN,
};
use crate::{
    forge::{
        model::{Stage, Text},
        prose::references,
    },
    model::{
        Evidence, Item, Kind, State,
        tracker::{Key, Write},
    },
    sources::forge::facts::ForgeFacts,
};

impl ForgeFacts {
    /// What has become of it, if that happened at or after `time`.
    fn outcome(&self, key: &Key, time: i64) -> Option<String> {
        let (when, what) = match (self.pull(key), self.answers.tickets.get(key)) {
            (Some(pull), _) => match (pull.stage, pull.merged_as) {
                (Stage::Open, _) => return None,
                (Stage::Closed, _) => (pull.ended?, "closed unmerged".into()),
                (Stage::Merged, Some(commit)) => (pull.ended?, format!("merged as {commit}")),
                (Stage::Merged, None) => (pull.ended?, "merged".into()),
            },
            (None, ticket) => (ticket.filter(|it| !it.open)?.closed?, "closed".into()),
        };
        let date = jiff::Timestamp::from_second(when).ok().filter(|_| when >= time)?.strftime("%F");
        Some(format!("{} was {what} on {date}.", self.reference(key)))
    }

    /// Whether the user has since come back to it in the same thread.
    fn is_taken_up(&self, text: &Text, key: &Key) -> bool {
        let Some(site) = &self.site else { return false };
        let after = self.answers.texts.range(&text.place..).map(|(_, later)| later).skip(1);
        let mut later = after.take_while(|later| later.place.on == text.place.on);
        let refers = |body| references::to_forge(body, site).iter().any(|it| it.to == *key);
        later.any(|later| later.mine && !later.body.starts_with(LANDED_IN) && refers(&later.body))
    }
}

fn overtaken(facts: &ForgeFacts, text: &Text, mut awaited: Vec<(Key, String)>) -> Option<Item> {
    let comment = text.place.comment?;
    let id = Kind::Comment.id(comment);
    awaited.retain(|(key, _)| {
        !facts.is_taken_up(text, key) && !facts.dismissed.has(&id, facts.reference(key))
    });
    let outcome = |(key, words)| Some((facts.outcome(&key, text.written)?, key, words));
    let overtaken = awaited.into_iter().filter_map(outcome).sorted();
    let overtaken: Vec<_> = overtaken.dedup_by(|one, other| one.0 == other.0).collect();
    let (_, key, words) = overtaken.first()?;
    let is_merged = facts.pull(key).is_some_and(|pull| pull.stage == Stage::Merged);
    let ended = if is_merged { "merged" } else { "closed" };
    let (on, about) = (facts.reference(&text.place.on), facts.reference(key));
    let reason = format!("you wrote {} on {on}, and {about} has since been {ended}", quoted(words));
    let news: Vec<&str> = overtaken.iter().map(|(news, ..)| &**news).collect();
    let update = format!("**Update:** {}", news.join(" "));
    let write = Write::Append { place: text.place.clone(), text: update };

    let mut item = Item {
        evidence: Evidence::Inferred,
        action: Some(facts.proposal("add a correction to the comment", vec![write])),
        touched: Some(text.written),
        ..Item::new(Kind::Comment, comment, State::Debris, reason)
    };
    item.prove(format!("{} says: {words}", text.place), None);
    news.iter().for_each(|news| item.prove(*news, None));
    offer_dismissal(&mut item, overtaken.iter().map(|(_, key, _)| facts.reference(key)));
    Some(item)
}

pub fn items(facts: &ForgeFacts, now: i64) -> Vec<Item> {
    let overtaken = facts.awaiting(now).filter_map(|(text, it)| overtaken(facts, text, it));
    let posted = facts.claimed.iter().filter_map(|place| {
        let body = quoted(&facts.answers.texts.get(place)?.body);
        let reason = format!("posted on {}: {body}", facts.reference(&place.on));
        Some(Item::new(Kind::Comment, place.comment?, State::Landed, reason))
    });
    overtaken.chain(posted).unique_by(|item| item.id.clone()).collect()
}
