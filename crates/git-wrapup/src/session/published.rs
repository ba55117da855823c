//! Pull requests, issues, comments and releases that a session created, known by their addresses.

use coda::git::Repo;
use url::Url;

use super::{
    caller,
    ledger::Claim,
    witness::{Standing, Witness},
};
use crate::{
    forge,
    item::{Evidence, Item, Kind, State},
    survey::Survey,
};

/// `word` if it is such an address, less the parts that could hold a secret.
pub fn address(word: &str) -> Option<String> {
    let word = word.trim_matches(['"', '\'', '<', '>', '(', ')', ',', '.']);
    let mut url = Url::parse(Some(word).filter(|word| word.starts_with("http"))?).ok()?;
    url.set_query(None);
    url.set_password(None).and(url.set_username("")).ok()?;
    if !forge::item_id(url.as_str())?.starts_with("comment:") {
        url.set_fragment(None);
    }
    Some(url.into())
}

/// The addresses of what the caller's session has created on forges.
pub fn urls(repo: &Repo) -> Vec<String> {
    let claims = caller::session(Some(&repo.common_dir)).into_iter().flat_map(|it| it.claims);
    claims
        .filter_map(|made| if let Claim::Url(url) = made.claim { Some(url) } else { None })
        .collect()
}

#[derive(Debug)]
pub struct Published {
    witness: usize,
    url: String,
    /// The id of its item, if it is on this repository's forge.
    id: Option<String>,
}

pub fn look(repo: &Repo, witnesses: &[Witness]) -> Vec<Published> {
    let claims = witnesses
        .iter()
        .enumerate()
        .flat_map(|(at, witness)| witness.session.claims.iter().map(move |made| (at, made)));
    claims
        .filter_map(|(witness, made)| {
            let Claim::Url(url) = &made.claim else { return None };
            let id = forge::item_id_here(repo, url);
            let is_ours = id.is_some()
                || made.repo.as_ref().is_none_or(|claimed_in| *claimed_in == repo.common_dir);
            is_ours.then(|| Published { witness, url: url.clone(), id })
        })
        .collect()
}

pub fn sort(published: &[Published], witnesses: &[Witness], survey: &mut Survey) {
    // Backwards, so that the first witness has the last word.
    for Published { witness, url, id } in published.iter().rev() {
        let witness = &witnesses[*witness];
        let kind = forge::item_id(url)
            .and_then(|id| serde_json::from_value::<Kind>(id.split(':').next()?.into()).ok());
        let Some(kind) = kind else { continue };
        let id = id.clone().unwrap_or_else(|| kind.id(url));
        if let Some(item) = survey.item_mut(&id) {
            item.owner = witness.owner();
        } else if witness.standing == Standing::This {
            let reason = format!("created by this session; the forge gave no news of {url}");
            let item = Item::new(kind, "", State::Unverified, reason);
            survey.items.push(Item {
                id,
                evidence: Evidence::Inferred,
                owner: witness.owner(),
                ..item
            });
        }
    }
}
