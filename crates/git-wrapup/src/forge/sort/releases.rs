//! Pushed tags, and whether each has its release.

use coda::time::DAY;

use crate::{
    forge::{Facts, look::Tag, model::LATELY},
    item::{Item, Kind, State},
};

pub fn items(facts: &Facts, now: i64) -> Vec<Item> {
    let found = &facts.found;
    let item = |tag: &Tag| {
        let waiting = |why| Item {
            waiting_on: Some("you".into()),
            ..Item::new(Kind::Release, &tag.name, State::InFlight, why)
        };
        // A tag such as `v1` or `latest` only follows the releases around.
        let is_alias =
            found.releases.iter().any(|release| found.tags.get(&release.tag) == Some(&tag.commit));
        let item =
            match found.releases.iter().filter(|it| it.tag == tag.name).min_by_key(|it| it.draft) {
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
