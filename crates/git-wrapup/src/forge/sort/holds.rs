//! What keeps a branch that could otherwise go, and the proposal that frees it from its links.

use std::collections::BTreeMap;

use coda::text::{count, some_of};

use crate::{
    forge::{
        Facts,
        api::Question,
        look::{Branch, Linked},
        write::Write,
    },
    item::{Item, Kind, State},
};

#[derive(PartialEq, Eq)]
pub enum Outcome {
    Decided,
    /// Only the search for links to it is missing.
    Unsearched,
}

pub fn apply(facts: &Facts, branch: &Branch, item: &mut Item) -> Outcome {
    if item.action.is_none() {
        return Outcome::Decided;
    }
    let guard = branch.hosted.as_ref().and_then(|hosted| facts.found.guards.get(hosted));
    let links: Vec<_> =
        facts.links.iter().filter(|link| Some(&link.to) == branch.hosted.as_ref()).collect();
    if let (Some(guard), Some(site)) = (guard, &facts.site) {
        if guard.protected {
            item.hold(format_args!("it is protected on {}", site.host()));
            return Outcome::Decided;
        } else if !guard.base_of.is_empty() {
            let pulls: Vec<_> = guard.base_of.iter().map(|number| site.pull(*number)).collect();
            item.hold(format_args!("it is the base of {}, still open", some_of(&pulls, 3)));
        }
    }
    if !links.is_empty() {
        item.hold(format_args!("held by {}", whence(facts, &links)));
    }

    let is_searched =
        branch.hosted.as_ref().is_some_and(|hosted| facts.found.knows_links_to(&hosted.name));
    // An open pull request from it would hold it too.
    let is_known = guard.is_some()
        && facts.found.none_failed(|question| match question {
            Question::PullsNamed(name) => branch.names.contains(name),
            other => *other == Question::PullsWith(branch.tip.id),
        });
    if branch.is_on_forge && item.action.is_some() && !(is_known && is_searched) {
        item.hold("what holds it on the forge was not checked");
        item.state = State::Unverified;
        if is_known {
            return Outcome::Unsearched;
        }
    }
    Outcome::Decided
}

/// "3 links in #4, #7".
fn whence(facts: &Facts, links: &[&Linked]) -> String {
    let mut places: Vec<_> = links.iter().map(|link| facts.reference(&link.from.on)).collect();
    places.dedup();
    format!("{} in {}", count(links.len(), "link"), some_of(&places, 3))
}

pub fn links(facts: &Facts) -> Vec<Item> {
    let mut by_branch = BTreeMap::<_, Vec<_>>::new();
    for link in facts
        .links
        .iter()
        .filter(|it| !facts.found.guards.get(&it.to).is_some_and(|it| it.protected))
    {
        by_branch.entry(&link.to.name).or_default().push(link);
    }
    by_branch.into_iter().map(|(name, links)| item(facts, name, &links)).collect()
}

fn item(facts: &Facts, name: &str, links: &[&Linked]) -> Item {
    let mut item = Item::new(
        Kind::Links,
        name,
        State::Debris,
        format!("{} would die with the branch", whence(facts, links)),
    );
    let mut rewrites = BTreeMap::<_, Vec<_>>::new();
    for link in links {
        item.prove(format!("{} links to {}", link.from, link.url), None);
        if let Some(permalink) = &link.permalink {
            rewrites
                .entry(link.from.clone())
                .or_default()
                .push((link.url.clone(), permalink.clone()));
        }
    }
    let stuck = links.iter().filter(|link| link.permalink.is_none()).count();
    if stuck > 0 {
        item.reason +=
            &format!("; no lasting commit shows what {stuck} of them does, so edit that by hand");
    }
    if rewrites.is_empty() {
        return Item { state: State::InFlight, waiting_on: Some("you".into()), ..item };
    }
    let writes =
        rewrites.into_iter().map(|(place, links)| Write::Relink { place, links }).collect();
    Item { action: Some(facts.proposal("rewrite the links to permalinks", writes)), ..item }
}
