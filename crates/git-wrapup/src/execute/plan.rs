//! What `apply` or `discard` is about to do, before anybody has confirmed it.

use std::collections::HashSet;

use coda::{Result, git::Repo, text};
use itertools::Itertools;

use super::{
    executor::{Chosen, Intent},
    target::SurveyTarget,
};
use crate::{
    forge::drafts,
    journal::{Outcome, Step},
    model::{Action, Hold, Id, Item, State, Unchecked, action::SessionAction},
    resolve,
    stale::{Selected, Selection},
};

#[derive(Default)]
pub struct Plan {
    pub chosen: Vec<Chosen>,
    /// Named items that have no proposal.
    pub declined: Vec<Step>,
    /// What the person should know before an item goes.
    pub cautions: Vec<(Id, String)>,
    /// The finished items that a sweep does not take.
    pub left: Vec<Chosen>,
    /// What fits an age or a glob and stays all the same, and why.
    pub held: Vec<(Id, String)>,
    /// The fetches whose failure keeps a sweep from taking anything in their repositories.
    pub failed_fetches: Vec<Unchecked>,
}

impl Plan {
    /// An id that names nothing is an error.
    pub fn new(target: &SurveyTarget, ids: &[String], intent: Intent) -> Result<Self> {
        let (mut plan, mut seen) = (Self::default(), HashSet::new());
        for id in ids {
            let item = target.survey().find(id)?;
            match Chosen::of(item, intent) {
                _ if !seen.insert(&item.id) => {}
                Some(one) => {
                    let said = cautions(&one, || target.repo_of(&one.id));
                    plan.cautions.extend(said.into_iter().map(|it| (one.id.clone(), it)));
                    plan.chosen.push(one);
                }
                None => plan.declined.push(refusal(item, intent)),
            }
        }
        Ok(plan)
    }

    /// Adds what `--debris` takes.
    pub fn sweep(&mut self, target: &SurveyTarget, everywhere: bool) {
        let Some(survey) = target.reach(everywhere) else { return };
        self.failed_fetches.clone_from(&survey.failed_fetches);
        let mut taken: HashSet<Id> = self.chosen.iter().map(|one| one.id.clone()).collect();
        let swept =
            resolve::swept(&survey.items).into_iter().filter(|it| taken.insert(it.id.clone()));
        self.chosen.extend(swept.filter_map(|item| Chosen::of(item, Intent::Apply)));
        let finished = target.survey().items.iter().filter(|item| {
            matches!(item.state, State::Debris | State::Landed) && !taken.contains(&item.id)
        });
        self.left = finished.filter_map(|item| Chosen::of(item, Intent::Apply)).collect();
    }

    /// Adds the unlanded work that fits `selection`, and that nothing holds.
    pub fn drop_stale(&mut self, target: &SurveyTarget, everywhere: bool, selection: &Selection) {
        let Some(survey) = target.reach(everywhere) else { return };
        let Selected { mut free, held } = selection.select(survey);
        let named: HashSet<Id> = self.chosen.iter().map(|one| one.id.clone()).collect();
        free.retain(|item| !named.contains(&item.id));
        self.chosen.extend(free.into_iter().filter_map(|item| Chosen::of(item, Intent::Discard)));
        let held = held.into_iter().filter(|(item, _)| !named.contains(&item.id));
        self.held = held.map(|(item, why)| (item.id.clone(), why)).collect();
    }

    /// The same for two plans that do the same. A caller that asks the person itself passes it back.
    pub fn digest(&self) -> String {
        let steps = self.chosen.iter().map(|one| (&one.id, &one.proposal.action)).collect_vec();
        text::digest(&serde_json::to_string(&steps).expect("the journal stores actions so"))
    }

    /// Whether it holds all that was asked for.
    pub fn is_whole(&self) -> bool {
        self.declined.is_empty() && self.failed_fetches.is_empty()
    }
}

fn refusal(item: &Item, intent: Intent) -> Step {
    let mut holds = item.holds.iter().filter(|hold| resolve::stops_discard(hold)).peekable();
    let why = match (intent, item.holds.first()) {
        (Intent::Apply, Some(hold)) if item.state != State::InFlight => {
            format!("nothing is proposed: {}. To release it, {}", item.reason, hold.release)
        }
        (Intent::Apply, _) => format!("nothing is proposed: {}", item.reason),
        _ if holds.peek().is_none() => format!("it cannot be discarded: {}", item.reason),
        _ => format!(
            "it cannot be discarded: {}",
            holds.take(3).map(Hold::explained).join(". Also, ")
        ),
    };
    Step::new(item.id.clone(), "", false, Outcome::Skipped(why))
}

/// What to know before confirming, such as the likely duplicates of an issue. It may ask the forge.
pub fn cautions<'a>(one: &Chosen, repo: impl FnOnce() -> Option<&'a Repo>) -> Vec<String> {
    let Action::Session(SessionAction::Publish { title, write, .. }) = &one.proposal.action else {
        return Vec::new();
    };
    let text = write.clone().proposal().preview.unwrap_or_default();
    let secret = coda::secret::question(&text)
        .map(|_| "it holds something that looks like a token or key".to_owned());
    let alike = title.as_ref().zip(repo()).map(|(title, repo)| duplicates(repo, title));
    secret.into_iter().chain(alike.unwrap_or_default()).collect()
}

fn duplicates(repo: &Repo, title: &str) -> Vec<String> {
    match drafts::duplicates(repo, title) {
        Ok(tickets) if tickets.is_empty() => vec!["no likely duplicate was found".into()],
        Ok(tickets) => Vec::from_iter(tickets.iter().map(|ticket| {
            let state = if ticket.open { "open" } else { "closed" };
            format!("likely duplicate: {} {} ({state})", ticket.key, ticket.title)
        })),
        Err(error) => vec![format!("not checked for duplicates: {error}")],
    }
}
