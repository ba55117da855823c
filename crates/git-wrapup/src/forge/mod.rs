//! The forge and the tracker: pull requests, checks, releases, issues and what links to a branch.
//!
//! `site` says which forge it is, `api` speaks to it, `look` gathers facts, `sort` makes items of
//! them, and an [`Action`] writes.

mod action;
mod address;
mod api;
mod conventions;
mod dismissed;
mod doctor;
mod facts;
mod look;
mod model;
mod notes;
mod prose;
mod site;
mod sort;
mod write;

use std::time::Duration;

use coda::{Error, Result, git::Repo};

pub use self::{
    action::Action,
    dismissed::Dismiss,
    doctor::diagnose,
    facts::Facts,
    look::{begin, finish},
    notes::{comment, duplicates, follow_up},
    sort::sort,
};
use self::{
    address::Address,
    api::Forge,
    site::{Site, Token},
};

/// The id of the item that a URL on any forge is the address of.
pub fn item_id(url: &str) -> Option<String> {
    Some(Address::parse(url)?.item_id())
}

/// As [`item_id`], but `None` for a URL of any other repository.
pub fn item_id_here(repo: &Repo, url: &str) -> Option<String> {
    Some(Address::within(&Site::find(&repo.config).ok()??, url)?.item_id())
}

/// How long a survey waits for the forge in all, and a write for each request.
fn patience(repo: &Repo) -> Result<Duration> {
    let set = repo.config.get("wrapup.forgetimeout").unwrap_or("10");
    let seconds =
        set.trim().parse::<f32>().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f32).ok_or_else(|| {
        Error::new(format!("wrapup.forgeTimeout is {set}"))
            .hint("set it to a number of seconds, up to 3600")
    })
}

fn connect(repo: &Repo, site: &Site) -> Result<Box<dyn Forge>> {
    let patience = patience(repo)?;
    api::connect(site, Token::find(repo, site, patience)?, patience)
}
