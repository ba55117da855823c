//! A hold: something still needs an item.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::id::{Id, Kind};

/// What needs an item. Holds are listed in this order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// A rebase, a merge or the like is under way.
    Operation,
    /// The person's own work in it, which no commit or remote has.
    Work,
    /// `git worktree lock`.
    Lock,
    /// Where it is: it has a mount point in it, say, or git tracks it.
    Location,
    /// The main worktree, which has the branch checked out.
    Checkout,
    /// A name or a setting that says to keep it.
    Mark(String),
    /// Another tool that keeps its own data in it.
    Tool(&'static str),
    /// A setting of git's, or a symbolic ref, that points to it.
    Git(String),
    /// A rule of the forge's.
    Forge,
    Session(String),
    /// Another item. It need not be listed in the survey.
    Item(Id),
    /// A source that is there and could not be checked.
    Unchecked(&'static str),
}

/// What a hold makes of an item that would otherwise be debris.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It is landed if its work has, and otherwise in flight.
    Kept,
    /// It is in flight, whatever has landed.
    InUse,
    Unverified,
    /// It stays debris, and is removed only when the person selects it.
    NotSwept,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "HoldJson")]
pub struct Hold {
    pub by: Holder,
    pub why: String,
    /// How a person releases it, as the end of "To release it, …".
    pub release: String,
    pub effect: Effect,
    /// The item whose removal releases it. That may be the held item, if its own action does so.
    pub step: Option<Id>,
    /// Who or what is using the item, for `waiting_on`.
    pub user: Option<String>,
    /// What `discard` adds to its summary when it overrides this hold.
    pub warning: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct HoldJson {
    /// The id of the item that holds it, or a word such as `lock` or `session:ID`.
    by: String,
    /// Why, and how to release it.
    why: String,
}

impl Hold {
    pub fn new(by: Holder, why: impl Into<String>, release: impl Into<String>) -> Self {
        let (why, release) = (why.into(), release.into());
        Self { by, why, release, effect: Effect::Kept, step: None, user: None, warning: None }
    }

    /// A hold that removing the item `id` releases.
    pub fn until_removed(id: Id, why: impl Into<String>, release: impl Into<String>) -> Self {
        Self { step: Some(id.clone()), ..Self::new(Holder::Item(id), why, release) }
    }

    #[must_use]
    pub fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    #[must_use]
    pub fn used_by(self, user: impl Into<String>) -> Self {
        Self { user: Some(user.into()), ..self.with(Effect::InUse) }
    }

    pub fn explained(&self) -> String {
        format!("{}. To release it, {}", self.why, self.release)
    }
}

impl Holder {
    pub fn is_item(&self, kind: Kind) -> bool {
        matches!(self, Self::Item(id) if id.kind == kind)
    }
}

impl From<Hold> for HoldJson {
    fn from(hold: Hold) -> Self {
        Self { by: hold.by.to_string(), why: hold.explained() }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operation => f.write_str("operation"),
            Self::Work => f.write_str("work"),
            Self::Lock => f.write_str("lock"),
            Self::Location => f.write_str("location"),
            Self::Checkout => f.write_str("checkout"),
            Self::Mark(setting) => write!(f, "mark:{setting}"),
            Self::Tool(name) => write!(f, "tool:{name}"),
            Self::Git(name) => write!(f, "git:{name}"),
            Self::Forge => f.write_str("forge"),
            Self::Session(id) => write!(f, "session:{id}"),
            Self::Item(id) => id.fmt(f),
            Self::Unchecked(source) => write!(f, "unchecked:{source}"),
        }
    }
}
