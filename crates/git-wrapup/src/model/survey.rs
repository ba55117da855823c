//! What a survey is asked for, what each source finds, and what the survey reports.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use coda::{Error, Result, secret, text};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    hold::Hold,
    id::Id,
    item::{Evidence, Item, ItemSession, Owner},
};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Ask no remote and no forge.
    pub offline: bool,
    /// Keep only this session's items.
    pub mine: bool,
    /// It is one of the surveys of `--all`, which also list what sessions left outside any repository.
    pub all: bool,
    /// Cover the repositories below this folder, in place of those that `--all` covers.
    pub under: Option<&'a Path>,
    /// Keep only what was touched from this time on.
    pub since: Option<Timestamp>,
    /// The ids that a clean-up is about. The forge is asked only what decides those.
    pub only: &'a [String],
    /// Told what the survey is busy with.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Options<'_> {
    /// The option that makes a later command cover the same repositories as a survey of several.
    pub fn wide_flag(&self) -> String {
        let word = |path: &Path| text::shell_word(&path.to_string_lossy());
        let home = std::env::home_dir().filter(|home| home.parent().is_some());
        let under = |folder: &Path| match home.and_then(|home| folder.strip_prefix(home).ok()) {
            Some(rest) if rest.file_name().is_some() => format!("--under ~/{}", word(rest)),
            _ => format!("--under {}", word(folder)),
        };
        self.under.map_or("--all".into(), under)
    }

    /// The options that keep a later command to what this survey saw.
    pub fn flags(&self) -> String {
        let flags = [(self.mine, " --mine"), (self.offline, " --offline")];
        let since = self.since.map(|since| format!(" --since {since}"));
        flags
            .iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| *flag)
            .chain(since.as_deref())
            .collect()
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            offline: false,
            mine: false,
            all: false,
            only: &[],
            under: None,
            since: None,
            progress: &|_| {},
        }
    }
}

/// What `git wrapup survey --json` prints.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Survey {
    /// Rises only when a change would break a reader.
    pub version: u32,
    pub items: Vec<Item>,
    /// The ids that `apply --debris` takes, and that start ticked in the ritual.
    pub swept: Vec<Id>,
    pub threads: Vec<Thread>,
    pub unchecked: Vec<Unchecked>,
    pub next: Next,
    /// The size of the files that earlier clean-ups keep for undo. `free` deletes them.
    pub kept_bytes: u64,
    /// One for each repository, where a survey covers several.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub repositories: Vec<RepoTotals>,
    /// The threads as the ritual parks them.
    #[serde(skip)]
    pub live: Live,
    /// Whether the command belongs to a session, and when that began, in seconds since 1970.
    #[serde(skip)]
    pub has_session: bool,
    #[serde(skip)]
    pub session_start: Option<i64>,
    /// That session has said whether it has decisions, and findings.
    #[serde(skip)]
    pub is_handed_over: bool,
    /// With any, nothing is swept.
    #[serde(skip)]
    pub failed_fetches: Vec<Unchecked>,
}

/// What one repository has, in pieces of work: a branch counts as one with its worktree.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct RepoTotals {
    /// As in the `repo` of its items.
    pub path: String,
    /// The shortest end of the path that tells it from the others.
    pub name: String,
    pub debris: usize,
    pub live: usize,
    /// Live work that is uncommitted, not pushed or stashed.
    pub only_here: usize,
    /// Its open records.
    pub parked: usize,
    /// Everything else: what has landed and is kept, notes, and what could not be checked.
    pub other: usize,
    /// The size on disk of its debris.
    pub bytes: u64,
    pub kept_bytes: u64,
}

/// A proposed grouping of live work.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Thread {
    pub title: String,
    pub items: Vec<String>,
    pub files: Vec<String>,
    pub reason: String,
    pub evidence: Evidence,
    /// The command that parks it, once a title and `--next TEXT` are added.
    pub park: Suggestion,
}

/// A source that was not asked, or did not answer.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unchecked {
    pub what: String,
    pub why: String,
    /// Nothing went wrong, and nothing is to be done: the text report gives only its name.
    #[serde(skip)]
    pub routine: bool,
}

/// The lines that open the next session.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Next {
    /// For a shell.
    pub command: Suggestion,
    /// For an agent.
    pub prompt: String,
    /// They resume a parked thread.
    #[serde(skip)]
    pub resumes: bool,
    /// The command is `apply --debris`.
    #[serde(skip)]
    pub sweeps: bool,
}

impl Unchecked {
    pub fn routine(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), routine: true }
    }

    pub fn failed(what: impl Into<String>, error: &Error) -> Self {
        Self { what: what.into(), why: error.with_hint(), routine: false }
    }
}

