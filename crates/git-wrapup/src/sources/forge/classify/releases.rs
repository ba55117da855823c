//! Pushed tags, and whether each has its release.

use coda::time::DAY;

use crate::{
    forge::model::LATELY,
    model::{Item, Kind, State},
    sources::forge::facts::{ForgeFacts, Tag},
};

pub fn items(facts: &ForgeFacts, now: i64) -> Vec<Item> {
    let answers = &facts.answers;
    let item = |tag: &Tag| {
        let waiting = |why| Item {
            waiting_on: Some("you".into()),
            ..Item::new(Kind::Release, &tag.name, State::InFlight, why)
        };
        // A tag such as `v1` or `latest` only follows the releases around.
        let is_alias = answers
            .releases
            .iter()
            .any(|release| answers.tags.get(&release.tag) == Some(&tag.commit));
        let item =
            match answers.releases.iter().filter(|it| it.tag == tag.name).min_by_key(|it| it.draft)
            {
                Some(release) if release.draft => {
                    waiting("the tag is pushed, but its release is still a draft")
                }
                Some(_) if tag.made >= now - DAY => {
                    Item::new(Kind::Release, &tag.name, State::Landed, "published")
                }
                None if tag.made >= now - LATELY && !is_alias => {
                    waiting("the tag is pushed, but has no release")
                }
                _ => return None,
            };
        Some(Item { touched: Some(tag.made), ..item })
    };
    facts.tags.iter().filter_map(item).collect()
}
