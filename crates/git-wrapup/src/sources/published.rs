//! Pull requests, issues, comments and releases that a session created, known by their addresses.

use std::cmp::Reverse;

use itertools::Itertools;

use super::source::{Basis, Facts, Input};
use crate::{
    forge::address::Address,
    model::{Evidence, Findings, Id, Item, State, tracker::Site},
    session::participant::Relation,
};

struct Published {
    id: Id,
    url: String,
    /// Its place among the participants.
    participant: usize,
    at: i64,
    is_observed: bool,
    /// It is listed even if the forge says nothing of it.
    is_news: bool,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let site = std::cell::LazyCell::new(|| Site::find(&repo.config).ok().flatten());
    let mut all = Vec::new();
    for (participant, it) in basis.participants.iter().enumerate() {
        let is_news = it.relation == Relation::This || it.is_here && it.session.is_unchecked_news();
        for (url, made) in it.session.urls() {
            let here = site.as_ref().and_then(|site| Address::within(site, url));
            let is_claimed_here = made.repo.as_ref().is_none_or(|it| *it == repo.common_dir);
            let elsewhere =
                || Some(Address::parse(url).filter(|_| is_claimed_here)?.item_id().kind.id(url));
            let id = here.map(|address| address.item_id()).or_else(elsewhere);
            let (url, at, is_observed) = (url.to_owned(), made.at.as_second(), !made.is_inferred);
            all.extend(id.map(|id| Published { id, url, participant, at, is_observed, is_news }));
        }
    }
    // A fork of a session repeats its addresses, and a later session may link to them.
    all.sort_by_key(|it| (Reverse(it.is_observed), it.at, it.participant));
    Box::new(all.into_iter().unique_by(|it| it.id.clone()).collect_vec())
}

impl Facts for Vec<Published> {
    /// Where the forge has listed the item, its item stands.
    fn classify(&self, basis: &Basis) -> Findings {
        let mut findings = Findings::default();
        for Published { id, url, participant, at, is_observed, is_news } in self {
            let maker = &basis.participants[*participant];
            findings.owners.push((id.clone(), maker.owner()));
            findings.sessions.extend(maker.label(*is_observed).map(|it| (id.clone(), it)));
            findings.touched.push((id.clone(), *at));
            let reason = format!("created by {}; the forge gave no news of {url}", maker.name());
            let item = Item::new(id.kind, &id.name, State::Unverified, reason);
            findings.items.extend(is_news.then_some(Item { evidence: Evidence::Inferred, ..item }));
        }
        findings
    }
}
