//! What sending saved work would take off this machine, and what of that looks like a secret.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use gix_object::Kind;
use itertools::Itertools;

use super::{disk::OnDisk, snapshot::Snapshot};
use crate::{
    Result,
    git::{self, ObjectId, Objects, Repo, Trees, short},
    secret,
};

const LFS_POINTER: &[u8] = b"version https://git-lfs";

#[derive(Debug, Default, Clone)]
pub struct Outgoing {
    /// The id and the subject of each, newest first.
    pub commits: Vec<String>,
    /// The files that those commits and the stashes change.
    pub committed: BTreeSet<PathBuf>,
    /// Staged, changed and untracked.
    pub uncommitted: BTreeSet<PathBuf>,
    /// The message of each.
    pub stashes: Vec<String>,
    pub bytes: u64,
    /// A sentence for each place that has something that looks like a secret. None repeats the secret.
    pub secrets: BTreeSet<String>,
    /// The commits have files in Git LFS, whose contents are not sent.
    pub has_lfs_files: bool,
}

impl Outgoing {
    /// `theirs` are the commits that the remote is known to have.
    pub fn of(repo: &Repo, commit: ObjectId, theirs: &[ObjectId]) -> Result<Self> {
        let objects = repo.objects()?;
        let snapshot = Snapshot::read(&objects, commit)?;
        let theirs: String = theirs.iter().map(|tip| format!("^{tip}\n")).collect();
        let git = repo.git().args(["rev-list", "--stdin"]);
        let listed = git.input(format!("{commit}\n{theirs}")).text()?;
        let commits = listed.lines().filter_map(|id| id.parse::<ObjectId>().ok());
        let commits = commits.filter(|id| *id != commit).collect_vec();

        let mut search = Search { objects: &objects, seen: HashSet::new(), found: Self::default() };
        // Each stash is two or three commits, which say nothing to a reader.
        let mut in_stashes = HashSet::new();
        for stash in snapshot.stashes.iter().filter(|stash| commits.contains(&stash.id)) {
            let parents = objects.commit(&stash.id)?.parents;
            in_stashes.extend(parents.into_iter().skip(1).chain([stash.id]));
            search.found.stashes.push(secret::hide_all(&stash.message));
            search.text("the message of a stash", &stash.message);
        }
        for id in commits.iter().filter(|id| !in_stashes.contains(*id)) {
            let commit = objects.commit(id)?;
            search.found.commits.push(format!("{} {}", short(id), secret::hide(commit.subject())));
            search.text(&format!("the message of {}", short(id)), &commit.message);
        }
        for (commit, path, old, new) in changed_by(repo, &commits)? {
            let place = format!("{} in {}", path.display(), short(&commit));
            search.file(&place, &path, old, new)?;
            search.found.committed.insert(path);
        }
        for part in &snapshot.parts {
            let mut head = Trees::of(&objects, part.head)?;
            for change in &part.changes {
                let (path, old) = (&change.path, head.file(&change.path)?.map(|it| it.id));
                for id in change.blobs().filter(|id| Some(*id) != old) {
                    search.file(&path.to_string_lossy(), path, old, Some(id))?;
                }
                let is_sent = change.file != OnDisk::Unread || !change.index.is_empty();
                search.found.uncommitted.extend(is_sent.then(|| path.clone()));
            }
            part.merging.iter().for_each(|it| search.text("the merge's message", it.message()));
        }
        Ok(search.found)
    }
}

/// A commit, a path that it changes, and the blobs before and after.
type Edit = (ObjectId, PathBuf, Option<ObjectId>, Option<ObjectId>);

/// A merge counts only with what differs from all of its parents.
fn changed_by(repo: &Repo, commits: &[ObjectId]) -> Result<Vec<Edit>> {
    let git = repo.git().args(["diff-tree", "--stdin", "-r", "-z", "--raw", "--root", "-c"]);
    let input: String = commits.iter().map(|id| format!("{id}\n")).collect();
    let listed = git.args(["--no-renames", "--no-abbrev"]).input(input).bytes()?;
    let (mut fields, mut edits, mut commit) = (listed.split_str("\0"), Vec::new(), None);
    while let Some(field) = fields.next() {
        let ids = field.split_str(" ").filter_map(|id| ObjectId::from_hex(id).ok()).collect_vec();
        let blob = |id: Option<&ObjectId>| id.copied().filter(|id| !id.is_null());
        match commit.filter(|_| field.starts_with(b":")) {
            Some(commit) => {
                let path = git::path(fields.next().unwrap_or_default());
                edits.push((commit, path, blob(ids.first()), blob(ids.last())));
            }
            None => commit = ids.first().copied(),
        }
    }
    Ok(edits)
}

struct Search<'a> {
    objects: &'a Objects,
    seen: HashSet<ObjectId>,
    found: Outgoing,
}

impl Search<'_> {
    fn text(&mut self, place: &str, text: &str) {
        let shape = text.lines().find_map(secret::shape);
        self.found.secrets.extend(shape.map(|what| format!("{place} has {what}")));
    }

    /// Only the lines that `old` lacks are searched: the others have left already, or are searched
    /// where they were added.
    fn file(
        &mut self,
        place: &str,
        path: &Path,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<()> {
        let Some(new) = new else { return Ok(()) };
        let place = secret::hide(place);
        let by_name = secret::shape_of_path(path).filter(|_| old.is_none());
        self.found.secrets.extend(by_name.map(|what| format!("{place} is named like {what}")));
        let header = self.objects.header(&new).filter(|_| self.seen.insert(new));
        let Some((Kind::Blob, size)) = header else { return Ok(()) };
        self.found.bytes += size;
        let Ok(bytes) = self.objects.blob(&new) else {
            self.found.secrets.insert(format!("{place} is too large to check"));
            return Ok(());
        };
        self.found.has_lfs_files |= bytes.starts_with(LFS_POINTER);
        let old = old.and_then(|old| self.objects.blob(&old).ok()).unwrap_or_default();
        if let Some((line, what)) = secret::in_file(path, &bytes, &old) {
            self.found.secrets.insert(format!("{place} has {what} on line {line}"));
        }
        Ok(())
    }
}
