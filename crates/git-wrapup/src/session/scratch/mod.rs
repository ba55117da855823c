//! Files and folders outside git: scratch, handoffs, and files that may be the deliverable.

mod birth;
mod bounds;
mod clone;
mod handoff;
mod sort;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

pub use birth::{folder_birth, restore_birth};
pub use bounds::{Bounds, remote_objection};
use coda::git::{Git, Repo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub use sort::sort;

use super::{
    caller,
    ledger::Claim,
    record::IDLE,
    site::Site,
    witness::{self, Standing, Witness},
};
use crate::{keep, local::Local};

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

#[derive(Debug)]
struct Found {
    path: PathBuf,
    purpose: Purpose,
    witness: usize,
    is_folder: bool,
    size: u64,
    /// When anything in it last was.
    modified: i64,
    /// Why it cannot be removed at all.
    obstacle: Option<String>,
    /// Why it may no longer be throwaway.
    doubt: Option<String>,
}

#[derive(Debug, Default)]
pub struct Facts(Vec<Found>);

impl Facts {
    pub fn folders(&self) -> Vec<PathBuf> {
        self.0
            .iter()
            .filter(|found| found.is_folder && found.obstacle.is_none())
            .map(|found| found.path.clone())
            .collect()
    }
}

/// Every session's claims on paths, with its agent's scratch folders, each with the time of the claim.
fn claims(witnesses: &[Witness]) -> Vec<(usize, Claim, Timestamp)> {
    let claude = caller::variable("CLAUDE_CODE_SESSION_ID");
    let whose = |id: &str| {
        let named = witnesses.iter().position(|witness| witness.session.id == id);
        named.or(witnesses.iter().position(|witness| {
            witness.standing == Standing::This && claude.as_deref() == Some(id)
        }))
    };
    let pads = bounds::scratchpads(|id| whose(id).is_some()).into_iter();
    let pads = pads.filter_map(|(id, path)| {
        Some((whose(&id)?, Claim::Scratch(Scratch::pad(path)), Timestamp::UNIX_EPOCH))
    });
    let made = witnesses.iter().enumerate().flat_map(|(at, witness)| {
        witness
            .session
            .claims
            .iter()
            .filter(|made| path_of(&made.claim).is_some())
            .map(move |made| (at, made.claim.clone(), made.at))
    });
    pads.chain(made).collect()
}

fn path_of(claim: &Claim) -> Option<&Path> {
    match claim {
        Claim::Scratch(Scratch { path, .. }) | Claim::Handoff(path, _) | Claim::Wrote(path) => {
            Some(path)
        }
        _ => None,
    }
}

pub fn look(repo: &Repo, local: &Local, witnesses: &[Witness]) -> Facts {
    if witnesses.is_empty() {
        return Facts::default();
    }
    let mut claims = claims(witnesses);
    if claims.is_empty() {
        return Facts::default();
    }
    // Of several claims on one path, the last in this order stands.
    claims.sort_by_key(|(witness, claim, at)| {
        let rank = (matches!(claim, Claim::Handoff(..)), !matches!(claim, Claim::Wrote(_)));
        (rank, std::cmp::Reverse(witnesses[*witness].standing), *at)
    });
    let listed = claims.iter().filter(|(witness, claim, _)| {
        let witness = &witnesses[*witness];
        let is_recent = witness::last_active(&witness.session)
            .is_some_and(|active| local.now - active < IDLE.as_secs() as i64);
        // With nothing to propose for a file that was merely written, it is news only for a day.
        witness.is_here
            && (!matches!(claim, Claim::Wrote(_))
                || witness.standing == Standing::This
                || is_recent && !witness.session.closed)
    });
    let by_path: BTreeMap<&Path, _> =
        listed.filter_map(|made| Some((path_of(&made.1)?, made))).collect();

    let (bounds, site) = (Bounds::read(), Site::from(repo));
    let mut all: Vec<Found> = Vec::new();
    let mut folder: Option<&Path> = None;
    for (path, (witness, claim, at)) in by_path {
        let is_covered = folder.is_some_and(|folder| path.starts_with(folder))
            && !matches!(claim, Claim::Handoff(..));
        let Ok(metadata) = fs::symlink_metadata(path) else { continue };
        // A scratch folder that was made into a worktree is listed as that.
        if is_covered
            || local.worktrees.iter().any(|worktree| !worktree.is_main && worktree.path == path)
        {
            continue;
        }
        let purpose = match claim {
            Claim::Scratch(scratch) => Purpose::Scratch(scratch.clone()),
            Claim::Handoff(_, position) => Purpose::Handoff(handoff::look(
                repo,
                local,
                path,
                position.as_ref(),
                *at,
                witnesses,
            )),
            _ => Purpose::Written,
        };
        let mut found = Found {
            path: path.to_owned(),
            purpose,
            witness: *witness,
            is_folder: metadata.is_dir(),
            size: 0,
            modified: 0,
            obstacle: None,
            doubt: None,
        };
        if !matches!(found.purpose, Purpose::Written) {
            let objection = bounds
                .objection(path, Some(&site))
                .or_else(|| remote_objection(path, repo))
                .map(|why| format!("it {why}"));
            found.obstacle = objection
                .or_else(|| found.other_user(&claims, witnesses))
                .or_else(|| found.detour());
        }
        found.inspect(&witnesses[*witness]);
        let is_unused_pad = found.size == 0
            && matches!(&found.purpose, Purpose::Scratch(scratch) if scratch.origin == Origin::Pad);
        if matches!(found.purpose, Purpose::Scratch(_)) && found.is_folder {
            folder = Some(path);
        }
        all.extend((!is_unused_pad).then_some(found));
    }
    Facts(all)
}

impl Found {
    /// A link or a mount by way of which a removal would reach somebody else's files.
    fn detour(&self) -> Option<String> {
        let parent = self.path.parent()?;
        if !parent.canonicalize().is_ok_and(|real| real == parent) {
            return Some("a link now leads elsewhere on the way to it".into());
        }
        let mount = self.is_folder.then(|| keep::mount_within(&self.path))??;
        Some(format!("{} is a mount point", mount.display()))
    }

    /// Names another live session that has something at, in or around this path.
    fn other_user(
        &self,
        claims: &[(usize, Claim, Timestamp)],
        witnesses: &[Witness],
    ) -> Option<String> {
        let overlaps = |other: &Path| other.starts_with(&self.path) || self.path.starts_with(other);
        let (at, other) = witnesses
            .iter()
            .enumerate()
            .filter(|(_, witness)| witness.standing == Standing::Other)
            .find(|(at, witness)| {
                claims
                    .iter()
                    .any(|(whose, claim, _)| whose == at && path_of(claim).is_some_and(overlaps))
                    || witness.session.touched.iter().any(|site| site.root.starts_with(&self.path))
            })?;
        Some(if at == self.witness {
            "kept until that session is over".into()
        } else {
            format!("{} uses it", other.name())
        })
    }

    /// Measures it, and looks for signs that it is more than scratch.
    fn inspect(&mut self, witness: &Witness) {
        let mut checkouts = Vec::new();
        for entry in walkdir::WalkDir::new(&self.path)
            .follow_root_links(false)
            .same_file_system(self.is_folder)
            .into_iter()
            .flatten()
        {
            if let Ok(found) = entry.metadata() {
                self.size += if found.is_file() { found.len() } else { 0 };
                let modified =
                    found.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
                self.modified = self.modified.max(modified.map_or(0, |time| time.as_second()));
            }
            if entry.file_name() == ".git" {
                checkouts.extend(entry.path().parent().and_then(Site::at));
            }
        }
        let Purpose::Scratch(scratch) = &self.purpose else { return };
        if let Some(worktree) =
            checkouts.iter().find(|site| !site.common_dir.starts_with(&self.path))
        {
            self.obstacle
                .get_or_insert(format!("it holds the worktree {}", worktree.root.display()));
        } else if let Some(site) = tracking(&self.path) {
            self.obstacle.get_or_insert(format!("git tracks it in {}", site.root.display()));
        }
        self.doubt = if scratch.origin != Origin::Pad && scratch.born != folder_birth(&self.path) {
            Some("it has been replaced since".into())
        } else if witness.standing == Standing::Over
            && witness::last_active(&witness.session)
                .is_some_and(|active| self.modified > active + witness::LONGEST_CALL)
        {
            Some("it has been changed since that session ended".into())
        } else {
            checkouts.iter().find_map(|site| {
                let work = clone::own_work(site, &self.path)?;
                Some(format!("the clone {} {work}", site.root.display()))
            })
        };
    }
}

/// The repository around `path` that tracks it or anything in it, or that cannot say.
pub fn tracking(path: &Path) -> Option<Site> {
    Site::holding(path.parent()?).filter(|site| {
        let listed =
            Git::at(&site.root).args(["--literal-pathspecs", "ls-files", "--"]).arg(path).bytes();
        !listed.is_ok_and(|files| files.is_empty())
    })
}
