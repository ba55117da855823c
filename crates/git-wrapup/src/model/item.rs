//! One thing that a session left, what is known of it, and what is proposed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    action::Action,
    headline::Headline,
    hold::{Hold, Holder},
    id::{Id, Kind},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Finished, and nothing is to be removed, or something keeps it.
    Landed,
    /// Live work.
    InFlight,
    /// Proved to be finished with.
    Debris,
    /// Known only to the conversation.
    Unrecorded,
    /// Found along the way, and belongs to other work.
    OutOfScope,
    /// Could not be checked. It authorises nothing.
    Unverified,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// Seen just now at its source.
    Observed,
    /// Deduced, or from an old fetch.
    Inferred,
    /// The person's to judge.
    Asked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    ThisSession,
    Earlier,
    OtherSession,
    Unknown,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Item {
    /// `KIND:NAME`.
    pub id: Id,
    pub kind: Kind,
    pub state: State,
    pub evidence: Evidence,
    pub reason: String,
    /// The full id of the commit that holds the work.
    pub landed_as: Option<String>,
    /// The target that has the work, such as `origin/release/1.x`.
    pub landed_in: Option<String>,
    /// Who or what the item waits for.
    pub waiting_on: Option<String>,
    pub owner: Owner,
    /// The agent's session that made it, or else the first that worked on it.
    pub session: Option<ItemSession>,
    /// When it was last worked on, in RFC 3339.
    #[serde(serialize_with = "as_date")]
    #[schemars(with = "Option<String>")]
    pub touched: Option<i64>,
    /// The size on disk of a scratch path, a container, an image, or a worktree that has a proposal.
    pub bytes: Option<u64>,
    /// The one proposal, which `apply` carries out.
    pub action: Option<Proposal>,
    /// Everything that still needs the item. It is removed only once all of these are released.
    #[schemars(with = "Vec<super::hold::HoldJson>")]
    pub holds: Vec<Hold>,
    /// Where a decision is to be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
    /// The repository that it is in, where a survey covers several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    #[serde(skip)]
    pub headline: Headline,
    /// What `discard` would do, if this can be dropped on purpose.
    #[serde(skip)]
    pub discard: Option<Proposal>,
    /// The session that worked on it last, if that is another.
    #[serde(skip)]
    pub last_session: Option<ItemSession>,
    /// What `explain` shows.
    #[serde(skip)]
    pub proof: Vec<Proof>,
    /// The items whose work this one is about. If its own owner is unknown, it takes theirs.
    #[serde(skip)]
    pub about: Vec<Id>,
    /// The folder that a container belongs to. It is debris once that folder is.
    #[serde(skip)]
    pub part_of: Option<Id>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ItemSession {
    /// `claude`, `codex`, `gemini` or `copilot`.
    pub agent: String,
    pub id: String,
    pub title: Option<String>,
    /// In RFC 3339.
    #[serde(serialize_with = "as_date")]
    #[schemars(with = "Option<String>")]
    pub started: Option<i64>,
    /// `inferred` where only a transcript or a time shows that the item is this session's.
    pub evidence: Evidence,
}

/// Writes seconds since 1970 in RFC 3339.
pub fn as_date<S: serde::Serializer>(seconds: &Option<i64>, to: S) -> Result<S::Ok, S::Error> {
    seconds.and_then(|it| jiff::Timestamp::from_second(it).ok()).serialize(to)
}

/// One fact behind a verdict, and a command with which anyone can check it.
#[derive(Debug, Clone)]
pub struct Proof {
    pub says: String,
    pub command: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Proposal {
    pub summary: String,
    pub undoable: bool,
    /// It is carried out only when its id is given: never by `--debris`, and never ticked.
    pub by_name: bool,
    /// The full text of what would be written. A secret in it is hidden, and a last line says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// Items whose proposals have to be carried out first.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub needs: Vec<Id>,
    /// The length of the longest chain of `needs`. A step with a lower rank runs earlier.
    #[serde(skip)]
    pub rank: usize,
    #[serde(skip)]
    pub action: Action,
}

impl Proposal {
    /// Local and undoable; change the fields where it is not.
    pub fn new(summary: impl Into<String>, action: impl Into<Action>) -> Self {
        Self {
            summary: summary.into(),
            undoable: true,
            by_name: false,
            preview: None,
            needs: Vec::new(),
            rank: 0,
            action: action.into(),
        }
    }

    #[must_use]
    pub fn by_name(self) -> Self {
        Self { by_name: true, ..self }
    }

    #[must_use]
    pub fn for_good(self) -> Self {
        Self { undoable: false, ..self.by_name() }
    }
}

impl Item {
    /// An observed item of unknown owner, with no proposal.
    pub fn new(
        kind: Kind,
        name: impl fmt::Display,
        state: State,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            id: kind.id(name),
            kind,
            state,
            evidence: Evidence::Observed,
            reason: reason.into(),
            landed_as: None,
            landed_in: None,
            waiting_on: None,
            owner: Owner::Unknown,
            action: None,
            home: None,
            repo: None,
            headline: Headline::default(),
            discard: None,
            proof: Vec::new(),
            session: None,
            last_session: None,
            touched: None,
            bytes: None,
            holds: Vec::new(),
            about: Vec::new(),
            part_of: None,
        }
    }

    pub fn set_landed(&mut self, landed: Option<&coda::target::Landed>) {
        (self.landed_as, self.landed_in) =
            landed.map(|it| (it.commit.to_string(), it.target.label())).unzip();
    }

    /// Whether it is a worktree whose work has all landed, whoever may still be using it.
    pub fn is_finished_worktree(&self) -> bool {
        self.kind == Kind::Worktree
            && self.landed_as.is_some()
            && self.state != State::Unverified
            && !self.holds.iter().any(|hold| matches!(hold.by, Holder::Work | Holder::Operation))
    }

    pub fn prove(&mut self, says: impl Into<String>, command: Option<String>) {
        self.proof.push(Proof { says: says.into(), command });
    }
}
