//! Commits whose messages say that they take another back.

use crate::git::{Commit, ObjectId, Objects};

const BY_ID: &str = "This reverts commit ";

#[derive(Default)]
pub struct Reverts(Vec<(ObjectId, Commit)>);

impl Reverts {
    pub fn among(objects: &Objects, ids: impl Iterator<Item = ObjectId>) -> Self {
        let mut reverts = Self::default();
        for (id, commit) in ids.filter_map(|id| Some((id, objects.commit(&id).ok()?))) {
            reverts.note(id, &commit);
        }
        reverts
    }

    /// Adds a commit, if it is one.
    pub fn note(&mut self, id: ObjectId, commit: &Commit) {
        self.0.extend(is_revert(commit).then(|| (id, commit.clone())));
    }

    /// Those that say that they revert `id`. A forge's button names the pull request, and a squash
    /// of that may keep only the title.
    pub fn naming(&self, objects: &Objects, id: &ObjectId, pull: Option<&str>) -> Vec<ObjectId> {
        let commit = self.0.first().and_then(|_| objects.commit(id).ok());
        let Some(commit) = commit else { return Vec::new() };
        let by_title = format!("Revert \"{}\"", commit.subject());
        let names_pull = |line: &str| {
            (line.starts_with("Reverts ") || line.starts_with("This reverts merge request "))
                && pull.is_some_and(|pull| line.trim_end().ends_with(pull))
        };
        let names_it = |text: &str| text.starts_with(&by_title) || text.lines().any(names_pull);
        let undoes =
            |it: &Commit| names_id(it, id) || it.time >= commit.time && names_it(&it.message);
        let undoing = self.0.iter().filter(|(other, revert)| other != id && undoes(revert));
        undoing.map(|(other, _)| *other).collect()
    }

    /// The same, less those that have been reverted in turn.
    pub fn of(&self, objects: &Objects, id: &ObjectId, pull: Option<&str>) -> Vec<ObjectId> {
        let mut reverts = self.naming(objects, id, pull);
        reverts.retain(|revert| !self.0.iter().any(|(_, other)| names_id(other, revert)));
        reverts
    }
}

/// `git revert --reference` shortens the id.
fn names_id(revert: &Commit, id: &ObjectId) -> bool {
    revert.message.split(BY_ID).skip(1).any(|rest| {
        let digits = rest.split(|c: char| !c.is_ascii_hexdigit()).next().unwrap_or_default();
        digits.len() >= 7 && id.to_string().starts_with(digits)
    })
}

pub fn is_revert(commit: &Commit) -> bool {
    ["Revert \"", "This reverts ", "\nReverts "].iter().any(|mark| commit.message.contains(mark))
}
