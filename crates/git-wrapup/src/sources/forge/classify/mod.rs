//! Turns what the forge said into items, for every forge alike.

mod comments;
mod holds;
mod proposals;
mod pulls;
mod releases;
mod tickets;

use coda::Error;

use crate::{
    model::{Findings, Unchecked},
    sources::{
        forge::facts::ForgeFacts,
        source::{Basis, Facts},
    },
};

impl Facts for ForgeFacts {
    fn classify(&self, Basis { local, .. }: &Basis) -> Findings {
        let mut findings = Findings { unchecked: self.unchecked.clone(), ..Findings::default() };
        for branch in &self.branches {
            findings.remarks.extend(pulls::remark(self, branch).map(|it| (branch.id.clone(), it)));
            findings
                .holds
                .extend(holds::on(self, branch).into_iter().map(|it| (branch.id.clone(), it)));
        }
        findings.items.extend(pulls::items(self, local));
        findings.items.extend(pulls::trunk_checks(self, local));
        findings.items.extend(releases::items(self, local.now));
        findings.items.extend(tickets::items(self));
        findings.items.extend(comments::items(self, local.now));
        findings.items.extend(holds::links(self));

        findings.unchecked.extend(failures(self));
        let unsearched = self.branches.iter().filter(|it| holds::awaits_search(self, it)).count();
        if unsearched > 0 && self.answers.none_failed(|question| holds::is_for_links(question)) {
            let what = format!("links to {}", coda::text::count(unsearched, "remote branch"));
            let error = Error::new("a survey keeps within the forge's limit on searches")
                .hint("delete the other landed ones, and the next survey gets to these");
            findings.unchecked.push(Unchecked::failed(what, &error));
        }
        findings
    }
}

/// One line for each cause, however many questions it cost.
fn failures(facts: &ForgeFacts) -> Vec<Unchecked> {
    let mut causes: Vec<(&Error, Vec<&str>)> = Vec::new();
    let mut named = Vec::new();
    for (question, error) in &facts.answers.failed {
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
