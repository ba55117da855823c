//! The interface to a forge and its tracker. An implementation translates, and decides nothing.

mod client;
mod gitea;
mod github;
mod gitlab;
mod interface;
mod markdown;
mod reply;
mod rest;

use std::time::Duration;

use coda::Result;

pub use self::interface::{Answer, Change, Fact, Forge, Question, Tracker};
use super::site::Token;
use crate::model::tracker::{ForgeKind, Site};

/// Nothing is sent yet. Outside [`Forge::ask`], each request may take `timeout`.
pub fn connect(site: &Site, token: Token, timeout: Duration) -> Result<Box<dyn Forge>> {
    let client = client::Client::new(site, token, timeout)?;
    Ok(match site.kind {
        ForgeKind::GitHub => Box::new(github::GitHub { client }),
        ForgeKind::Gitea => Box::new(gitea::Gitea::new(client)),
        ForgeKind::GitLab => Box::new(gitlab::GitLab { rest: rest::Rest::new(client, "/v4/user") }),
    })
}
