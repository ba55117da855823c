//! The user's own comments that events have overtaken.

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
        let (when, what) = match self.pull(key) {
            Some(pull) => match (pull.stage, pull.merged_as) {
                (Stage::Open, _) => return None,
                (Stage::Closed, _) => (pull.ended?, "closed unmerged".into()),
                (Stage::Merged, Some(commit)) => (pull.ended?, format!("merged as {commit}")),
                (Stage::Merged, None) => (pull.ended?, "merged".into()),
            },
            None => (
                self.answers.tickets.get(key).filter(|ticket| !ticket.open)?.closed?,
                "closed".into(),
            ),
        };
        let date = jiff::Timestamp::from_second(when).ok().filter(|_| when >= time)?.strftime("%F");
        Some(format!("{} was {what} on {date}.", self.reference(key)))
    }

    /// Whether the user has since come back to it in the same thread.
    fn is_taken_up(&self, text: &Text, key: &Key) -> bool {
        let after = self.answers.texts.range(&text.place..).map(|(_, later)| later).skip(1);
        let mut later = after.take_while(|later| later.place.on == text.place.on);
        let refers = |later: &Text| {
            self.site
                .iter()
                .flat_map(|site| references::to_forge(&later.body, site))
                .any(|it| it.to == *key)
        };
        later.any(|later| later.mine && !later.body.starts_with(LANDED_IN) && refers(later))
    }
}

fn overtaken(facts: &ForgeFacts, text: &Text, mut awaited: Vec<(Key, String)>) -> Option<Item> {
    let comment = text.place.comment?;
    let id = Kind::Comment.id(comment);
    awaited.retain(|(key, _)| {
        !facts.is_taken_up(text, key) && !facts.dismissed.has(&id, facts.reference(key))
    });
    let mut overtaken: Vec<_> = awaited
        .into_iter()
        .filter_map(|(key, words)| Some((facts.outcome(&key, text.written)?, key, words)))
        .collect();
    overtaken.sort();
    overtaken.dedup_by(|one, other| one.0 == other.0);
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
    let mut items: Vec<Item> =
        facts.awaiting(now).filter_map(|(text, awaited)| overtaken(facts, text, awaited)).collect();
    for text in facts.claimed.iter().filter_map(|place| facts.answers.texts.get(place)) {
        let reason =
            format!("posted on {}: {}", facts.reference(&text.place.on), quoted(&text.body));
        let posted =
            text.place.comment.map(|id| Item::new(Kind::Comment, id, State::Landed, reason));
        items.extend(posted.filter(|posted| items.iter().all(|other| other.id != posted.id)));
    }
    items
}
