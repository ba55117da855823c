//! Drops or restores many stashes in one edit of the stash's reflog.
//!
//! git rewrites that whole file for each stash that it drops. The newest stash is also a ref, and is
//! always left to git.

use std::{collections::HashSet, fs};

use bstr::ByteSlice;
use coda::{
    Context, Result, file,
    git::{ObjectId, Repo},
};

use crate::model::action::DropStash;

/// The reflog as it was read. With reftable there is no such file.
pub struct StashList(Vec<u8>);

/// A line of a reflog is `OLD NEW WHO WHEN`, a tab, and the message.
struct ReflogLine<'a> {
    id: ObjectId,
    who_and_when: &'a [u8],
    message: &'a [u8],
}

const FILE: &str = "logs/refs/stash";

impl StashList {
    pub fn read(repo: &Repo) -> Option<Self> {
        fs::read(repo.common_dir.join(FILE)).ok().filter(|_| !repo.has_reftable()).map(Self)
    }

    /// All but the newest stash, oldest first, and then the newest.
    fn lines(&self) -> Result<(Vec<ReflogLine<'_>>, ReflogLine<'_>)> {
        let lines: Option<Vec<_>> = self.0.lines().map(ReflogLine::parse).collect();
        let split = lines.and_then(|mut lines| lines.pop().map(|newest| (lines, newest)));
        split.ok_or("it is damaged").context("cannot read the stash list")
    }

    /// Removes these stashes, unless one is the newest. Returns those that it removed.
    pub fn remove(&self, repo: &Repo, stashes: &[&DropStash]) -> Result<HashSet<ObjectId>> {
        let (older, newest) = self.lines()?;
        let wanted: HashSet<_> = stashes.iter().map(|stash| stash.id).collect();
        let mut removed = HashSet::new();
        // Of a stash that is listed twice, only the newer entry goes.
        let mut goes = |id| id != newest.id && wanted.contains(&id) && removed.insert(id);
        let kept: Vec<_> = older.iter().rev().filter(|line| !goes(line.id)).collect();
        self.replace(repo, kept.into_iter().rev().chain([&newest]))?;
        Ok(removed)
    }

    /// Puts these stashes, oldest first, right below the newest.
    pub fn insert(&self, repo: &Repo, stashes: &[&DropStash]) -> Result<()> {
        let (mut lines, newest) = self.lines()?;
        for DropStash { id, message } in stashes {
            lines.push(ReflogLine { id: *id, message: message.as_bytes(), ..newest });
        }
        self.replace(repo, lines.iter().chain([&newest]))
    }

    fn replace<'a>(
        &self,
        repo: &Repo,
        lines: impl Iterator<Item = &'a ReflogLine<'a>>,
    ) -> Result<()> {
        let (mut text, mut old) = (Vec::new(), repo.hash().null());
        for ReflogLine { id, who_and_when, message } in lines {
            text.extend(
                [format!("{old} {id} ").as_bytes(), who_and_when, b"\t", message, b"\n"].concat(),
            );
            old = *id;
        }
        let [log, name] = [FILE, "refs/stash"].map(|path| repo.common_dir.join(path));
        file::swap_reflog(&log, &name, &self.0, &text)
    }
}

impl<'a> ReflogLine<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (head, message) = line.split_once_str("\t").unwrap_or((line, b""));
        let (id, who_and_when) = head.split_once_str(" ")?.1.split_once_str(" ")?;
        Some(Self { id: ObjectId::from_hex(id).ok()?, who_and_when, message })
    }
}
