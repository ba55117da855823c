//! The records of a repository, and finding one by a part of its name.

use std::{borrow::Cow, cmp::Reverse, collections::HashSet, path::PathBuf};

use itertools::Itertools;
use jiff::{Timestamp, ZonedDateTime, civil::Date, tz::TimeZone};

use crate::git::ObjectId;
use crate::record::{About, Record, State, name, slug_of, state_of};
use crate::{Error, Result, secret, text};

#[derive(Clone, Debug, Default)]
pub struct Records {
    /// Newest date first.
    pub entries: Vec<Entry>,
    /// One sentence for each file that was left out, naming it and why.
    pub skipped: Vec<String>,
    /// The file name that each of those sentences is about.
    pub(super) skipped_names: Vec<String>,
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

    /// Sorts later records after earlier ones. A name holds only the date. Files that one sync wrote
    /// have the same time, and a later record by the same title has the higher number.
    pub fn recency(&self) -> impl Ord {
        let (_, last) = slug_of(&self.name).rsplit_once('-').unwrap_or_default();
        let time = self.written();
        (self.name.get(..10), time.map(|it| it.as_second()), last.parse().unwrap_or(1_u32), time)
    }

    /// When it was written, and whether that is known to the second. A file that came later by sync tells
    /// only the day, which is then given by its start.
    pub fn parked_at(&self) -> Option<(Timestamp, bool)> {
        let named = [Some(&self.name), self.record.created.as_ref()].into_iter().flatten();
        let day: Option<Date> = named.filter_map(|it| name::date_of(it)?.parse().ok()).next();
        let is_that_day = |time: &Timestamp| {
            day.is_none_or(|day| time.to_zoned_datetime(TimeZone::system()).date() == day)
        };
        match self.written().filter(is_that_day) {
            Some(time) => Some((time, true)),
            None => Some((TimeZone::system().to_timestamp(day?.into()).ok()?, false)),
        }
    }

    /// How long ago it was written: "2 hours ago".
    pub fn age(&self) -> Option<String> {
        let (now, (time, is_exact)) = (ZonedDateTime::now(), self.parked_at()?);
        if is_exact {
            return Some(text::ago(now.timestamp().as_second() - time.as_second()));
        }
        let day = time.to_zoned_datetime(TimeZone::system()).date();
        Some(match now.date().duration_since(day).as_secs() {
            ..=0 => "today".into(),
            seconds => text::ago(seconds),
        })
    }

    fn written(&self) -> Option<Timestamp> {
        self.path.metadata().ok()?.modified().ok()?.try_into().ok()
    }

    /// Some of its `words`, fit to print. A draft may hold a secret that nobody has chosen to keep.
    pub fn printable<'a>(&self, words: &'a str) -> Cow<'a, str> {
        if self.committed { words.into() } else { secret::hide_all(words).into() }
    }

    /// A record that supersedes this one and says all that `text` does.
    pub fn correction(&self, text: &str) -> Record {
        let record = Record::import(text);
        let title = Some(record.title.unwrap_or_else(|| self.title()));
        let supersedes = vec![self.name.clone()];
        Record { title, supersedes, session: None, confirmed: false, ..record }
    }
}

impl Records {
    pub fn open(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_open())
    }

    /// The open records, newest first. It looks at each one's file.
    pub fn newest(&self) -> impl Iterator<Item = &Entry> {
        self.open().sorted_by_cached_key(|entry| Reverse(entry.recency()))
    }

    /// The records that were resumed and not reopened, the last one that was closed first.
    pub fn resumed(&self) -> impl Iterator<Item = &Entry> {
        let in_state =
            |state| self.entries.iter().filter(move |it| state_of(&it.name) == Some(state));
        let followed: HashSet<_> =
            in_state(State::Parked).flat_map(|it| &it.record.supersedes).collect();
        let closers = in_state(State::Resumed).sorted_by_cached_key(|it| Reverse(it.recency()));
        let names = closers.flat_map(|it| &it.record.supersedes).unique();
        names.filter(move |name| !followed.contains(name)).filter_map(|name| self.get(name))
    }

    /// The records that correct or reopen `entry`.
    pub fn successors(&self, entry: &Entry) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|other| {
            other.record.supersedes.contains(&entry.name)
                && state_of(&other.name) == Some(State::Parked)
        })
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The one record that `part` is a part of the name of, or a path to.
    pub fn find(&self, part: &str) -> Result<&Entry> {
        let part = part.strip_prefix("record:").unwrap_or(part).trim();
        let file = part.rsplit(['/', '\\']).next().unwrap_or(part);
        if let Some(entry) = self.get(file).or_else(|| self.get(&format!("{file}.md"))) {
            return Ok(entry);
        }
        // Unless it ends as a file does, `fix/retry` is a branch, and all of it counts.
        let part = if file.ends_with(".md") { file } else { part };
        let wanted = comparable(part);
        let holds = |name: &str| !wanted.is_empty() && comparable(name).contains(&wanted);
        let matching = self.entries.iter().filter(|entry| holds(&entry.name));
        match matching.max_set_by_key(|entry| rank(entry, &wanted))[..] {
            [one] => Ok(one),
            [] => {
                let skipped = self.skipped_names.iter().position(|name| holds(name));
                let missing = || format!("no record has `{part}` in its name");
                Err(Error::new(skipped.map_or_else(missing, |at| self.skipped[at].clone()))
                    .hint("`git wrapup parked` lists the open ones"))
            }
            ref several => {
                let names: Vec<&str> = several.iter().map(|entry| entry.name.as_str()).collect();
                Err(Error::new(format!("`{part}` could be any of {}", text::some_of(&names, 5)))
                    .hint("give more of the name"))
            }
        }
    }

    /// The last closed record about the same branch or worktree, or else about any of the same files.
    pub fn last_closed(&self, about: &About) -> Option<&Entry> {
        let shares = |ours: &[String], theirs: &[String]| ours.iter().any(|it| theirs.contains(it));
        let is_same_thread = |entry: &&Entry| match (&entry.record.about, &about.branches[..]) {
            (other, [_, ..]) => shares(&about.branches, &other.branches),
            (other, []) => {
                other.branches.is_empty()
                    && (shares(&about.worktrees, &other.worktrees)
                        || shares(&about.stashes, &other.stashes)
                        || shares(&about.files, &other.files))
            }
        };
        let is_resumed = |entry: &&Entry| {
            entry.closed_by.as_deref().and_then(state_of) == Some(State::Resumed) && entry.committed
        };
        self.entries.iter().filter(is_resumed).filter(is_same_thread).max_by_key(|it| it.recency())
    }

    /// The shortest natural way to name `entry` that finds it.
    pub fn short_name<'a>(&self, entry: &'a Entry) -> &'a str {
        let slug = slug_of(&entry.name);
        let finds_it =
            !slug.starts_with('-') && self.find(slug).is_ok_and(|found| found.name == entry.name);
        if finds_it { slug } else { &entry.name }
    }
}

fn comparable(name: &str) -> String {
    name.to_lowercase().replace([' ', '/', '_'], "-")
}

/// The whole title outranks being open, so that resuming twice does not close another record.
fn rank(entry: &Entry, wanted: &str) -> (bool, bool, bool) {
    // The same title parked twice is told apart by a number.
    let is_number = |rest: &str| rest.strip_prefix('-').is_some_and(|n| n.parse::<u32>().is_ok());
    let slug = comparable(slug_of(&entry.name));
    let is_titled =
        slug.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || is_number(rest));
    (state_of(&entry.name) == Some(State::Parked), is_titled, entry.is_open())
}
