//! A snapshot of a repository's refs.

use std::{collections::BTreeMap, fs, path::Path};

use bstr::ByteSlice;
use gix_ref::{Target, file::loose::Reference};
use itertools::Itertools;

use super::{Git, ObjectId};
use crate::{Context, Result};

const PLACES: [&str; 4] = ["refs/heads", "refs/remotes", "refs/stash", "refs/wrapup"];

/// Branches, remote-tracking branches, the stash and `refs/wrapup/`, by full name. Tags are left
/// out, since a repository may have many thousands.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Refs {
    ids: BTreeMap<String, ObjectId>,
    /// From each symbolic ref to the ref that it points to.
    targets: BTreeMap<String, String>,
    /// The branch that this worktree is on, unless HEAD is detached or unborn.
    pub head: Option<String>,
}

/// Where a repository that has no reftable keeps its refs.
pub(super) struct RefFiles<'a> {
    pub git_dir: &'a Path,
    pub common_dir: &'a Path,
    pub hash: gix_hash::Kind,
    /// `core.precomposeUnicode` is set.
    pub are_precomposed: bool,
}

impl Refs {
    /// Reads `files` where it can, and otherwise asks `git`.
    pub(super) fn read(files: Option<RefFiles>, git: Git) -> Result<Self> {
        files.and_then(|it| Self::from_files(&it)).map_or_else(|| Self::from_git(git), Ok)
    }

    /// `None` if there is anything that only git can be trusted with: a reftable, a link, damage.
    fn from_files(files: &RefFiles) -> Option<Self> {
        if files.git_dir.join("HEAD").is_symlink() {
            return None;
        }
        // As git does, it reads the loose refs first, so that none is missed while they are being packed.
        let (mut ids, links) = loose(files)?;
        let store = gix_ref::file::Store::at(files.common_dir.to_owned(), files.hash);
        if let Some(packed) = store.open_packed_buffer().ok()? {
            for place in PLACES {
                for found in packed.iter_prefixed(place.into()).ok()? {
                    let found = found.ok()?;
                    let name = found.name.as_bstr().to_str().ok()?;
                    if is_listed(name) && !links.contains_key(name) {
                        ids.entry(name.to_owned()).or_insert(found.target());
                    }
                }
            }
        }
        let follow = |name: &str| {
            let end = links.get(name).map_or(name, String::as_str);
            (is_listed(end) && !links.contains_key(end)).then(|| end.to_owned())
        };
        let mut targets = BTreeMap::new();
        for name in links.keys() {
            let target = follow(name)?;
            if let Some(&id) = ids.get(&target) {
                ids.insert(name.clone(), id);
                targets.insert(name.clone(), target);
            }
        }
        let head = match target_in(&files.git_dir.join("HEAD"), "HEAD", files)? {
            Target::Symbolic(name) => Some(follow(name.as_bstr().to_str().ok()?)?),
            Target::Object(_) => None,
        };
        let head = head.filter(|name| ids.contains_key(name));
        let head = head.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Some(Self { ids, targets, head })
    }

    fn from_git(git: Git) -> Result<Self> {
        let listed = git
            .args(["for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)"])
            .args(PLACES)
            .text()?;
        let mut refs = Self::default();
        for line in listed.split_terminator('\n') {
            let (id, name, target) = line[1..].split(' ').next_tuple().unwrap_or_default();
            let id = id.parse().context("git listed a ref that cannot be read")?;
            if !target.is_empty() {
                refs.targets.insert(name.to_owned(), target.to_owned());
            }
            if line.starts_with('*') {
                refs.head = name.strip_prefix("refs/heads/").map(str::to_owned);
            }
            refs.ids.insert(name.to_owned(), id);
        }
        Ok(refs)
    }

    pub fn id(&self, full_name: &str) -> Option<ObjectId> {
        self.ids.get(full_name).copied()
    }

    pub fn branch(&self, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/heads/{name}"))
    }

    pub fn remote_branch(&self, remote: &str, name: &str) -> Option<ObjectId> {
        self.id(&format!("refs/remotes/{remote}/{name}"))
    }

    /// The refs under `prefix`, without it. Symbolic refs are only other names, and are left out.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, ObjectId)> + use<'_> {
        let prefix = prefix.to_owned();
        let refs = self.ids.range(prefix.clone()..);
        refs.filter(|(name, _)| !self.targets.contains_key(*name))
            .map_while(move |(name, id)| Some((name.strip_prefix(&prefix)?, *id)))
    }

    /// Each symbolic ref, and the ref that it points to.
    pub fn symbolic(&self) -> impl Iterator<Item = (&str, &str)> {
        self.targets.iter().map(|(name, target)| (name.as_str(), target.as_str()))
    }

    /// Local branches, by short name.
    pub fn branches(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        self.under("refs/heads/")
    }
}

fn is_listed(name: &str) -> bool {
    let mut rests = PLACES.iter().filter_map(|place| name.strip_prefix(place));
    rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The ids of the refs that have a file each, and where the symbolic ones among them point.
fn loose(files: &RefFiles) -> Option<(BTreeMap<String, ObjectId>, BTreeMap<String, String>)> {
    let (mut ids, mut links) = (BTreeMap::new(), BTreeMap::new());
    let places = PLACES.iter().map(|place| files.common_dir.join(place));
    let places = places.filter(|place| place.symlink_metadata().is_ok());
    for file in places.flat_map(|place| walkdir::WalkDir::new(place).follow_root_links(false)) {
        let file = file.ok()?;
        if file.file_type().is_dir() {
            continue;
        } else if !file.file_type().is_file() {
            return None;
        }
        let name = file.path().strip_prefix(files.common_dir).ok()?.to_str()?.to_owned();
        // A Mac's disk may spell an accent in another way than git does.
        if !name.is_ascii() && files.are_precomposed {
            return None;
        }
        match target_in(file.path(), &name, files)? {
            Target::Object(id) => drop(ids.insert(name, id)),
            Target::Symbolic(target) => {
                drop(links.insert(name, target.as_bstr().to_str().ok()?.to_owned()))
            }
        }
    }
    Some((ids, links))
}

fn target_in(file: &Path, name: &str, files: &RefFiles) -> Option<Target> {
    let bytes = &fs::read(file).ok()?;
    let target = Reference::try_from_path(name.try_into().ok()?, bytes, files.hash).ok()?.target;
    Some(target).filter(|target| target.try_id().is_none_or(|id| !id.is_null()))
}
