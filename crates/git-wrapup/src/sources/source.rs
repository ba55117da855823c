//! The shape of a source, and what every source is given.

use std::{
    collections::HashMap,
    hash::Hash,
    path::{Path, PathBuf},
    sync::Mutex,
};

use coda::{
    Result,
    git::{Repo, reflog::Move},
    store::{Entry, Records},
};

use crate::{
    local::Local,
    model::{Findings, Id},
    roster::Machine,
    session::participant::{self, Participant, Relation},
    system::walk::Tally,
};

/// What one source has observed.
pub trait Facts {
    /// Pure: no file, process or clock is consulted.
    fn classify(&self, basis: &Basis) -> Findings;

    /// The files and folders that its items are, so that later sources can see what uses them.
    fn paths(&self, _repository: &Local) -> Vec<ItemPath> {
        Vec::new()
    }
}

/// What a source observes with.
pub struct Input<'a> {
    pub repo: &'a Repo,
    pub offline: bool,
    pub cache: &'a Cache,
    pub basis: &'a Basis<'a>,
}

/// The facts that all sources share. None changes them.
pub struct Basis<'a> {
    pub local: &'a Local,
    pub records: &'a Result<Records>,
    /// The first and the last move of each local branch.
    pub reflogs: &'a HashMap<String, (Move, Move)>,
    pub participants: Vec<Participant>,
    pub paths: Vec<ItemPath>,
}

/// A linked worktree, a scratch path or a handoff.
pub struct ItemPath {
    pub id: Id,
    pub path: PathBuf,
    /// It is a folder that can be removed, so what runs in it is worth listing.
    pub is_workplace: bool,
}

impl Basis<'_> {
    pub fn this_session(&self) -> Option<&Participant> {
        participant::this(&self.participants)
    }

    /// The repository's worktrees, and the sessions' scratch folders.
    pub fn workplaces(&self) -> Vec<PathBuf> {
        let paths = self.paths.iter().filter(|it| it.is_workplace).map(|it| &it.path);
        paths.chain(self.local.main_worktree().map(|main| &main.path)).cloned().collect()
    }

    /// The items that are `path`, or have it inside.
    pub fn around(&self, path: &Path) -> impl Iterator<Item = Id> {
        self.paths.iter().filter(move |it| path.starts_with(&it.path)).map(|it| it.id.clone())
    }

    pub fn path_ids(&self) -> impl Iterator<Item = Id> {
        self.paths.iter().map(|it| it.id.clone())
    }

    /// The other sessions that are live.
    pub fn others(&self) -> impl Iterator<Item = &Participant> {
        self.participants.iter().filter(|it| it.relation == Relation::Other)
    }
}

/// What the surveys of several repositories have in common, and look at only once.
#[derive(Default)]
pub struct Cache {
    pub machine: Machine,
    pub tallies: Memo<PathBuf, Tally>,
    pub nested_work: Memo<PathBuf, Option<String>>,
    /// The open records of each repository.
    pub records: Memo<PathBuf, Vec<(PathBuf, Entry)>>,
    pub sizes: Memo<Vec<String>, HashMap<String, u64>>,
}

/// Answers that are worked out once. Whoever asks meanwhile waits for the first.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, question: K, answer: impl FnOnce() -> V) -> V {
        let mut known = self.0.lock().expect("looking does not panic");
        known.entry(question).or_insert_with(answer).clone()
    }
}

/// "on port 80", after `gap`; or with no ports, nothing.
pub fn on_ports(ports: &std::collections::BTreeSet<u16>, gap: &str) -> String {
    let ports: Vec<_> = ports.iter().map(u16::to_string).collect();
    match &ports[..] {
        [] => String::new(),
        [port] => format!("{gap}on port {port}"),
        _ => format!("{gap}on ports {}", coda::text::some_of(&ports, 4)),
    }
}
