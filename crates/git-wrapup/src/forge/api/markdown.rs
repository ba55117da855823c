//! Tickets as Markdown files: `.scratch/FEATURE/issues/NN-slug.md`, each with a `Status:` line.
//!
//! The status is a ticket's one label. A write changes only the bytes that it is about.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::{Change, Tracker};
use crate::{
    forge::model::{Key, Place, Text, Ticket},
    stored, user_file,
};

const FOLLOW_UPS: &str = ".scratch/follow-ups/issues";
const COMMENTS: &str = "## Comments";
const FINISHED: [&str; 16] = [
    "resolved",
    "done",
    "closed",
    "complete",
    "fixed",
    "merged",
    "landed",
    "shipped",
    "implemented",
    "wontfix",
    "won't fix",
    "wont-fix",
    "cancel",
    "duplicate",
    "superseded",
    "obsolete",
];
const LARGEST_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    #[serde(with = "stored::path")]
    pub root: PathBuf,
    /// The repository's own word for `wontfix`.
    pub declined: Option<String>,
}

impl Folder {
    /// The status that closing a ticket gives it.
    pub const RESOLVED: &str = "resolved";

    pub fn keys(&self) -> Vec<Key> {
        let names = |dir: &str| {
            let entries = fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect::<Vec<_>>()
        };
        let is_ticket = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_digit()) && name.to_lowercase().ends_with(".md")
        };
        let mut keys = Vec::new();
        for feature in names(".scratch") {
            let dir = format!(".scratch/{feature}/issues");
            keys.extend(
                names(&dir)
                    .iter()
                    .filter(|it| is_ticket(it))
                    .map(|it| Key::File(format!("{dir}/{it}"))),
            );
        }
        keys.sort();
        keys
    }

    pub fn ticket(&self, key: &Key) -> Result<Ticket> {
        let path = self.path(key)?;
        let unreadable = format!("cannot read {key}");
        if fs::metadata(&path).context(&unreadable)?.len() > LARGEST_BYTES {
            return Err(Error::new(format!("{key} is larger than 4 MiB")));
        }
        let body = String::from_utf8(fs::read(&path).context(&unreadable)?)
            .ok()
            .filter(|it| !it.contains('\0'));
        let body = body.ok_or_else(|| {
            Error::new(format!("{key} is not UTF-8 text")).hint("save it as UTF-8")
        })?;
        let status = status(&body).map(|span| body[span].to_owned());
        let is_finished = |status: &String| {
            let status = status.to_lowercase();
            let word = status.trim_start_matches(|c: char| !c.is_alphanumeric());
            FINISHED.iter().any(|finished| word.starts_with(finished))
                || self
                    .declined
                    .as_ref()
                    .is_some_and(|declined| declined.eq_ignore_ascii_case(word))
        };
        let open = !status.as_ref().is_some_and(is_finished);
        let heading = body
            .lines()
            .find_map(|line| line.trim_start_matches('\u{feff}').trim().strip_prefix("# "));
        // A heading may start with the ticket's number: `# 01 — Title`.
        let unnumbered = |heading: &str| match heading.trim().split_once(" — ") {
            Some((number, title)) if number.parse::<u32>().is_ok() => title.to_owned(),
            _ => heading.trim().to_owned(),
        };
        let place = Place { on: key.clone(), comment: None };
        Ok(Ticket {
            key: key.clone(),
            title: heading.map(unnumbered).unwrap_or_default(),
            url: key.to_string(),
            open,
            reopened: false,
            closed: None,
            labels: status.into_iter().collect(),
            description: Text { place, body, mine: true, written: 0, handle: String::new() },
        })
    }

    /// What a ticket says below its status, less any comments that follow `expected`.
    pub fn text<'a>(ticket: &'a Ticket, expected: &'a str) -> &'a str {
        let body = &ticket.description.body;
        let text = status(body).map_or("", |span| body[span.end..].trim());
        let rest = text.strip_prefix(expected).unwrap_or_default();
        if rest.trim_start().starts_with(COMMENTS) { expected } else { text }
    }

    /// Takes back [`Tracker::file`], unless the ticket has been written in since.
    pub fn unfile(&self, key: &Key, body: &str) -> Result<()> {
        if !self.keys().contains(key) {
            return Ok(());
        }
        let ticket = self.ticket(key)?;
        if !ticket.open
            || Self::text(&ticket, body) != body
            || !ticket.description.body.trim_end().ends_with(body)
        {
            return Err(
                Error::new(format!("{} has changed since", ticket.key)).hint("remove it by hand")
            );
        }
        let path = self.path(&ticket.key)?;
        fs::remove_file(&path).map_err(|cause| Error::write(&path, cause))
    }

    /// A link may not lead a write out of `.scratch`.
    fn holds(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        real(path)
            .zip(real(&self.root.join(".scratch")))
            .is_some_and(|(it, top)| it.starts_with(top))
    }

    fn path(&self, key: &Key) -> Result<PathBuf> {
        let path = self.root.join(key.to_string());
        match self.holds(&path) && path.is_file() {
            true => Ok(path),
            false => Err(Error::new(format!("{key} is no file inside .scratch"))),
        }
    }

    fn tickets(&self) -> Vec<Ticket> {
        self.keys().iter().filter_map(|key| self.ticket(key).ok()).collect()
    }
}

