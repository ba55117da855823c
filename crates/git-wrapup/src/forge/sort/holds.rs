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

/// Withdraws the proposal for a branch that the forge or the tracker still needs.
pub fn keep(facts: &Facts, branch: &Branch, item: &mut Item) {
    let (Some(hosted), Some(site), Some(_)) = (&branch.hosted, &facts.site, &item.action) else {
        return;
    };
    if let Some(guard) = facts.found.guards.get(hosted) {
        if guard.protected {
            return item.hold(format_args!("it is protected on {}", site.host()));
        } else if !guard.base_of.is_empty() {
            let pulls: Vec<_> = guard.base_of.iter().map(|number| site.pull(*number)).collect();
            item.hold(format_args!("it is the base of {}, still open", some_of(&pulls, 3)));
        }
    }
    let links: Vec<_> = facts.links.iter().filter(|link| link.to == *hosted).collect();
    if !links.is_empty() {
        item.hold(format_args!("held by {}", whence(facts, &links)));
    }
}

/// Withdraws the proposal for a branch on the forge unless all that could hold it was checked, and
/// says whether it did.
pub fn doubt(facts: &Facts, branch: &Branch, item: &mut Item) -> bool {
    let knows_links = branch.hosted.as_ref().is_some_and(|it| facts.found.knows_links_to(&it.name));
    let is_in_doubt =
        branch.is_on_forge && item.action.is_some() && !(knows_links && knows_pulls(facts, branch));
    if is_in_doubt {
        item.hold("what holds it on the forge was not checked");
        item.state = State::Unverified;
    }
    is_in_doubt
}

/// Whether its protection is known, and the open pull requests both into it and from it.
pub fn knows_pulls(facts: &Facts, branch: &Branch) -> bool {
    branch.hosted.as_ref().is_some_and(|hosted| facts.found.guards.contains_key(hosted))
        && facts.found.none_failed(|question| match question {
            Question::PullsNamed(name) => branch.names.contains(name),
            other => *other == Question::PullsWith(branch.tip.id),
        })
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
