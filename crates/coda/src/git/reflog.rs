//! Reads reflogs, which say when a branch was made and whether it ever moved.

use std::{collections::HashMap, fs, path::Path};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Git, ObjectId, Refs, Repo, hex};
use crate::Result;

/// What a reflog says of a move that undo made. Such a move is no sign that anybody used the branch.
pub const UNDONE: &str = "wrapup: undo";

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

/// As [`read`], for the full names of refs that all worktrees share. Only where the refs are in a
/// reftable does it run git. There, undo leaves no moves of its own; here they are left out.
pub fn of_refs(repo: &Repo, refs: &[String]) -> Result<HashMap<String, Vec<Move>>> {
    if repo.has_reftable() {
        return read(repo.git(), refs);
    }
    let log = |name: &String| {
        let moves = in_file(&repo.common_dir, name).into_iter().rev();
        let moves: Vec<_> =
            moves.filter(|step| !step.id.is_null() && step.message != UNDONE).collect();
        let name = name.strip_prefix("refs/heads/").unwrap_or(name);
        (!moves.is_empty()).then(|| (name.to_owned(), moves))
    };
    Ok(refs.iter().filter_map(log).collect())
}

/// The reflog of `HEAD` or of a full name, oldest move first. `git_dir` is the one that has that ref.
/// Only where the refs are in a reftable does it run git.
pub fn of_ref(git_dir: &Path, name: &str) -> Vec<Move> {
    if git_dir.join("reftable").exists() {
        let log = read(Git::at(git_dir), &[name]).unwrap_or_default().into_values().next();
        return log.into_iter().flatten().rev().collect();
    }
    in_file(git_dir, name)
}

fn in_file(git_dir: &Path, name: &str) -> Vec<Move> {
    let file = fs::read(git_dir.join("logs").join(name)).unwrap_or_default();
    file.lines().filter_map(from_line).collect()
}

/// The oldest and the newest move of each local branch that has a reflog.
pub fn ends(repo: &Repo, refs: &Refs) -> HashMap<String, (Move, Move)> {
    let names = refs.branches().map(|(name, _)| name);
    if repo.has_reftable() {
        let names: Vec<_> = names.map(|name| format!("refs/heads/{name}")).collect();
        let logs = read(repo.git(), &names).unwrap_or_default().into_iter();
        return logs
            .filter_map(|(name, log)| Some((name, (log.last()?.clone(), log.first()?.clone()))))
            .collect();
    }
    let folder = repo.common_dir.join("logs/refs/heads");
    let ends = |name: &str| {
        let file = fs::read(folder.join(name)).ok()?;
        let moves = file.lines().filter_map(from_line).filter(|step| step.message != UNDONE);
        Some((name.to_owned(), (moves.clone().next()?, moves.clone().next_back()?)))
    };
    names.filter_map(ends).collect()
}

/// A line of a reflog's file is `OLD NEW NAME <ADDRESS> SECONDS ZONE`, a tab, and the message.
fn from_line(line: &[u8]) -> Option<Move> {
    let (head, message) = line.split_once_str("\t").unwrap_or((line, b""));
    Some(Move {
        id: ObjectId::from_hex(head.split_str(" ").nth(1)?).ok()?,
        time: head.rsplit_str(" ").nth(1)?.to_str().ok()?.parse().ok()?,
        message: message.to_str_lossy().into_owned(),
    })
}

/// The stash list, newest first.
pub fn stashes(repo: &Repo) -> Result<Vec<Move>> {
    Ok(read(repo.git(), &["refs/stash"])?.into_values().next().unwrap_or_default())
}

/// The branch in a stash's message, which git words "On BRANCH: …" or "WIP on BRANCH: …".
pub fn stashed_on(message: &str) -> Option<&str> {
    message.split_once(": ")?.0.rsplit(' ').next()
}
