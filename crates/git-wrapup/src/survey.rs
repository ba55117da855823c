//! Looks everywhere at once, then decides.

use std::collections::HashSet;

use coda::{Error, Result, git::Repo, secret};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    forge,
    item::{Evidence, Item, Kind, Owner},
    local::{self, Local},
    records, session, sort,
};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Ask no remote and no forge.
    pub offline: bool,
    /// Keep only this session's items.
    pub mine: bool,
    /// Told what the survey is busy with.
    pub progress: &'a (dyn Fn(&str) + Sync),
    /// Set where this is one of several surveys taken together.
    pub shared: Option<&'a session::Shared>,
}

impl Options<'_> {
    /// The options that keep a later command to what this survey saw.
    pub fn flags(&self) -> String {
        let flags = [(self.mine, " --mine"), (self.offline, " --offline")];
        flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect()
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { offline: false, mine: false, progress: &|_| {}, shared: None }
    }
}

/// What `git wrapup survey --json` prints.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Survey {
    /// Rises only when a change would break a reader.
    pub version: u32,
    pub items: Vec<Item>,
    pub threads: Vec<Thread>,
    pub unchecked: Vec<Unchecked>,
    pub next: Next,
    /// The threads as the ritual parks them.
    #[serde(skip)]
    pub live: records::Live,
    /// With any, nothing is swept: the verdicts rest on an older fetch that nobody chose to trust.
    #[serde(skip)]
    pub failed_fetches: Vec<Unchecked>,
}

/// A proposed grouping of live work.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Thread {
    pub title: String,
    pub items: Vec<String>,
    pub files: Vec<String>,
    pub reason: String,
    pub evidence: Evidence,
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
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Next {
    /// For a shell.
    pub command: String,
    /// For an agent.
    pub prompt: String,
}

impl Unchecked {
    pub fn routine(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), routine: true }
    }

    pub fn failed(what: impl Into<String>, error: &Error) -> Self {
        Self { what: what.into(), why: error.with_hint(), routine: false }
    }
}

/// All that the sources saw.
pub struct Facts {
    pub local: Local,
    pub forge: forge::Facts,
    pub records: records::Facts,
    pub session: session::Facts,
    pub unchecked: Vec<Unchecked>,
}

impl Facts {
    pub fn gather(repo: &Repo, options: &Options) -> Result<Self> {
        let refs = repo.refs()?;
        let forge = forge::begin(repo, &refs, options);
        let (local, listed) = std::thread::scope(|scope| {
            let listed = scope.spawn(|| records::list(repo, &refs));
            let local = local::look(repo, refs.clone(), options);
            (local, listed.join().expect("listing the records does not panic"))
        });
        let (mut local, unchecked) = local?;
        // A fetch may have brought more.
        let listed = if local.refs == refs { listed } else { records::list(repo, &local.refs) };
        let records = records::look(repo, &local, listed);
        let session = session::look(repo, &mut local, options);
        let forge = forge::finish(forge, repo, &mut local, options);
        local::inspect(repo, &mut local);
        Ok(Self { local, forge, records, session, unchecked })
    }

    /// Pure: no file, process or clock is consulted.
    pub fn decide(&self, options: &Options) -> Survey {
        let mut survey = Survey {
            version: 1,
            items: sort::items(&self.local),
            threads: Vec::new(),
            live: records::Live::default(),
            failed_fetches: self.local.failed_fetches.clone(),
            unchecked: self.unchecked.clone(),
            next: Next { command: "git wrapup".into(), prompt: "/wrap-up".into() },
        };
        forge::sort(&self.forge, &self.local, &mut survey);
        records::sort(&self.records, &self.local, &mut survey);
        session::sort(&self.session, &self.local, &mut survey);
        session::inherit_owners(&self.forge, &mut survey.items);
        sort::settle(&mut survey.items);
        if !survey.failed_fetches.is_empty() {
            survey
                .items
                .iter_mut()
                .flat_map(|item| &mut item.action)
                .for_each(|it| it.by_name = true);
        }
        if options.mine {
            let unknown = survey.items.iter().filter(|item| item.owner == Owner::Unknown).count();
            if unknown > 0 {
                let left_out = Error::new(format!(
                    "{} of unknown owner left out",
                    coda::text::count(unknown, "item")
                ));
                survey.unchecked.push(Unchecked::failed(
                    "owners",
                    &left_out.hint("drop --mine, or begin sessions with `git wrapup start`"),
                ));
            }
            survey.items.retain(|item| item.owner == Owner::ThisSession);
        }
        records::conclude(&self.records, &self.local, options, &mut survey);
        survey.hide_secrets();
        survey
    }
}

impl Survey {
    pub fn take(repo: &Repo, options: &Options) -> Result<Self> {
        Ok(Facts::gather(repo, options)?.decide(options))
    }

    /// The item that `id` names. Where that is unambiguous, the kind may be left out, a path may be
    /// relative, and a stash's id may be shortened.
    pub fn find(&self, id: &str) -> Result<&Item> {
        if let Some(item) = self.items.iter().find(|item| item.id == id) {
            return Ok(item);
        }
        let fits = |item: &&Item| {
            let name = id.strip_prefix(&item.kind.id("")).unwrap_or(id);
            item.name() == name
                || match item.kind {
                    Kind::Stash => name.len() >= 4 && item.name().starts_with(name),
                    Kind::Worktree | Kind::Changes | Kind::Path | Kind::Handoff => {
                        std::fs::canonicalize(name)
                            .is_ok_and(|path| path.to_string_lossy() == item.name())
                    }
                    _ => false,
                }
        };
        match self.items.iter().filter(fits).collect::<Vec<_>>()[..] {
            [item] => Ok(item),
            [] => Err(Error::new(format!("there is no item {id}"))
                .hint("`git wrapup survey --full` lists the ids")),
            [one, other, ..] => {
                Err(Error::new(format!("{id} could be {} or {}", one.id, other.id))
                    .hint("give the whole id"))
            }
        }
    }

    /// The debris that is local and can be undone, and needs nothing that is not.
    pub fn swept(&self) -> Vec<&Item> {
        let mut swept: Vec<&Item> = self.items.iter().filter(|item| item.is_swept()).collect();
        loop {
            let ids: HashSet<&String> = swept.iter().map(|item| &item.id).collect();
            swept.retain(|item| {
                item.action.iter().flat_map(|it| &it.needs).all(|need| ids.contains(need))
            });
            if swept.len() == ids.len() {
                return swept;
            }
        }
    }

    /// Reasons quote URLs, titles and file names. An id has to stay usable, so it is left as it is.
    fn hide_secrets(&mut self) {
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
            summaries.chain(&mut item.waiting_on).chain([&mut item.reason])
        });
        let threads = self.threads.iter_mut().flat_map(|thread| {
            thread.files.iter_mut().chain([&mut thread.title, &mut thread.reason])
        });
        let unchecked = self.unchecked.iter_mut().flat_map(|it| [&mut it.what, &mut it.why]);
        for text in items.chain(threads).chain(unchecked) {
            *text = secret::hide(std::mem::take(text));
        }
    }

    pub fn item_mut(&mut self, id: &str) -> Option<&mut Item> {
        self.items.iter_mut().find(|item| item.id == id)
    }
}