/// Where the value of the first `Status:` line is, however it is dressed: `- **Status**: done`.
fn status(body: &str) -> Option<Range<usize>> {
    let dressing = |c: char| c.is_whitespace() || "*_`\"'\u{feff}".contains(c);
    let (mut fenced, mut titled) = (false, false);
    body.split(['\n', '\r']).find_map(|line| {
        fenced ^= line.trim_start().starts_with("```");
        let is_title = !titled && line.trim_start_matches(dressing).starts_with("# ");
        titled |= is_title;
        let (name, value) = line.split_once([':', '：']).filter(|_| !fenced && !is_title)?;
        let name = name.trim_matches(|c| dressing(c) || "-+>#".contains(c));
        let value = value.trim_start_matches(dressing).trim_end_matches(dressing);
        let start = value.as_ptr() as usize - body.as_ptr() as usize;
        name.eq_ignore_ascii_case("status").then_some(start..start + value.len())
    })
}

fn with_status(body: &str, value: &str, eol: &str) -> String {
    match status(body) {
        Some(span) => format!("{}{value}{}", &body[..span.start], &body[span.end..]),
        None => {
            let after_title =
                body.find("# ").and_then(|title| Some(title + body[title..].find(eol)?));
            let (head, tail) = body.split_at(after_title.unwrap_or(body.len()));
            format!("{head}{}{tail}", status_line(value, eol))
        }
    }
}

fn status_line(value: &str, eol: &str) -> String {
    format!("{eol}{eol}Status: {value}")
}

/// Each comment is a list entry under the heading, so that it ends where the next begins.
fn entry(comment: &str, eol: &str) -> String {
    let lines = comment.trim().lines().enumerate().map(|(n, line)| match (n, line) {
        (0, line) => format!("{eol}- {line}{eol}"),
        (_, "") => eol.to_owned(),
        (_, line) => format!("  {line}{eol}"),
    });
    lines.collect()
}

fn comments(ticket: &Ticket) -> Vec<Text> {
    let body = ticket.description.body.replace("\r\n", "\n");
    let section = body.split_once(COMMENTS).map_or("", |(_, section)| section);
    let comment = |(n, entry): (usize, &str)| Text {
        place: Place { on: ticket.key.clone(), comment: Some(n as u64) },
        body: entry.replace("\n  ", "\n").trim().to_owned(),
        mine: true,
        written: 0,
        handle: String::new(),
    };
    section.split("\n- ").enumerate().skip(1).map(comment).collect()
}

impl Tracker for Folder {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let ticket = self.ticket(key)?;
        let comments = comments(&ticket);
        Ok((ticket, comments))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let body = &ticket.description.body;
        let eol = user_file::line_ending(body);
        let heading = format!("{eol}{COMMENTS}{eol}");
        let changed = match change {
            Change::Open(false) => with_status(body, Self::RESOLVED, eol),
            // Only a ticket that had no status is opened so: the line that closing added goes.
            Change::Open(true) => body.replacen(&status_line(Self::RESOLVED, eol), "", 1),
            Change::Label { name, present } => {
                with_status(body, if present { name } else { "" }, eol)
            }
            Change::Comment(text) if body.contains(COMMENTS) => {
                format!("{body}{}", entry(text, eol))
            }
            Change::Comment(text) => format!("{body}{heading}{}", entry(text, eol)),
            Change::Uncomment(text) => {
                let (before, after) =
                    body.rsplit_once(&entry(&text.body, eol)).ok_or_else(|| {
                        Error::new(format!("the comment in {} has been edited", ticket.key))
                            .hint("remove it by hand")
                    })?;
                format!(
                    "{}{after}",
                    before.strip_suffix(&heading).filter(|_| after.is_empty()).unwrap_or(before)
                )
            }
            Change::Edit(_, text) => text,
        };
        user_file::replace(&self.path(&ticket.key)?, &changed)
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let number_of = |key: &Key| {
            key.to_string().strip_prefix(FOLLOW_UPS)?[1..].split('-').next()?.parse().ok()
        };
        let number =
            self.keys().iter().filter_map(number_of).max().unwrap_or(0_u32).saturating_add(1);
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug: String =
            words.take(6).collect::<Vec<_>>().join("-").to_lowercase().chars().take(50).collect();
        let slug = if slug.is_empty() { "follow-up" } else { &slug };
        let folder = self.root.join(FOLLOW_UPS);
        if folder.ancestors().take(2).any(|it| it.exists() && !self.holds(it)) {
            return Err(Error::new(format!("{FOLLOW_UPS} is no folder inside .scratch")));
        }
        let path = folder.join(format!("{number:02}-{slug}.md"));
        let text = format!(
            "# {number:02} — {title}\n\nStatus: {}\n\n{body}\n",
            label.unwrap_or("needs-triage")
        );
        coda::file::create(&path, text.as_bytes())
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        Ok(self.tickets())
    }

    fn search(&self, _: &[String]) -> Result<Vec<Ticket>> {
        Ok(self.tickets())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_of_the_status_changes() {
        for before in [
            "# T\n\nStatus: ready\n",
            "\u{feff}Status:ready",
            "# T\r\n\r\n**Status:** ready  \r\n\r\nStatus: other\r\n",
            "- **Status**: `ready`\n",
            "# status: show the queue\n\n## Status: ready\n",
            "---\nstatus: \"ready\"\n---\n",
            "```\nStatus: 404\n```\nSTATUS :\u{a0}ready\n",
        ] {
            assert_eq!(with_status(before, "resolved", "\n"), before.replace("ready", "resolved"));
        }
        assert_eq!(
            with_status("# T\n\nText\n", "resolved", "\n"),
            "# T\n\nStatus: resolved\n\nText\n"
        );
    }
}
