//! Pull requests, issues, comments and releases that a session created, known by their addresses.

use super::source::{Basis, Facts, Input};
use crate::{
    forge::address::Address,
    model::{Evidence, Findings, Id, Item, Owner, State, tracker::Site},
    session::entry::Claim,
};

struct Published {
    id: Id,
    url: String,
    owner: Owner,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let site = std::cell::LazyCell::new(|| Site::find(&repo.config).ok().flatten());
    let mut all = Vec::new();
    // Backwards, so that the first participant has the last word.
    for participant in basis.participants.iter().rev() {
        for made in participant.session.claims.iter().rev() {
            let Claim::Url(url) = &made.claim else { continue };
            let here = site.as_ref().and_then(|site| Address::within(site, url));
            let is_claimed_here = made.repo.as_ref().is_none_or(|it| *it == repo.common_dir);
            let elsewhere =
                || Some(Address::parse(url).filter(|_| is_claimed_here)?.item_id().kind.id(url));
            let id = here.map(|address| address.item_id()).or_else(elsewhere);
            all.extend(id.map(|id| Published { id, url: url.clone(), owner: participant.owner() }));
        }
    }
    Box::new(all)
}

impl Facts for Vec<Published> {
    /// Where the forge has listed the item, its item stands.
    fn classify(&self, _: &Basis) -> Findings {
        let own = self.iter().filter(|it| it.owner == Owner::ThisSession);
        let items = own.map(|Published { id, url, .. }| {
            let reason = format!("created by this session; the forge gave no news of {url}");
            Item {
                evidence: Evidence::Inferred,
                ..Item::new(id.kind, &id.name, State::Unverified, reason)
            }
        });
        let owners = self.iter().map(|it| (it.id.clone(), it.owner)).collect();
        Findings { items: items.collect(), owners, ..Findings::default() }
    }
}
