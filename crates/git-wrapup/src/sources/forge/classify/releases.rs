//! Pushed tags, and whether each has its release.

use coda::time::DAY;

use crate::{
    forge::model::LATELY,
    model::{Item, Kind, State},
    sources::forge::facts::{ForgeFacts, Tag},
};

pub fn items(facts: &ForgeFacts, now: i64) -> Vec<Item> {
    let (releases, tags) = (&facts.answers.releases, &facts.answers.tags);
    let item = |tag: &Tag| {
        // A tag such as `v1` or `latest` only follows the releases around.
        let is_alias = releases.iter().any(|release| tags.get(&release.tag) == Some(&tag.commit));
        let is_draft = releases.iter().filter(|it| it.tag == tag.name).map(|it| it.draft).min();
        let (state, why) = match is_draft {
            Some(true) => (State::InFlight, "the tag is pushed, but its release is still a draft"),
            Some(false) if tag.made >= now - DAY => (State::Landed, "published"),
            None if tag.made >= now - LATELY && !is_alias => {
                (State::InFlight, "the tag is pushed, but has no release")
            }
            _ => return None,
        };
        let waiting_on = (state == State::InFlight).then(|| "you".into());
        let item = Item::new(Kind::Release, &tag.name, state, why);
        Some(Item { waiting_on, touched: Some(tag.made), ..item })
    };
    facts.tags.iter().filter_map(item).collect()
}
