//! What already existed when a session began.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use coda::{Result, git::Repo};
use serde::{Deserialize, Serialize};

use super::ledger::LedgerDir;
use crate::{
    model::action::Identity,
    system::{engine::Engine, stored},
};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// The tip of each local branch.
    pub branches: BTreeMap<String, String>,
    /// Linked worktrees, by the names of their git directories, which outlast a move.
    pub worktrees: BTreeSet<String>,
    pub stashes: BTreeSet<String>,
    pub processes: Vec<Identity>,
    /// `None` if no engine answered.
    engine: Option<EngineIds>,
}

/// The ids of an engine's containers and images.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct EngineIds {
    host: String,
    ids: BTreeSet<String>,
}

impl Baseline {
    pub fn save(repo: &Repo, session: &str) -> Result<()> {
        let refs = repo.refs()?;
        let list = repo.git().args(["rev-list", "--walk-reflogs", "refs/stash", "--"]);
        let stashes = refs.id("refs/stash").map(|_| list.text()).transpose()?.unwrap_or_default();
        let worktrees =
            fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let inventory = Engine::find().and_then(|engine| engine.inventory(true));
        let engine = inventory.ok().map(|inventory| {
            let containers = inventory.containers.into_iter().map(|container| container.id);
            let images = inventory.images.into_iter().map(|image| image.id);
            EngineIds { host: inventory.host, ids: containers.chain(images).collect() }
        });
        let baseline = Self {
            version: VERSION,
            branches: refs.branches().map(|(name, tip)| (name.into(), tip.to_string())).collect(),
            worktrees: worktrees.map(|folder| worktree_name(&folder.path())).collect(),
            stashes: stashes.lines().map(str::to_owned).collect(),
            processes: Identity::all(),
            engine,
        };
        stored::write_json(&file(&repo.common_dir, session), &baseline)
    }

    pub fn read(common_dir: &Path, session: &str) -> Option<Self> {
        let bytes = fs::read(file(common_dir, session)).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|baseline: &Self| baseline.version == VERSION)
    }

    /// Whether the engine at `host` had this container or image, if that engine was asked.
    pub fn had(&self, host: &str, id: &str) -> Option<bool> {
        self.engine.as_ref().filter(|held| held.host == host).map(|held| held.ids.contains(id))
    }

    pub fn forget(common_dir: &Path, session: &str) {
        let _ = fs::remove_file(file(common_dir, session));
    }
}

pub fn worktree_name(git_dir: &Path) -> String {
    git_dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn file(common_dir: &Path, session: &str) -> PathBuf {
    LedgerDir::of_repository(common_dir).file(session, "before")
}
