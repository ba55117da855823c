//! The format of saved work.
//!
//! It is one commit. Its tree has `work.json`, which is a [`Snapshot`], and each blob that this names,
//! under its own id. Its parents are the commits that this names.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use gix_object::Kind;
use serde::{Deserialize, Serialize};

use super::{
    disk::{OnDisk, is_safe_path},
    merging::Merging,
};
use crate::{
    Context, Error, Result,
    git::{Entry, ObjectId, Objects, Staged, any_path, hex},
    text, versioned,
};

const VERSION: u32 = 1;
const LISTING: &str = "work.json";

/// The most bytes of changed and untracked files that are saved with one record.
pub(super) const MAX_BYTES: u64 = 250_000_000;
/// The most changed and untracked paths of one checkout that are saved.
pub(super) const MAX_PATHS: usize = 50_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub parts: Vec<Part>,
    /// Oldest first.
    pub stashes: Vec<Stash>,
    /// What was not saved and why, in a few words each.
    pub left_out: Vec<String>,
}

/// A branch or a detached HEAD, with what was not committed where it was checked out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub branch: Option<String>,
    /// The remote that the branch tracked, and its name there.
    pub upstream: Option<(String, String)>,
    /// `None` before the first commit.
    #[serde(with = "hex::option")]
    pub head: Option<ObjectId>,
    pub merging: Option<Merging>,
    pub changes: Vec<Change>,
}

/// A path at which the index or the worktree differed from HEAD, and what both had there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub index: Vec<Staged>,
    /// It was marked with `git add -N`.
    pub intended: bool,
    pub file: OnDisk,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stash {
    #[serde(with = "hex")]
    pub id: ObjectId,
    pub message: String,
}

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    rest: T,
}

impl Change {
    pub fn blobs(&self) -> impl Iterator<Item = ObjectId> {
        let staged = self.index.iter().filter(|it| it.mode != Staged::SUBMODULE);
        staged.map(|it| it.id).chain(self.file.blob())
    }

    pub(super) fn is_safe(&self) -> bool {
        let modes = [Staged::FILE, Staged::EXECUTABLE, Staged::LINK, Staged::SUBMODULE];
        let is_link = matches!(self.file, OnDisk::Link { .. })
            || self.index.iter().any(|it| it.mode == Staged::LINK);
        is_safe_path(&self.path, is_link)
            && self.index.iter().all(|it| it.stage <= 3 && modes.contains(&it.mode))
    }
}

impl Part {
    /// What to call it in a sentence.
    pub fn name(&self) -> &str {
        self.branch.as_deref().unwrap_or("a detached HEAD")
    }
}

impl Snapshot {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.parts.iter().flat_map(|part| &part.changes)
    }

    /// "fix/retry, 3 changed files, 1 stash"
    pub fn summary(&self) -> String {
        let files = self.changes().filter(|change| change.file != OnDisk::Unread).count();
        let counts = [(files, "changed file"), (self.stashes.len(), "stash")];
        let counts = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| text::count(*n, noun));
        let commits = |part: &Part| if part.changes.is_empty() { "the commits of " } else { "" };
        let names = self.parts.iter().map(|part| format!("{}{}", commits(part), part.name()));
        names.chain(counts).collect::<Vec<_>>().join(", ")
    }

    /// Whether it has a commit, a change or a stash that `earlier` lacks.
    pub(crate) fn adds_to(&self, earlier: &Self) -> bool {
        let old: HashMap<_, _> = earlier.changes().map(|it| (&it.path, it)).collect();
        !self.commits().is_subset(&earlier.commits())
            || self.changes().any(|it| old.get(&it.path).is_none_or(|old| old.file != it.file))
    }

    fn commits(&self) -> BTreeSet<ObjectId> {
        let merged = self.parts.iter().flat_map(|part| &part.merging).flat_map(Merging::commits);
        let heads = self.parts.iter().filter_map(|part| part.head);
        heads.chain(merged).chain(self.stashes.iter().map(|stash| stash.id)).collect()
    }

    fn blobs(&self) -> BTreeSet<ObjectId> {
        self.changes().flat_map(Change::blobs).collect()
    }

    pub fn write(&self, objects: &Objects) -> Result<ObjectId> {
        let listing = serde_json::to_vec(&Versioned { version: VERSION, rest: self });
        let listing = objects.write_blob(&listing.context("cannot list the work")?)?;
        let mut blobs = self.blobs();
        // git's index may name the empty blob without having stored it.
        if blobs.contains(&ObjectId::empty_blob(objects.hash)) {
            objects.write_blob(b"")?;
        }
        // A partial clone leaves such a blob to its remote.
        blobs.retain(|id| objects.has(id));
        let files = blobs.into_iter().map(|id| (id.to_string(), id));
        let files = files.chain([(LISTING.to_owned(), listing)]);
        let tree =
            objects.write_tree(files.map(|(name, id)| (name, Entry { mode: Staged::FILE, id })))?;
        objects.write_holder(tree, &self.commits(), "Saved work")
    }

    /// The commit may come from anyone, so all that it says is checked.
    pub fn read(objects: &Objects, commit: ObjectId) -> Result<Self> {
        let damaged = "the saved work is damaged";
        let holder = objects.commit(&commit)?;
        let listing = objects.entry(&holder.tree, LISTING.as_bytes())?;
        let listing = objects.blob(&listing.ok_or_else(|| Error::new(damaged))?.id)?;
        let snapshot: Self = versioned::parse(&listing, VERSION, "the saved work")?;
        let refused = |why: String| {
            Error::new(format!("the saved work is refused: {why}")).hint("nothing was changed")
        };
        if let Some(change) = snapshot.changes().find(|change| !change.is_safe()) {
            return Err(refused(format!("a worktree cannot hold {}", change.path.display())));
        }
        let upstreams = snapshot.parts.iter().flat_map(|part| &part.upstream);
        let names = upstreams.flat_map(|(remote, branch)| [remote, branch]);
        let names = snapshot.parts.iter().flat_map(|part| &part.branch).chain(names);
        if let Some(name) = names.into_iter().find(|name| !is_branch_name(name)) {
            return Err(refused(format!("{name} is not a valid branch name")));
        }
        if !snapshot.commits().iter().all(|commit| holder.parents.contains(commit)) {
            return Err(refused("it names a commit that it does not hold".into()));
        }
        Ok(snapshot)
    }

    /// Checks what [`Self::read`] leaves until files are to be written, since it costs a look at each.
    pub fn check_files(&self, objects: &Objects) -> Result<()> {
        let mut bytes = 0;
        for id in self.changes().filter_map(|change| change.file.blob()) {
            let Some((Kind::Blob, size)) = objects.header(&id) else {
                return Err(Error::new(format!("the saved work lacks the file {id}")));
            };
            bytes += size;
        }
        // A filter, or a write while it was being saved, may have made a file larger.
        if bytes > 2 * MAX_BYTES || self.parts.iter().any(|part| part.changes.len() > MAX_PATHS) {
            return Err(Error::new(
                "the saved work is refused: it is larger than `park` ever saves",
            ));
        }
        Ok(())
    }
}

fn is_branch_name(name: &str) -> bool {
    let full = format!("refs/heads/{name}");
    // git takes these two for other branches.
    !["@", "-"].contains(&name)
        && gix_validate::reference::branch_name(full.as_str().into()).is_ok()
}
