//! Drafts what only the conversation knows for the tracker: as a follow-up, or as a comment.

use std::{cmp::Reverse, collections::BTreeSet};

use coda::{Error, Result, git::Repo};
use itertools::Itertools;

use super::{
    address::Address,
    api::{Tracker, connect},
    conventions::Conventions,
    model::Ticket,
    prose::quick_actions,
};
use crate::model::tracker::{ForgeKind, Key, Site, TrackerAction, Write};

const STOP_WORDS: [&str; 16] = [
    "the", "and", "for", "not", "with", "when", "that", "this", "from", "are", "has", "have",
    "does", "should", "its", "into",
];

/// The repository's tracker: its forge, or else its Markdown tickets.
fn tracker(repo: &Repo) -> Result<(Option<Site>, Conventions)> {
    let site = Site::find(&repo.config)?;
    let conventions = Conventions::read(repo, site.as_ref());
    conventions.check_tracker()?;
    Ok((site.filter(|_| conventions.on_forge()), conventions))
}

/// Proposes an issue, after `earlier` others that are yet to be filed. Nothing is sent or started.
pub fn follow_up(repo: &Repo, title: &str, body: &str, earlier: u32) -> Result<TrackerAction> {
    let (site, conventions) = tracker(repo)?;
    let mut folder = conventions.folder().filter(|_| site.is_none());
    let summary = match (&site, &mut folder) {
        (Some(site), _) => format!("file an issue in {}", site.slug),
        (None, Some(folder)) => {
            let path = folder.next_path(conventions.follow_ups(), title, earlier);
            format!("file a ticket as {}", folder.new_ticket.insert(path))
        }
        (None, None) => {
            return Err(Error::new("there is no forge, and no worktree to keep tickets in")
                .hint("run this in a worktree, or set wrapup.forge"));
        }
    };
    // Every forge takes a title of this length.
    let title: String = coda::text::line(title.trim()).chars().take(200).collect();
    let write = Write::File {
        title: title.trim_end().to_owned(),
        body: literal(site.as_ref(), body),
        label: conventions.first_label()?.map(str::to_owned),
        is_local: site.is_none(),
    };
    Ok(TrackerAction { summary, site, folder, writes: vec![write], filed: None })
}

/// Proposes a comment on `ticket`: a number, an item's id, a URL, or the path of a Markdown ticket.
pub fn comment(repo: &Repo, ticket: &str, text: &str) -> Result<TrackerAction> {
    let (site, conventions) = tracker(repo)?;
    let folder = conventions.folder();
    let name = ticket.trim().trim_start_matches("issue:").trim_start_matches("./");
    let numbered = match name.strip_prefix("pr:").or(name.strip_prefix('!')) {
        Some(number) => number.parse().ok().map(Key::Pull),
        None => name.trim_start_matches('#').parse().ok().map(Key::Issue),
    };
    let on_forge = |site| numbered.or_else(|| Some(Address::within(site, name)?.place()?.on));
    let in_files = || folder.as_ref()?.keys().into_iter().find(|key| key.to_string() == name);
    let on = site.as_ref().and_then(on_forge).or_else(in_files).ok_or_else(|| {
        Error::new(format!("{ticket} is not a ticket of this repository"))
            .hint("give an issue's number or URL, or the path of a Markdown ticket")
    })?;
    let summary = format!("comment on {on}");
    let writes = vec![Write::Comment { on, text: literal(site.as_ref(), text) }];
    Ok(TrackerAction { summary, site, folder, writes, filed: None })
}

/// Up to five tickets whose titles are like `title`, the likeliest first. This asks the forge.
pub fn duplicates(repo: &Repo, title: &str) -> Result<Vec<Ticket>> {
    let (site, conventions) = tracker(repo)?;
    let tracker: Box<dyn Tracker> = match (&site, conventions.folder()) {
        (Some(site), _) => connect(repo, site)?,
        (None, Some(folder)) => Box::new(folder),
        (None, None) => return Ok(Vec::new()),
    };
    let longest_first = words(title).sorted_by_key(|word| (Reverse(word.len()), word.clone()));
    let keywords: Vec<_> = longest_first.dedup().take(6).collect();
    // A search may not have what was filed a minute ago.
    let mut tickets = tracker.filed()?;
    if !keywords.is_empty() {
        tickets.extend(tracker.search(&keywords)?);
    }
    let stems = |title: &str| {
        words(title).map(|word| word.chars().take(4).collect()).collect::<BTreeSet<String>>()
    };
    let wanted = stems(title);
    let likeness = |ticket: &Ticket| {
        let theirs = stems(&ticket.title);
        200 * wanted.intersection(&theirs).count() / (wanted.len() + theirs.len()).max(1)
    };
    tickets.retain(|ticket| likeness(ticket) >= 40);
    tickets.sort_by_cached_key(|it| (Reverse(likeness(it)), !it.open, it.key.clone()));
    Ok(tickets.into_iter().dedup_by(|one, other| one.key == other.key).take(5).collect())
}

fn words(title: &str) -> impl Iterator<Item = String> {
    let words = title.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| word.len() > 2 && !STOP_WORDS.contains(&&**word))
}

/// The text as the forge is to be sent it, so that it stays text.
fn literal(site: Option<&Site>, text: &str) -> String {
    let is_gitlab = site.is_some_and(|site| site.kind == ForgeKind::GitLab);
    if is_gitlab { quick_actions::escape(text.trim()) } else { text.trim().to_owned() }
}
