//! Turns what the forge said into items, for every forge alike.

mod comments;
mod holds;
mod proposals;
mod pulls;
mod releases;
mod tickets;

use coda::{Error, ErrorKind};
use itertools::Itertools;

use crate::{
    forge::api::out_of_searches,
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
            let holds = holds::on(self, branch).into_iter();
            findings.holds.extend(holds.map(|it| (branch.id.clone(), it)));
        }
        findings.items.extend(pulls::items(self, local));
        findings.items.extend(pulls::checks_after_merge(self, local));
        findings.items.extend(releases::items(self, local.now));
        findings.items.extend(tickets::items(self, local));
        findings.items.extend(comments::items(self, local.now));
        findings.items.extend(holds::links(self));

        findings.unchecked.extend(failures(self));
        let unsearched = self.branches.iter().filter(|it| holds::awaits_search(self, it)).count();
        if unsearched > 0 && self.answers.none_failed(holds::is_for_links) {
            let what = format!("links to {}", coda::text::count(unsearched, "remote branch"));
            findings.unchecked.push(Unchecked::failed(what, &out_of_searches()));
        }
        findings
    }
}

/// One line for each cause, however many questions it cost.
fn failures(facts: &ForgeFacts) -> Vec<Unchecked> {
    let failed = facts.answers.failed.iter().map(|(question, error)| (question.topic(), error));
    // A rate limit is the likely cause of the other failures.
    let failed = failed.sorted_by_key(|(_, error)| error.kind != ErrorKind::RateLimited);
    let failed: Vec<_> = failed.unique_by(|(topic, _)| *topic).collect();
    let line = |cause: &Error| {
        let with_cause = failed.iter().filter(|(_, error)| error.message == cause.message);
        Unchecked::failed(with_cause.map(|(topic, _)| topic).join(", "), cause)
    };
    failed.iter().map(|(_, error)| *error).unique_by(|error| &error.message).map(line).collect()
}
