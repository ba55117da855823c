//! Turns what the forge said into items, for every forge alike. Pure: no file, process or clock.

mod comments;
mod holds;
mod pulls;
mod releases;
mod tickets;

use std::collections::HashMap;

use coda::Error;

use super::{Action, Facts, model::Key, write::Write};
use crate::{
    item::{Item, Proposal},
    local::Local,
    survey::{Survey, Unchecked},
};

/// Adds this source's items and what it could not check, and holds what it needs kept.
pub fn sort(facts: &Facts, local: &Local, survey: &mut Survey) {
    let mut items: HashMap<String, &mut Item> =
        survey.items.iter_mut().map(|it| (it.id.clone(), it)).collect();
    let mut unsearched = 0;
    for branch in &facts.branches {
        if let Some(item) = items.get_mut(&branch.id) {
            pulls::tell(facts, branch, item);
            holds::keep(facts, branch, item);
            if holds::doubt(facts, branch, item) && holds::knows_pulls(facts, branch) {
                unsearched += 1;
            }
        }
    }
    survey.items.extend(pulls::items(facts, local));
    survey.items.extend(pulls::trunk_checks(facts, local));
    survey.items.extend(releases::items(facts, local.now));
    survey.items.extend(tickets::items(facts));
    survey.items.extend(comments::items(facts, local.now));
    survey.items.extend(holds::links(facts));

    survey.unchecked.extend(facts.unchecked.iter().cloned());
    survey.unchecked.extend(failures(facts));
    if unsearched > 0 && facts.found.none_failed(|question| question.topic() == "links") {
        let what = format!("links to {}", coda::text::count(unsearched, "remote branch"));
        let error = Error::new("a survey keeps within the forge's limit on searches")
            .hint("delete the other landed ones, and the next survey gets to these");
        survey.unchecked.push(Unchecked::failed(what, &error));
    }
}

/// One line for each cause, however many questions it cost.
fn failures(facts: &Facts) -> Vec<Unchecked> {
    let mut causes: Vec<(&Error, Vec<&str>)> = Vec::new();
    let mut named = Vec::new();
    for (question, error) in &facts.found.failed {
        let topic = question.topic();
        if !named.contains(&topic) {
            named.push(topic);
            match causes.iter_mut().find(|(cause, _)| cause.message == error.message) {
                Some((_, topics)) => topics.push(topic),
                None => causes.push((error, vec![topic])),
            }
        }
    }
    causes.into_iter().map(|(error, topics)| Unchecked::failed(topics.join(", "), error)).collect()
}

impl Facts {
    /// As a comment on the forge would write it.
    fn reference(&self, key: &Key) -> String {
        match (key, &self.site) {
            (Key::Pull(number), Some(site)) => site.pull(*number),
            _ => key.to_string(),
        }
    }

    fn proposal(&self, summary: impl Into<String>, writes: Vec<Write>) -> Proposal {
        let folder = self.conventions.folder().filter(|_| writes.iter().any(Write::is_local));
        let (summary, site) = (summary.into(), self.site.clone());
        Action { summary, site, folder, writes, filed: None }.proposal()
    }
}

/// Someone's words inside a reason, on one line and not too long for it.
fn quoted(text: &str) -> String {
    const MOST: usize = 60;
    let text = coda::text::line(text.trim());
    let more = if text.chars().count() > MOST { "…" } else { "" };
    format!("“{}{more}”", text.chars().take(MOST).collect::<String>())
}
