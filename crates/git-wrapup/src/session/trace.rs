//! What a tool call names that it may have made. A trace proves nothing until it is checked.
//!
//! Traces are stored, in a ledger and in the cache of transcripts, so they hold only identifiers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trace {
    Path(PathBuf, Written),
    /// It ran git in this folder.
    Visit(PathBuf),
    /// It ran a git command there that makes or moves branches: these, and with `current` the one
    /// that is checked out.
    Branches {
        folder: PathBuf,
        names: Vec<String>,
        current: bool,
    },
    /// `git worktree add` was given this word, which may be the folder.
    Worktree(PathBuf),
    Stash(PathBuf),
    Url(String),
    Engine(EngineTrace),
    /// It may have left a process, in this process group or of one of these programs.
    Process {
        group: Option<u32>,
        programs: Vec<Fingerprint>,
    },
    /// It ran `git wrapup close`.
    Close,
}

/// What it takes to prove that a call created a path.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Written {
    /// Nothing more: the agent says so.
    Created,
    /// Nothing can: a tool of the agent's changed a file that was there.
    Edited,
    /// A new birth. A tool of the agent's wrote it, and may have replaced a file.
    Saved,
    /// A new birth. The command would have failed had the path been there.
    IfNew,
    /// A birth after the command was issued.
    IfAfterIssue,
    /// Nothing can: what it holds may be older than it is.
    Unproven,
}

/// The names that a command gave to a container engine, and those that it got back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EngineTrace {
    pub containers: Vec<Fingerprint>,
    pub images: Vec<Fingerprint>,
    /// Docker said that it had downloaded these.
    pub pulled: Vec<Fingerprint>,
    /// It started a Compose project from these folders.
    pub compose: Vec<PathBuf>,
}

/// Enough of a word's hash to know it again among a few names, and too little to give the word away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(u32);

impl Fingerprint {
    pub fn of(word: &str) -> Self {
        let digest = coda::text::digest(word);
        Self(digest.get(..6).and_then(|digits| u32::from_str_radix(digits, 16).ok()).unwrap_or(0))
    }
}
