//! What keeps a branch that could otherwise go, and the proposal that frees it from its links.

use std::collections::BTreeMap;

use coda::text::{count, shell_word, some_of};

use crate::{
    forge::{api::Question, model::Stage},
    model::{Effect, Hold, Holder, Item, Kind, State, tracker::Write},
    sources::forge::{
        branch::ForgeBranch,
        facts::{ForgeFacts, Linked},
    },
};

/// All that the forge and the tracker still need the branch for, or might.
pub fn on(facts: &ForgeFacts, branch: &ForgeBranch) -> Vec<Hold> {
    let mut holds = needs(facts, branch);
    let (why, release) = (
        "its pull requests and protection were not checked",
        "run the survey again when the forge can be reached",
    );
    let unchecked = Hold::new(Holder::Unchecked("forge"), why, release);
    let is_about_it = |question: &Question| match question {
        Question::Guard(hosted) => branch.hosted.as_ref() == Some(hosted),
        Question::PullsNamed(name) => branch.names.contains(name),
        Question::Search(search) => branch.hosted.iter().any(|it| search.branches.contains(it)),
        other => is_for_links(other),
    };
    let has_copy = branch.hosted.is_some() && branch.pushed.is_some();
    if branch.landed().is_none() {
        // Nothing is asked about a branch that stays anyway.
    } else if branch.is_on_forge && !(knows_links(facts, branch) && knows_pulls(facts, branch)) {
        holds.push(unchecked.with(Effect::Unverified));
    } else if has_copy && (facts.is_down || !facts.answers.none_failed(is_about_it)) {
        holds.push(unchecked.with(Effect::NotSwept));
    }
    holds
}

fn needs(facts: &ForgeFacts, branch: &ForgeBranch) -> Vec<Hold> {
    let (mut holds, Some(site)) = (Vec::new(), &facts.site) else { return Vec::new() };
    let by_pull =
        |number, why: String, release| Hold::new(Holder::Item(Kind::Pr.id(number)), why, release);
    // Deleting its branch would close a pull request.
    if let Some((number, _)) =
        branch.pull.filter(|(it, _)| facts.answers.pulls[it].stage == Stage::Open)
    {
        holds.push(by_pull(
            number,
            format!("{} is still open", site.pull_name(number)),
            "merge or close that",
        ));
    }
    let Some(hosted) = &branch.hosted else { return holds };
    let guard = facts.answers.guards.get(hosted).cloned().unwrap_or_default();
    if guard.protected {
        holds.push(Hold::new(
            Holder::Forge,
            format!("it is protected on {}", site.host()),
            "lift its protection there",
        ));
    }
    holds.extend(guard.base_of.iter().map(|&number| {
        by_pull(
            number,
            format!("it is the base of {}, still open", site.pull(number)),
            "give that another base, or close it",
        )
    }));
    let links: Vec<_> = facts.links.iter().filter(|link| link.to == *hosted).collect();
    if !links.is_empty() {
        let id = Kind::Links.id(&hosted.name);
        let release =
            format!("make them permalinks: `git wrapup apply {}`", shell_word(&id.to_string()));
        holds.push(Hold::new(
            Holder::Item(id),
            format!("held by {}", whence(facts, &links)),
            release,
        ));
    }
    holds
}

/// Whether only a search for links is missing before it can be deleted on the forge.
pub fn awaits_search(facts: &ForgeFacts, branch: &ForgeBranch) -> bool {
    let may_go = branch.is_on_forge && branch.landed().is_some() && !branch.is_long_lived;
    may_go
        && knows_pulls(facts, branch)
        && !knows_links(facts, branch)
        && needs(facts, branch).is_empty()
}

pub fn is_for_links(question: &Question) -> bool {
    use Question::{Comments, IsAlias, LatestText, Search};
    matches!(question, Search(_) | LatestText | Comments(_) | IsAlias(_))
}

fn knows_links(facts: &ForgeFacts, branch: &ForgeBranch) -> bool {
    branch.hosted.as_ref().is_some_and(|it| facts.searched.contains(it))
}

/// Whether its protection is known, and the open pull requests both into it and from it.
fn knows_pulls(facts: &ForgeFacts, branch: &ForgeBranch) -> bool {
    branch.hosted.as_ref().is_some_and(|hosted| facts.answers.guards.contains_key(hosted))
        && !facts.is_lone_fork
        && facts.answers.none_failed(|question| match question {
            Question::PullsNamed(name) => branch.names.contains(name),
            other => *other == Question::PullsWith(branch.tip.id),
        })
}

/// "3 links in #4, #7".
fn whence(facts: &ForgeFacts, links: &[&Linked]) -> String {
    let mut places: Vec<_> = links.iter().map(|link| facts.reference(&link.from.on)).collect();
    places.dedup();
    format!("{} in {}", count(links.len(), "link"), some_of(&places, 3))
}

pub fn links(facts: &ForgeFacts) -> Vec<Item> {
    let mut by_branch = BTreeMap::<_, Vec<_>>::new();
    for link in facts
        .links
        .iter()
        .filter(|it| !facts.answers.guards.get(&it.to).is_some_and(|it| it.protected))
    {
        by_branch.entry(&link.to.name).or_default().push(link);
    }
    by_branch.into_iter().map(|(name, links)| item(facts, name, &links)).collect()
}

fn item(facts: &ForgeFacts, name: &str, links: &[&Linked]) -> Item {
    let mut item = Item::new(
        Kind::Links,
        name,
        State::Debris,
        format!("{} would break when the branch is deleted", whence(facts, links)),
    );
    item.about = facts.branch_ids(|branch| branch.names.iter().any(|it| it == name));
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
            &format!("; no permalink was found for {stuck} of them, so edit that by hand");
    }
    if rewrites.is_empty() {
        return Item { state: State::InFlight, waiting_on: Some("you".into()), ..item };
    }
    let writes =
        rewrites.into_iter().map(|(place, links)| Write::Relink { place, links }).collect();
    Item { action: Some(facts.proposal("rewrite the links to permalinks", writes)), ..item }
}
