//! Files and folders outside git: scratch, handoffs, and files that may be the deliverable.

mod birth;
mod bounds;
mod claims;
mod handoff;
mod sort;

use std::path::{Path, PathBuf};

pub use birth::{folder_birth, restore_birth};
pub use bounds::{Bounds, remote_objection};
use claims::PathClaim;
use coda::git::Repo;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub use sort::sort;

use super::{
    ledger::Claim,
    shared::Memo,
    site::Site,
    witness::{Standing, Witness},
};
use crate::{
    keep,
    local::{Local, nested::Nested},
    walk::{self, Tally},
};

/// A path that is throwaway.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scratch {
    pub path: PathBuf,
    /// When a folder was made, by which it is told from a later one of the same name. A file has
    /// no such identity, since an editor saves by replacing it.
    born: Option<Timestamp>,
    origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Origin {
    Tracked,
    Created,
    /// An agent's own scratch folder, which it makes anew whenever it likes.
    Pad,
}

impl Scratch {
    pub fn created(path: PathBuf) -> Self {
        Self { born: folder_birth(&path), path, origin: Origin::Created }
    }

    pub fn tracked(path: PathBuf) -> Self {
        Self { origin: Origin::Tracked, ..Self::created(path) }
    }

    pub fn pad(path: PathBuf) -> Self {
        Self { path, born: None, origin: Origin::Pad }
    }
}

#[derive(Debug)]
enum Purpose {
    Scratch(Scratch),
    Handoff(handoff::Work),
    Written,
}

#[derive(Debug, Clone)]
struct Contents {
    is_folder: bool,
    tally: Tally,
}

/// What has been looked into so far.
#[derive(Default)]
pub struct Known {
    contents: Memo<PathBuf, Contents>,
    work: Memo<PathBuf, Option<String>>,
}

#[derive(Debug)]
struct Found {
    path: PathBuf,
    purpose: Purpose,
    witness: usize,
    contents: Contents,
    /// Why it cannot be removed at all.
    obstacle: Option<String>,
    /// Why it may no longer be throwaway.
    doubt: Option<String>,
    /// It is too much to copy from its file system to the git directory's.
    is_too_large: bool,
}

#[derive(Debug, Default)]
pub struct Facts(Vec<Found>);

impl Facts {
    pub fn folders(&self) -> Vec<PathBuf> {
        let folders = self.0.iter().filter(|it| it.contents.is_folder && it.obstacle.is_none());
        folders.map(|found| found.path.clone()).collect()
    }
}

pub fn look(repo: &Repo, local: &Local, witnesses: &[Witness], known: &Known) -> Facts {
    let claims = if witnesses.is_empty() { Vec::new() } else { claims::all(witnesses) };
    if claims.is_empty() {
        return Facts::default();
    }
    let (bounds, site) = (Bounds::read(), Site::from(repo));
    let mut all: Vec<Found> = Vec::new();
    let mut folder: Option<&Path> = None;
    for PathClaim { path, claim, witness, at } in claims::standing(&claims, witnesses) {
        let is_covered = folder.is_some_and(|folder| path.starts_with(folder))
            && !matches!(claim, Claim::Handoff(..));
        // A scratch folder that was made into a worktree is listed as that.
        let is_worktree = local.worktrees.iter().any(|one| !one.is_main && one.path == *path);
        if is_covered || is_worktree || !keep::exists(path) {
            continue;
        }
        let purpose = match claim {
            Claim::Scratch(scratch) => Purpose::Scratch(scratch.clone()),
            Claim::Handoff(_, place) => {
                Purpose::Handoff(handoff::look(repo, local, path, place.as_ref(), *at, witnesses))
            }
            _ => Purpose::Written,
        };
        let contents = known.contents.get(path.clone(), || Contents::read(path));
        if let Purpose::Scratch(scratch) = &purpose {
            folder = if contents.is_folder { Some(path) } else { folder };
            if scratch.origin == Origin::Pad && contents.tally.bytes == 0 {
                continue;
            }
        }
        let (path, witness) = (path.clone(), *witness);
        let is_too_large =
            contents.tally.bytes > keep::MOST_COPIED && keep::needs_copy(&path, &repo.common_dir);
        let mut found =
            Found { path, purpose, witness, contents, obstacle: None, doubt: None, is_too_large };
        if !matches!(found.purpose, Purpose::Written) {
            let objection = bounds.objection(&found.path, Some(&site));
            found.obstacle = (objection.or_else(|| remote_objection(&found.path, repo)))
                .map(|why| format!("it {why}"))
                .or_else(|| found.other_user(&claims, witnesses))
                .or_else(|| found.detour())
                .or_else(|| found.part_of_repository());
            found.doubt = (found.change(&witnesses[witness]).map(str::to_owned))
                .or_else(|| known.work.get(found.path.clone(), || found.nested().work()));
        }
        all.push(found);
    }
    Facts(all)
}

impl Contents {
    fn read(path: &Path) -> Self {
        let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        Self { is_folder, tally: walk::measure(&[path.to_owned()], &[]) }
    }
}

impl Found {
    /// A link or a mount by way of which a removal would reach somebody else's files.
    fn detour(&self) -> Option<String> {
        let parent = self.path.parent()?;
        if !parent.canonicalize().is_ok_and(|real| real == parent) {
            return Some("a link now leads elsewhere on the way to it".into());
        }
        let mount = self.contents.is_folder.then(|| keep::mount_within(&self.path))??;
        Some(format!("{} is a mount point", mount.display()))
    }

    /// Names another live session that has something at, in or around this path.
    fn other_user(&self, claims: &[PathClaim], witnesses: &[Witness]) -> Option<String> {
        let overlaps = |other: &Path| other.starts_with(&self.path) || self.path.starts_with(other);
        let (at, other) = witnesses.iter().enumerate().find(|(at, witness)| {
            witness.standing == Standing::Other
                && (claims.iter().any(|made| made.witness == *at && overlaps(&made.path))
                    || witness.session.touched.iter().any(|site| site.root.starts_with(&self.path)))
        })?;
        Some(match at == self.witness {
            true => "kept until that session is over".into(),
            false => format!("{} uses it", other.name()),
        })
    }

    fn nested(&self) -> Nested<'_> {
        Nested::new(std::slice::from_ref(&self.path), &self.contents.tally)
    }

    fn part_of_repository(&self) -> Option<String> {
        match self.nested().foreign_worktree() {
            Some(worktree) => Some(format!("it holds the worktree {}", worktree.display())),
            None => Some(format!("git tracks it in {}", tracking(&self.path)?.root.display())),
        }
    }

    /// A sign that it is no longer what its session left.
    fn change(&self, witness: &Witness) -> Option<&'static str> {
        let is_replaced = match &self.purpose {
            Purpose::Scratch(scratch) => {
                scratch.origin != Origin::Pad && scratch.born != folder_birth(&self.path)
            }
            _ => self.contents.is_folder,
        };
        let is_changed = witness.standing == Standing::Over
            && witness
                .session
                .quiet_since()
                .is_some_and(|quiet| self.contents.tally.modified > quiet);
        (is_replaced.then_some("it has been replaced since"))
            .or(is_changed.then_some("it has been changed since that session ended"))
    }
}

/// The repository around `path` that tracks it or anything in it, or that cannot say.
pub fn tracking(path: &Path) -> Option<Site> {
    Site::holding(path.parent()?).filter(|site| site.tracks(path).unwrap_or(true))
}
