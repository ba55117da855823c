//! The forge and the tracker: pull requests, checks, releases, issues and what links to a branch.
//!
//! `site` says which forge it is, `api` speaks to it, `look` gathers facts, `sort` makes items of
//! them, and an [`Action`] writes.

mod action;
mod address;
mod api;
mod conventions;
mod dismissed;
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
    look::{Facts, Pending, begin, finish},
    model::{Key, Ticket},
    notes::{comment, duplicates, follow_up},
    sort::sort,
};
use self::{
    address::Address,
    api::{Folder, Forge, Question},
    conventions::{Conventions, TRACKER_DOC, Tracked},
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

/// For `doctor`: which forge, token and tracker there are, or what to do. It asks the forge once.
pub fn diagnose(repo: &Repo) -> Vec<(&'static str, Result<String>)> {
    let site = Site::find(&repo.config);
    let forge = site.clone().map(|site| match site {
        Some(site) => format!("{} at {}/{}", site.kind, site.base, site.slug),
        None => "none; if the remote is on one, set wrapup.forge to github, gitea or gitlab".into(),
    });
    let site = site.unwrap_or_default();
    let token = site.as_ref().map(|site| {
        let patience = patience(repo)?;
        let token = Token::find(repo, site, patience)?;
        let source = token.source;
        let answers =
            api::connect(site, token, patience)?.ask(vec![Question::Repository], patience);
        answers.into_iter().try_for_each(|(_, facts)| facts.map(drop))?;
        Ok(format!("from {source}, and {} accepts it", site.host()))
    });
    let conventions = Conventions::read(repo, site.as_ref());
    let files = conventions.folder().map_or(0, |folder| folder.keys().len());
    let tracker = match (&conventions.tracked, &site) {
        (Tracked::Elsewhere(name), _) => {
            format!("{name}, as {TRACKER_DOC} says; it is not read or written")
        }
        (Tracked::InFiles, _) | (_, None) => {
            format!("{} in .scratch", coda::text::count(files, "ticket"))
        }
        (_, Some(site)) => format!("the issues of {}", site.slug),
    };
    let token = token.map(|token| ("token", token));
    [("forge", forge)].into_iter().chain(token).chain([("tracker", Ok(tracker))]).collect()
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

impl Conventions {
    fn folder(&self) -> Option<Folder> {
        Some(Folder {
            root: self.root.clone()?,
            declined: self.label("wontfix").map(str::to_owned),
        })
    }
}
