//! The records of a repository, and finding one by a part of its name.

use std::path::PathBuf;

use crate::git::ObjectId;
use crate::record::{Record, State, slug_of, state_of};
use crate::{Error, Result, text};

#[derive(Clone, Debug, Default)]
pub struct Records {
    /// Newest date first.
    pub entries: Vec<Entry>,
    /// One sentence for each file that was left out, naming it and why.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    /// Where its file is, or would be on its branch.
    pub path: PathBuf,
    pub record: Record,
    /// Otherwise it is a draft.
    pub committed: bool,
    pub source: Source,
    /// The file whose `supersedes:` names this one.
    pub closed_by: Option<String>,
    /// Something odd about its file, as a sentence that lacks its subject.
    pub caveat: Option<&'static str>,
    pub(super) blob: Option<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Only in a folder.
    Draft,
    RecordRef,
    Branch(std::sync::Arc<str>),
}

impl Entry {
    pub fn is_open(&self) -> bool {
        self.closed_by.is_none() && state_of(&self.name) == Some(State::Parked)
    }

    pub fn title(&self) -> String {
        self.record.title.clone().unwrap_or_else(|| slug_of(&self.name).replace('-', " "))
    }

    /// A record that says the same and supersedes this one, to be corrected before it is parked.
    pub fn correction(&self) -> Record {
        Record {
            title: Some(self.title()),
            supersedes: vec![self.name.clone()],
            session: None,
            confirmed: false,
            ..self.record.clone()
        }
    }
}

impl Records {
    pub fn open(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_open())
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The one record that `part` is a part of the name of, or a path to. Open records come first.
    pub fn find(&self, part: &str) -> Result<&Entry> {
        let part = part.strip_prefix("record:").unwrap_or(part);
        let part = part.rsplit(['/', '\\']).next().unwrap_or(part).trim();
        if let Some(entry) = self.get(part).or_else(|| self.get(&format!("{part}.md"))) {
            return Ok(entry);
        }
        let wanted = part.to_lowercase().replace(' ', "-");
        let holds = |name: &str| !wanted.is_empty() && name.to_lowercase().contains(&wanted);
        let matching: Vec<&Entry> =
            self.entries.iter().filter(|entry| holds(&entry.name)).collect();
        // The same title parked twice is told apart by a number.
        let is_titled = |entry: &Entry| {
            let rest = slug_of(&entry.name).strip_prefix(&wanted);
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.parse::<i32>().is_ok_and(|number| number < 0)
            })
        };
        let is_record = |entry: &Entry| state_of(&entry.name) == Some(State::Parked);
        let preferences: [&dyn Fn(&Entry) -> bool; 4] = [
            &|entry| entry.is_open() && is_titled(entry),
            &|entry| is_record(entry) && is_titled(entry),
            &Entry::is_open,
            &is_record,
        ];
        let narrowed = preferences
            .iter()
            .map(|prefer| {
                matching.iter().copied().filter(|entry| prefer(entry)).collect::<Vec<_>>()
            })
            .find(|narrowed| !narrowed.is_empty());
        match narrowed.as_ref().unwrap_or(&matching)[..] {
            [one] => Ok(one),
            [] => {
                let skipped =
                    self.skipped.iter().find(|said| said.split(' ').next().is_some_and(holds));
                Err(Error::new(
                    skipped
                        .cloned()
                        .unwrap_or_else(|| format!("no record has `{part}` in its name")),
                )
                .hint("`git wrapup parked` lists the open ones"))
            }
            ref several => {
                let names: Vec<&str> = several.iter().map(|entry| entry.name.as_str()).collect();
                Err(Error::new(format!("`{part}` could be any of {}", text::some_of(&names, 5)))
                    .hint("give more of the name"))
            }
        }
    }

    /// The shortest natural way to name `entry` that finds it.
    pub fn short_name<'a>(&self, entry: &'a Entry) -> &'a str {
        let slug = slug_of(&entry.name);
        let finds_it =
            !slug.starts_with('-') && self.find(slug).is_ok_and(|found| found.name == entry.name);
        if finds_it { slug } else { &entry.name }
    }
}
