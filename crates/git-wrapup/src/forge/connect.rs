//! Connects to the forge with the settings of a repository.

use std::time::Duration;

use coda::{Error, Result, git::Repo};

use super::{api, api::Forge, site::Token};
use crate::model::tracker::Site;

/// How long a survey waits for the forge in all, and a write for each request.
pub fn timeout(repo: &Repo) -> Result<Duration> {
    let set = repo.config.get("wrapup.forgetimeout").unwrap_or("10");
    let seconds =
        set.trim().parse::<f32>().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f32).ok_or_else(|| {
        Error::new(format!("wrapup.forgeTimeout is {set}"))
            .hint("set it to a number of seconds, up to 3600")
    })
}

pub fn connect(repo: &Repo, site: &Site) -> Result<Box<dyn Forge>> {
    let limit = timeout(repo)?;
    api::connect(site, Token::find(repo, site, limit)?, limit)
}
