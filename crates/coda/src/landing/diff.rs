//! Which files differ between two trees.

use std::cmp::Ordering;

use gix_object::{TreeRefIter, tree::EntryRef};

use super::reader::Reader;
use crate::{
    Context, Result,
    git::{Entry, ObjectId},
};

/// One file's difference; `None` where it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: Vec<u8>,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// The tree before a change, unless there was none, and the tree after it.
pub type Trees = (Option<ObjectId>, ObjectId);
/// Whether to look inside a folder.
type Enter<'a> = &'a dyn Fn(&[u8]) -> bool;

pub fn changes(reader: &mut Reader, trees: Trees, enter: Enter) -> Result<Vec<FileChange>> {
    let mut diff = Diff { reader, enter, path: Vec::new(), changes: Vec::new() };
    diff.trees(trees.0, Some(trees.1))?;
    Ok(diff.changes)
}

struct Diff<'a> {
    reader: &'a mut Reader,
    enter: Enter<'a>,
    /// The folder being compared: empty, or ending in `/`.
    path: Vec<u8>,
    changes: Vec<FileChange>,
}

impl Diff<'_> {
    fn trees(&mut self, before: Option<ObjectId>, after: Option<ObjectId>) -> Result<()> {
        if before == after || !(self.enter)(&self.path) {
            return Ok(());
        }
        let hash = self.reader.objects.hash;
        let mut read = |id: Option<ObjectId>| id.map(|id| self.reader.tree(&id)).transpose();
        let (old, new) = (read(before)?, read(after)?);
        let (mut old, mut new) =
            (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        let first = |bytes| {
            let mut entries = TreeRefIter::from_bytes(bytes, hash);
            let entry = entries.next().transpose().context("a tree is damaged");
            entry.map(|entry| (entry, entries.remaining_bytes()))
        };
        // Equal bytes are equal entries, which spares parsing all but the part that differs.
        while old != new {
            let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
            let (mut left, mut old_rest) = first(old)?;
            let length = old.len();
            while left.is_some() && length - old_rest.len() <= same {
                old = old_rest;
                (left, old_rest) = first(old)?;
            }
            new = &new[length - old.len()..];
            let (right, new_rest) = first(new)?;
            let order = match (&left, &right) {
                (Some(left), Some(right)) => left.cmp(right),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            self.entries(left.filter(|_| order.is_le()), right.filter(|_| order.is_ge()))?;
            old = if order.is_le() { old_rest } else { old };
            new = if order.is_ge() { new_rest } else { new };
        }
        Ok(())
    }

    /// Both have the same name, and either both are folders or neither is.
    fn entries(&mut self, left: Option<EntryRef>, right: Option<EntryRef>) -> Result<()> {
        let Some(either) = left.or(right) else { return Ok(()) };
        let (before, after) = (left.map(Entry::from), right.map(Entry::from));
        let length = self.path.len();
        self.path.extend_from_slice(either.filename);
        if either.mode.is_tree() {
            self.path.push(b'/');
            self.trees(before.map(|tree| tree.id), after.map(|tree| tree.id))?;
        } else if before != after {
            self.changes.push(FileChange { path: self.path.clone(), before, after });
        }
        self.path.truncate(length);
        Ok(())
    }
}
