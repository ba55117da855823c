//! A write to a tracker, as data. The journal stores it, so its JSON is a stored format.

use std::{fmt, path::PathBuf};

use derive_more::Display;
use serde::{Deserialize, Serialize};

use coda::git::any_path;

/// The status that closing a Markdown ticket gives it.
pub const RESOLVED: &str = "resolved";
/// The folder of Markdown tickets where no doc names another.
pub const USUAL_TOP: &str = ".scratch";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrackerAction {
    pub summary: String,
    pub site: Option<Site>,
    /// Where the Markdown tickets are.
    pub folder: Option<Folder>,
    pub writes: Vec<Write>,
    /// The address of the issue that it has filed.
    pub filed: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "kebab-case")]
pub enum Write {
    /// `status` is what a Markdown ticket had before.
    Close {
        on: Key,
        status: Option<String>,
    },
    Unlabel {
        on: Key,
        label: String,
    },
    Comment {
        on: Key,
        text: String,
    },
    /// Adds a paragraph, and leaves what was said as it stands.
    Append {
        place: TextLocation,
        text: String,
    },
    /// Each link as it is, and as it is to be.
    Relink {
        place: TextLocation,
        links: Vec<(String, String)>,
    },
    File {
        title: String,
        body: String,
        label: Option<String>,
        is_local: bool,
    },
}

impl Write {
    pub fn on(&self) -> Option<&Key> {
        match self {
            Self::Close { on, .. } | Self::Unlabel { on, .. } | Self::Comment { on, .. } => {
                Some(on)
            }
            Self::Append { place, .. } | Self::Relink { place, .. } => Some(&place.on),
            Self::File { .. } => None,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::File { is_local: true, .. }) || matches!(self.on(), Some(Key::File(_)))
    }

    /// No forge lets whoever filed an issue take it back.
    pub fn is_reversible(&self) -> bool {
        !matches!(self, Self::File { is_local: false, .. })
    }
}

/// Something on a tracker that has a description and comments.
#[derive(Debug, Display, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Key {
    #[display("#{_0}")]
    Issue(u64),
    #[display("pull request {_0}")]
    Pull(u64),
    /// A Markdown ticket, by its path from the top of the worktree.
    File(String),
}

impl Key {
    /// Its number on a forge. No forge is asked about a file.
    pub fn number(&self) -> u64 {
        match self {
            Self::Issue(number) | Self::Pull(number) => *number,
            Self::File(_) => 0,
        }
    }

    /// What follows the kind in its item's id.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.clone(),
            _ => self.number().to_string(),
        }
    }
}

/// A description, or one comment under it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TextLocation {
    pub on: Key,
    pub comment: Option<u64>,
}

impl fmt::Display for TextLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.comment {
            Some(id) => write!(f, "comment {id} on {}", self.on),
            None => self.on.fmt(f),
        }
    }
}

/// One repository on a forge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub kind: ForgeKind,
    /// Where the forge's pages start: `https://github.com`, `http://box:3000/gitea`.
    pub base: String,
    /// `owner/name`; on GitLab, with any subgroups between.
    pub slug: String,
}

#[derive(Debug, Display, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    /// Forgejo too.
    Gitea,
    GitLab,
}

/// Where the Markdown tickets are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    #[serde(with = "any_path")]
    pub root: PathBuf,
    /// The repository's own word for `wontfix`.
    pub declined: Option<String>,
    /// The folder in `root` that holds them all.
    #[serde(default = "usual_top")]
    pub top: String,
    /// The path, from `root`, of the ticket that is to be filed.
    pub new_ticket: Option<String>,
}

fn usual_top() -> String {
    USUAL_TOP.into()
}
