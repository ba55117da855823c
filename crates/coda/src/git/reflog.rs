//! Reads reflogs, which say when a branch was made and whether it ever moved.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Git, ObjectId, Repo, hex};
use crate::Result;

/// One entry of a reflog.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// Where the ref pointed afterwards.
    #[serde(with = "hex")]
    pub id: ObjectId,
    pub time: i64,
    pub message: String,
}

impl Move {
    /// The revision that a branch was made from, if this entry made it.
    pub fn made_from(&self) -> Option<&str> {
        let rest = self.message.strip_prefix("branch: ")?;
        rest.strip_prefix("Created from ").or(rest.strip_prefix("Reset to "))
    }
}

/// The reflogs of `refs`, newest move first, in one run of git. Each is `HEAD` or a
/// full name. Branches come back under their short names.
pub fn read<S: AsRef<str>>(git: Git, refs: &[S]) -> Result<HashMap<String, Vec<Move>>> {
    let mut logs: HashMap<String, Vec<Move>> = HashMap::new();
    if refs.is_empty() {
        return Ok(logs);
    }
    let listed = git
        .args(["log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=unix"])
        .args(["--format=%H %gD %gs", "--stdin", "--"])
        .input(refs.iter().flat_map(|name| [name.as_ref(), "\n"]).collect::<String>())
        .text()?;
    let parse = |row: &str| {
        let (id, rest) = row.split_once(' ')?;
        let (name, rest) = rest.split_once("@{")?;
        let (time, message) = rest.split_once("} ")?;
        let name = name.strip_prefix("refs/heads/").unwrap_or(name).to_owned();
        Some((
            name,
            Move { id: id.parse().ok()?, time: time.parse().ok()?, message: message.to_owned() },
        ))
    };
    for (name, step) in listed.split('\n').filter_map(parse) {
        logs.entry(name).or_default().push(step);
    }
    Ok(logs)
}

/// The stash list, newest first.
pub fn stashes(repo: &Repo) -> Result<Vec<Move>> {
    Ok(read(repo.git(), &["refs/stash"])?.into_values().next().unwrap_or_default())
}

/// The branch in a stash's message, which git words "On BRANCH: …" or "WIP on BRANCH: …".
pub fn stashed_on(message: &str) -> Option<&str> {
    message.split_once(": ")?.0.rsplit(' ').next()
}
