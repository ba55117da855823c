//! Tickets as Markdown files: `.scratch/FEATURE/issues/NN-slug.md`, each with a `Status:` line.
//! The status is a ticket's one label.

mod text;

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result};
use itertools::Itertools;

use super::interface::{Change, Tracker};
use crate::{
    forge::model::{Text, Ticket},
    model::tracker::{Folder, Key, Place},
    system::user_file,
};

const FOLLOW_UPS: &str = ".scratch/follow-ups/issues";
const LARGEST_BYTES: u64 = 4 << 20;

impl Folder {
    pub fn keys(&self) -> Vec<Key> {
        let names = |dir: &str| {
            let entries = fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok())
        };
        let is_ticket = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_digit()) && name.to_lowercase().ends_with(".md")
        };
        let dirs = names(".scratch").map(|feature| format!(".scratch/{feature}/issues"));
        let paths =
            |dir: String| names(&dir).filter(is_ticket).map(move |it| format!("{dir}/{it}"));
        dirs.flat_map(paths).sorted().map(Key::File).collect()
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
            title: text::title(&body).to_owned(),
            url: key.to_string(),
            open: !status.as_ref().is_some_and(is_finished),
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

    /// A link may not lead a write out of `.scratch`.
    fn is_inside(&self, path: &Path) -> bool {
        let Ok(top) = self.root.join(".scratch").canonicalize() else { return false };
        path.canonicalize().is_ok_and(|real| real.starts_with(top))
    }

    fn path(&self, key: &Key) -> Result<PathBuf> {
        let path = self.root.join(key.name());
        let refusal = || Error::new(format!("{key} is no file inside .scratch"));
        (self.is_inside(&path) && path.is_file()).then_some(path).ok_or_else(refusal)
    }
}

fn my_text(key: &Key, comment: Option<u64>, body: String) -> Text {
    let place = Place { on: key.clone(), comment };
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
        let number_of =
            |key: &Key| key.name().strip_prefix(FOLLOW_UPS)?[1..].split('-').next()?.parse().ok();
        let last: Option<u32> = self.keys().iter().filter_map(number_of).max();
        let number = last.unwrap_or(0).saturating_add(1);
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug: String = words.take(6).join("-").to_lowercase().chars().take(50).collect();
        let slug = if slug.is_empty() { "follow-up" } else { &slug };
        let folder = self.root.join(FOLLOW_UPS);
        if folder.ancestors().take(2).any(|it| it.exists() && !self.is_inside(it)) {
            return Err(Error::new(format!("{FOLLOW_UPS} is no folder inside .scratch")));
        }
        let status = label.unwrap_or("needs-triage");
        let text = format!("# {number:02} — {title}\n\nStatus: {status}\n\n{body}\n");
        coda::file::create(&folder.join(format!("{number:02}-{slug}.md")), text.as_bytes())
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        Ok(self.keys().iter().filter_map(|key| self.ticket(key).ok()).collect())
    }

    /// [`Self::filed`] has them all.
    fn search(&self, _: &[String]) -> Result<Vec<Ticket>> {
        Ok(Vec::new())
    }
}
