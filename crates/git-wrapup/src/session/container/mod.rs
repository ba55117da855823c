//! Containers and images that a session made, or that belong to one of its folders.

mod engine;
mod sort;

use std::{collections::HashMap, path::PathBuf};

use coda::{Error, Result};
pub use engine::Engine;
use engine::{Container, Stock};
pub use sort::sort;

use super::{
    ledger::Claim,
    shared::Memo,
    witness::{self, Witness},
};
use crate::{
    item::Kind,
    local::{Contents, Local},
    survey::Unchecked,
};

pub type Facts = std::result::Result<Seen, Unchecked>;

#[derive(Debug)]
pub struct Seen {
    stock: Stock,
    /// The repository's worktrees and the sessions' scratch folders.
    folders: Vec<PathBuf>,
    /// Compose folders that no longer exist.
    gone: Vec<PathBuf>,
    /// What each listed container has written over its image.
    sizes: HashMap<String, u64>,
}

/// Why a container or an image is listed.
enum Tie<'a> {
    Claimed(&'a Witness),
    Folder(&'a PathBuf),
    /// It was not there when this session began, which is no proof that the session made it.
    Appeared,
}

/// What the engine has been asked so far.
#[derive(Default)]
pub struct Known {
    /// By whether a session has a say.
    stock: Memo<bool, Result<Stock>>,
    sizes: Memo<Vec<String>, HashMap<String, u64>>,
}

pub fn look(
    local: &Local,
    witnesses: &[Witness],
    scratch: &[PathBuf],
    offline: bool,
    known: &Known,
) -> Facts {
    let claims = || witnesses.iter().flat_map(Witness::claims);
    let unchecked = |error: Error| {
        let is_missed =
            claims().any(|claim| matches!(claim, Claim::Container(_) | Claim::Image(_)));
        match is_missed || error.hint.is_some() {
            true => Unchecked::failed("containers", &error),
            false => Unchecked::routine("containers", error.message),
        }
    };
    let engine = Engine::find().map_err(unchecked)?;
    if offline && !engine.is_local() {
        let why = "the engine is on the network, and this survey is offline";
        return Err(Unchecked::routine("containers", why));
    }
    let has_sessions = !witnesses.is_empty();
    let ask = || if has_sessions { engine.stock() } else { engine.compose_stock() };
    let stock = known.stock.get(has_sessions, ask).map_err(unchecked)?;
    let mut folders = scratch.to_vec();
    folders.extend(local.worktrees.iter().map(|worktree| worktree.path.clone()));
    // A worktree that has been removed may have left its containers behind.
    let visited = witnesses.iter().filter(|witness| witness.is_here).flat_map(Witness::claims);
    folders.extend(visited.filter_map(|claim| match claim {
        Claim::Worktree(path) if !path.exists() => Some(path.clone()),
        _ => None,
    }));
    // A worktree whose folder is missing may be on a disk that is not mounted.
    let is_away = |folder: &PathBuf| {
        let mut missing =
            local.worktrees.iter().filter(|one| matches!(one.contents, Contents::Missing));
        missing.any(|worktree| folder.starts_with(&worktree.path))
    };
    let projects = stock.containers.iter().filter_map(|container| container.folder.clone());
    let gone = projects.filter(|folder| !folder.exists() && !is_away(folder)).collect();
    let mut seen = Seen { stock, folders, gone, sizes: HashMap::new() };
    let listed = seen.stock.containers.iter().filter(|one| seen.tie(one, witnesses).is_some());
    let ids: Vec<_> = listed.map(|container| container.id.clone()).collect();
    seen.sizes = known.sizes.get(ids.clone(), || engine.sizes(ids));
    Ok(seen)
}

impl Seen {
    fn tie<'a>(&'a self, container: &Container, witnesses: &'a [Witness]) -> Option<Tie<'a>> {
        let by_ledger =
            self.by_ledger(&container.id, Claim::Container(container.id.clone()), witnesses);
        match (by_ledger, &container.folder) {
            (Some(Tie::Claimed(witness)), _) => Some(Tie::Claimed(witness)),
            (_, Some(folder)) => {
                let around = self.folders.iter().filter(|ours| folder.starts_with(ours));
                around.max_by_key(|ours| ours.as_os_str().len()).map(Tie::Folder)
            }
            (by_ledger, None) => by_ledger,
        }
    }

    fn by_ledger<'a>(&self, id: &str, claim: Claim, witnesses: &'a [Witness]) -> Option<Tie<'a>> {
        let claimants: Vec<_> = witnesses.iter().filter(|witness| witness.has(&claim)).collect();
        match claimants.first() {
            Some(first) => {
                claimants.iter().any(|witness| witness.is_here).then_some(Tie::Claimed(first))
            }
            None => (self.is_new_to(witness::this(witnesses)?, id)?).then_some(Tie::Appeared),
        }
    }

    fn is_new_to(&self, witness: &Witness, id: &str) -> Option<bool> {
        witness.baseline.as_ref()?.had(&self.stock.host, id).map(|had| !had)
    }
}

/// The claim on the container or image that `track` was given by name or id.
pub fn claimable(kind: Kind, name: &str) -> Result<(Claim, String)> {
    let stock = Engine::find()
        .and_then(|engine| engine.stock())
        .map_err(|error| error.or_hint("start Docker or Podman, or set DOCKER_HOST"))?;
    let found = if kind == Kind::Container {
        let found = stock.containers.iter().find(|one| one.is_called(name));
        found.map(|one| (Claim::Container(one.id.clone()), kind.id(&one.name)))
    } else {
        let found = stock.images.iter().find(|one| one.is_called(name));
        found.map(|one| (Claim::Image(one.id.clone()), kind.id(one.name())))
    };
    found.ok_or_else(|| {
        Error::new(format!("the engine has no {kind} {name}"))
            .hint("give its name, or at least 12 digits of its id")
    })
}
