//! What `git wrapup doctor` says of the forge.

use coda::{Result, git::Repo, text::count};

use super::{
    api::{Question, connect_with, timeout},
    conventions::{Conventions, TRACKER_DOC, Tracked},
    site::Token,
};
use crate::model::tracker::{Folder, Site};

/// Which forge, token and tracker there are, or what to do. It asks the forge once.
pub fn diagnose(repo: &Repo) -> Vec<(&'static str, Result<String>)> {
    let site = Site::find(&repo.config);
    let forge = site.clone().map(|site| match site {
        Some(site) => format!("{} at {}/{}", site.kind, site.base, site.slug),
        None => "none; if the remote is on one, set wrapup.forge to github, gitea or gitlab".into(),
    });
    let site = site.unwrap_or_default();
    let token = site.as_ref().map(|site| ("token", token(repo, site)));
    let tracker = ("tracker", Ok(tracker(repo, site.as_ref())));
    [("forge", forge)].into_iter().chain(token).chain([tracker]).collect()
}

fn token(repo: &Repo, site: &Site) -> Result<String> {
    let limit = timeout(repo)?;
    let token = Token::find(repo, site, limit)?;
    let source = token.source;
    let answers = connect_with(repo, site, token)?.ask(vec![Question::Repository], limit);
    answers.into_iter().try_for_each(|(_, facts)| facts.map(drop))?;
    Ok(format!("from {source}, and {} accepts it", site.host()))
}

fn tracker(repo: &Repo, site: Option<&Site>) -> String {
    let conventions = Conventions::read(repo, site);
    match (&conventions.tracked, site) {
        (Tracked::Elsewhere(name), _) => {
            format!("{name}, as {TRACKER_DOC} says; it is not read or written")
        }
        (Tracked::Unclear(why), _) => {
            format!("unclear, as {TRACKER_DOC} {why}; none is read or written")
        }
        (Tracked::InFiles, _) | (_, None) => {
            let listed = |it: Folder| format!("{} in {}", count(it.keys().len(), "ticket"), it.top);
            conventions.folder().map_or("none".into(), listed)
        }
        (_, Some(site)) => format!("the issues of {}", site.slug),
    }
}
