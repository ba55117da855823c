//! Tickets as Markdown files, such as `.scratch/FEATURE/issues/NN-slug.md`, each with a `Status:` line.
//! The status is a ticket's one label.

mod text;

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use super::interface::{Change, Tracker};
use crate::{
    forge::{
        model::{Text, Ticket},
        ticket_name,
    },
    model::tracker::{Folder, Key, TextLocation, USUAL_TOP},
    system::user_file,
};

const LARGEST_BYTES: u64 = 4 << 20;

impl Folder {
    pub fn keys(&self) -> Vec<Key> {
        const MAX_DEPTH: usize = 4;
        let is_ticket = |path: &String| {
            let (folder, name) = path.rsplit_once('/').unwrap_or_default();
            let Some((prefix, _)) = ticket_name::number(name) else { return false };
            // The usual folder has other notes too.
            let is_among_tickets = self.top != USUAL_TOP
                || folder.split('/').any(ticket_name::is_holder)
                || folder == self.top && prefix.eq_ignore_ascii_case("issue-");
            is_among_tickets && name.to_lowercase().ends_with(".md")
        };
        let files = WalkDir::new(self.root.join(&self.top)).max_depth(MAX_DEPTH).into_iter();
        let files = files.filter_entry(|it| {
            !["node_modules", "target", ".git"].iter().any(|name| it.file_name() == *name)
        });
        let paths = files
            .flatten()
            .filter_map(|it| Some(it.path().strip_prefix(&self.root).ok()?.to_str()?.to_owned()));
        paths.filter(is_ticket).sorted().map(Key::File).collect()
    }

    /// The path of a new ticket in `folder`, after `earlier` others that are yet to be filed there.
    pub fn next_path(&self, folder: &str, title: &str, earlier: u32) -> String {
        let numbered = |key: &Key| {
            let path = key.name();
            let (prefix, digits) =
                ticket_name::number(path.strip_prefix(folder)?.rsplit_once('/')?.1)?;
            // Anything larger is a date.
            let number = digits.parse::<u32>().ok().filter(|number| *number < 1900)?;
            Some((number, digits.len(), prefix.to_owned()))
        };
        let (last, width, prefix) =
            self.keys().iter().filter_map(numbered).max().unwrap_or((0, 2, String::new()));
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug: String = words.take(6).join("-").to_lowercase().chars().take(50).collect();
        let slug = if slug.is_empty() { "follow-up" } else { &slug };
        format!("{folder}/{prefix}{:0width$}-{slug}.md", last + 1 + earlier)
    }

    pub fn ticket(&self, key: &Key) -> Result<Ticket> {
        let path = self.path(key)?;
        let unreadable = format!("cannot read {key}");
        if fs::metadata(&path).context(&unreadable)?.len() > LARGEST_BYTES {
            return Err(Error::new(format!("{key} is larger than 4 MiB")));
        }
        let body = String::from_utf8(fs::read(&path).context(&unreadable)?);
        let Some(body) = body.ok().filter(|it| !it.contains('\0')) else {
            return Err(Error::new(format!("{key} is not UTF-8 text")).hint("save it as UTF-8"));
        };
        let status = text::status(&body).map(|span| body[span].to_owned());
        let is_finished = |status: &String| text::is_finished(status, self.declined.as_deref());
        Ok(Ticket {
            key: key.clone(),
            title: text::title(&body).map_or_else(|| key.name(), str::to_owned),
            url: key.to_string(),
            open: !status.as_ref().is_some_and(is_finished)
                && !ticket_name::is_in_finished_folder(&key.name()),
            reopened: false,
            closed: None,
            labels: status.into_iter().collect(),
            description: my_text(key, None, body),
        })
    }

    /// The text below the status line. If that is `expected` plus comments, only `expected`.
    pub fn text<'a>(ticket: &'a Ticket, expected: &'a str) -> &'a str {
        let said = text::below_status(&ticket.description.body);
        let rest = said.strip_prefix(expected).unwrap_or_default();
        if rest.trim_start().starts_with(text::COMMENTS) { expected } else { said }
    }

    /// Undoes [`Tracker::file`], unless the ticket has been edited since.
    pub fn unfile(&self, key: &Key, body: &str) -> Result<()> {
        if !self.keys().contains(key) {
            return Ok(());
        }
        let ticket = self.ticket(key)?;
        if !ticket.open || text::below_status(&ticket.description.body) != body {
            return Err(Error::new(format!("{key} has changed since")).hint("remove it by hand"));
        }
        let path = self.path(&ticket.key)?;
        fs::remove_file(&path).map_err(|cause| Error::write(&path, cause))
    }

    /// A link may not lead a write out of the tickets' folder.
    fn is_inside(&self, path: &Path) -> bool {
        let Ok(top) = self.root.join(&self.top).canonicalize() else { return false };
        path.canonicalize().is_ok_and(|real| real.starts_with(top))
    }

    fn path(&self, key: &Key) -> Result<PathBuf> {
        let path = self.root.join(key.name());
        let refusal = || Error::new(format!("{key} is no file inside {}", self.top));
        (self.is_inside(&path) && path.is_file()).then_some(path).ok_or_else(refusal)
    }
}

fn my_text(key: &Key, comment: Option<u64>, body: String) -> Text {
    let place = TextLocation { on: key.clone(), comment };
    Text { place, body, mine: true, written: 0, handle: String::new() }
}

impl Tracker for Folder {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let ticket = self.ticket(key)?;
        let comments = text::comments(&ticket.description.body).into_iter().zip(1..);
        let comments = comments.map(|(body, nth)| my_text(key, Some(nth), body)).collect();
        Ok((ticket, comments))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let Some(changed) = text::changed(&ticket.description.body, change) else {
            let error = Error::new(format!("the comment in {} has been edited", ticket.key));
            return Err(error.hint("remove it by hand"));
        };
        user_file::replace(&self.path(&ticket.key)?, &changed)
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let name = self.new_ticket.as_ref().ok_or_else(|| Error::new("the ticket has no name"))?;
        let (path, top) = (self.root.join(name), self.root.join(&self.top));
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(&top));
        if folders.any(|it| it.exists() && !self.is_inside(it)) {
            return Err(Error::new(format!("{name} is in no folder inside {}", self.top)));
        }
        let (_, number) = name.rsplit('/').next().and_then(ticket_name::number).unwrap_or_default();
        let status = label.unwrap_or("needs-triage");
        let text = format!("# {number} — {title}\n\nStatus: {status}\n\n{body}\n");
        coda::file::create(&path, text.as_bytes())
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        Ok(self.keys().iter().filter_map(|key| self.ticket(key).ok()).collect())
    }

    /// [`Self::filed`] has them all.
    fn search(&self, _: &[String]) -> Result<Vec<Ticket>> {
        Ok(Vec::new())
    }
}
