//! The interface to a forge and its tracker. An implementation translates, and decides nothing.

mod client;
mod gitea;
mod github;
mod gitlab;
mod interface;
mod markdown;
mod reply;
mod rest;
mod terms;

use std::time::Duration;

use coda::{Error, Result, git::Repo};

pub use self::interface::{Answer, Change, Fact, Forge, Question, Tracker, out_of_searches};
use super::site::Token;
use crate::model::tracker::{ForgeKind, Site};

/// How long a survey waits for the forge in all, and a write for each request.
pub fn timeout(repo: &Repo) -> Result<Duration> {
    let set = repo.config.get("wrapup.forgetimeout").unwrap_or("10");
    match set.trim().parse() {
        Ok(seconds @ 0.001..=3600.0) => Ok(Duration::from_secs_f32(seconds)),
        _ => Err(Error::new(format!("wrapup.forgeTimeout is {set}"))
            .hint("set it to a number of seconds, up to 3600")),
    }
}

/// Nothing is sent yet. Outside [`Forge::ask`], each request may take the whole [`timeout`].
pub fn connect(repo: &Repo, site: &Site) -> Result<Box<dyn Forge>> {
    connect_with(repo, site, Token::find(repo, site, timeout(repo)?)?)
}

pub fn connect_with(repo: &Repo, site: &Site, token: Token) -> Result<Box<dyn Forge>> {
    let client = client::Client::new(site, token, timeout(repo)?)?;
    Ok(match site.kind {
        ForgeKind::GitHub => Box::new(github::GitHub::new(client)),
        ForgeKind::Gitea => Box::new(gitea::Gitea::new(client)),
        ForgeKind::GitLab => Box::new(gitlab::GitLab { rest: rest::Rest::new(client, "/v4/user") }),
    })
}