/// What one source has made of its facts. No source sees another's findings.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// Each as if nothing held it: debris has its proposal.
    pub items: Vec<Item>,
    /// Holds on the items of any source. One on an id that no source lists is dropped.
    pub holds: Vec<(Id, Hold)>,
    pub owners: Vec<(Id, Owner)>,
    /// The session that made an item comes first.
    pub sessions: Vec<(Id, ItemSession)>,
    /// When items were worked on, where that may be later than their own source knows.
    pub touched: Vec<(Id, i64)>,
    pub remarks: Vec<(Id, Remark)>,
    pub unchecked: Vec<Unchecked>,
    /// With any, the verdicts rest on an older fetch that nobody chose to trust.
    pub failed_fetches: Vec<Unchecked>,
    pub kept_bytes: u64,
}

impl Findings {
    pub fn hold(&mut self, ids: impl IntoIterator<Item = Id>, hold: Hold) {
        self.holds.extend(ids.into_iter().map(|id| (id, hold.clone())));
    }
}

/// What one source knows about another's item. It changes no verdict.
#[derive(Debug, Clone)]
pub struct Remark {
    pub proof: String,
    /// For the reason of an item that is in flight.
    pub news: String,
    pub waiting_on: Option<String>,
}

/// The live work that no open record covers.
#[derive(Debug, Clone, Default)]
pub struct Live {
    /// This session's, or else the last day's: what to ask about.
    pub threads: Vec<coda::thread::Thread>,
    pub older: Vec<coda::thread::Thread>,
}

/// A command to suggest.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(into = "String")]
#[schemars(inline, description = "")]
pub struct Suggestion {
    /// Where it has to run, if that is not the person's folder.
    pub folder: Option<PathBuf>,
    /// What follows `git wrapup`, quoted for a shell.
    pub arguments: String,
}

impl Suggestion {
    pub fn new(arguments: impl Into<String>) -> Self {
        Self { folder: None, arguments: arguments.into() }
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = self.folder.as_ref().map(|it| text::shell_word(&it.to_string_lossy()));
        let folder = folder.map(|folder| format!("-C {folder} ")).unwrap_or_default();
        f.write_str(format!("git {folder}wrapup {}", self.arguments).trim_end())
    }
}

impl From<Suggestion> for String {
    fn from(suggestion: Suggestion) -> Self {
        suggestion.to_string()
    }
}

impl Survey {
    pub const VERSION: u32 = 1;

    /// The item that a person means by `typed`. Where that is unambiguous, the kind may be left out,
    /// a path may be relative, and a stash's id may be shortened.
    pub fn find(&self, typed: &str) -> Result<&Item> {
        let is_exact = |item: &&Item| typed.contains(&item.id.name) && item.id.to_string() == typed;
        if let Some(item) = self.items.iter().find(is_exact) {
            return Ok(item);
        }
        let fits = |item: &&Item| item.id.answers_to(typed);
        match self.items.iter().filter(fits).collect::<Vec<_>>()[..] {
            [item] => Ok(item),
            [] => Err(Error::new(format!("there is no item {typed}"))
                .hint("`git wrapup survey --full` lists the ids")),
            [one, other, ..] => {
                Err(Error::new(format!("{typed} could be {} or {}", one.id, other.id))
                    .hint("give the whole id"))
            }
        }
    }

    /// Reasons quote URLs, titles and file names. An id has to stay usable, so it is left as it is.
    pub(crate) fn hide_secrets(&mut self) {
        for preview in self.items.iter_mut().flat_map(|item| item.action.as_mut()?.preview.as_mut())
        {
            let shown = secret::hide(preview.as_str());
            if shown != *preview {
                *preview = format!("{shown}\n(What is hidden here would be written in full.)");
            }
        }
        let items = self.items.iter_mut().flat_map(|item| {
            let summaries =
                item.action.iter_mut().chain(&mut item.discard).map(|it| &mut it.summary);
            let holds = item.holds.iter_mut().flat_map(|it| [&mut it.why, &mut it.release]);
            summaries.chain(holds).chain(&mut item.waiting_on).chain([&mut item.reason])
        });
        let threads = self.threads.iter_mut().flat_map(|thread| {
            thread.files.iter_mut().chain([&mut thread.title, &mut thread.reason])
        });
        let unchecked = self.unchecked.iter_mut().flat_map(|it| [&mut it.what, &mut it.why]);
        for text in items.chain(threads).chain(unchecked) {
            *text = secret::hide(std::mem::take(text));
        }
    }
}
