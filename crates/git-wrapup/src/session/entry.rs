//! What a ledger can say. Its JSON is a stored format.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{host::Host, trace::Trace};
use crate::{
    model::{Kind, action::Identity},
    system::checkout::{Checkout, Position},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// `start` ran, or the agent's hook.
    Began,
    Agent(Host),
    /// Only in the user's file: the session has a file in this repository too.
    Touched(Checkout),
    /// Where a hook saw it working.
    At(Position),
    /// Where `start` ran.
    StartedAt(Position),
    /// The program of its agent.
    Program(String),
    Made(Claim),
    /// A command that had not ended when its hook ran. What it goes on to make is looked for later.
    Background {
        issued: Timestamp,
        folder: PathBuf,
        traces: Vec<Trace>,
    },
    Asked(NoteKind),
    Greeted,
    Ended,
    /// Ended by `close`, which is to say that somebody checked.
    Closed,
}

/// Something that a session made, or took as its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
    Branch(String),
    Worktree(PathBuf),
    /// By its commit's id.
    Stash(String),
    /// It wrote files in this worktree.
    Changes(PathBuf),
    Scratch(Scratch),
    /// A file outside any repository that may be the deliverable.
    Wrote(PathBuf),
    /// With the place where the work that it hands over was going on.
    Handoff(PathBuf, Option<Position>),
    Process(Identity),
    Container(String),
    Image(String),
    /// A container or an image that its command brought up or pulled. That names an owner, and proves nothing.
    Likely(String),
    Url(String),
}

/// A path that is throwaway.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scratch {
    pub path: PathBuf,
    /// When a folder was made, by which it is told from a later one of the same name. A file has
    /// no such identity, since an editor saves by replacing it.
    pub born: Option<Timestamp>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Tracked,
    Created,
    /// An agent's own scratch folder, which it makes anew whenever it likes.
    Pad,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    /// Something that was settled, and is written nowhere
    Decision,
    /// A problem that turned up, and belongs to other work
    Finding,
}

impl NoteKind {
    pub fn item(self) -> Kind {
        match self {
            Self::Decision => Kind::Decision,
            Self::Finding => Kind::Finding,
        }
    }
}
