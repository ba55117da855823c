//! The kinds of item, and their ids.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IntoDeserializer};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Trunk,
    Changes,
    Commits,
    Worktree,
    Branch,
    RemoteBranch,
    Stash,
    Record,
    /// The work that was sent to a remote with a record that is closed now.
    SavedWork,
    Pr,
    Ci,
    Issue,
    Comment,
    Links,
    Release,
    Path,
    Handoff,
    Process,
    Container,
    Image,
    Decision,
    Finding,
    Event,
    /// What an earlier clean-up keeps so that it can be undone.
    Undo,
}

/// Written `KIND:NAME`, or `KIND:NAME@REPO` for another repository's item in a survey of several.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline, description = "")]
pub struct Id {
    pub kind: Kind,
    pub name: String,
    pub repo: Option<String>,
}

impl Kind {
    pub fn id(self, name: impl fmt::Display) -> Id {
        Id { kind: self, name: name.to_string(), repo: None }
    }

    /// Whether its items are named by an absolute path.
    pub fn is_path(self) -> bool {
        matches!(self, Self::Worktree | Self::Changes | Self::Path | Self::Handoff)
    }

    /// Whether its items belong to no repository, so that the surveys of several may list the same one.
    pub fn is_outside_git(self) -> bool {
        matches!(self, Self::Path | Self::Handoff | Self::Process | Self::Container | Self::Image)
    }
}

impl Id {
    /// Whether a person may mean it by this: its name with or without its kind, the beginning of a
    /// stash's hash, or any path to its folder.
    pub fn answers_to(&self, typed: &str) -> bool {
        let name = typed.strip_prefix(&format!("{}:", self.kind)).unwrap_or(typed);
        let is_hash = || {
            let hash = self
                .repo
                .as_ref()
                .map_or(Some(name), |repo| name.strip_suffix(repo)?.strip_suffix('@'));
            hash.or(Some(name)).is_some_and(|hash| hash.len() >= 4 && self.name.starts_with(hash))
        };
        let is_same_path = || {
            // The folder may have been removed, and the one above it not.
            let path = std::path::Path::new(name);
            let removed =
                || Some(path.parent()?.join(".").canonicalize().ok()?.join(path.file_name()?));
            path.canonicalize()
                .ok()
                .or_else(removed)
                .is_some_and(|path| path.to_string_lossy() == self.name)
        };
        self.short() == name
            || self.kind == Kind::Stash && is_hash()
            || self.kind.is_path() && is_same_path()
    }

    /// The id without its kind.
    pub fn short(&self) -> String {
        self.repo.as_ref().map_or(self.name.clone(), |repo| format!("{}@{repo}", self.name))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.short())
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

/// For an id that a person typed or that the journal stored. Neither names a repository.
impl TryFrom<String> for Id {
    type Error = serde::de::value::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (kind, name) = text.split_once(':').unwrap_or_default();
        Kind::deserialize(kind.into_deserializer()).map(|kind| kind.id(name))
    }
}
