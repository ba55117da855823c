//! Asks the engine.

use std::{collections::HashMap, path::PathBuf};

use coda::{ErrorKind, Result};

use super::facts::ContainerFacts;
use crate::{
    local::Contents,
    model::{Effect, Findings, Hold, Holder, Unchecked},
    session::{entry::Claim, participant::Participant},
    sources::source::{Basis, Facts, Input},
    system::engine::Engine,
};

/// The engine gave no answer. With `may_hold`, it is on this machine and may be using any path.
struct NoAnswer {
    unchecked: Unchecked,
    may_hold: bool,
}

pub fn observe(input: &Input) -> Box<dyn Facts> {
    let engine = Engine::find();
    let is_local = engine.as_ref().is_ok_and(Engine::is_local);
    if input.offline && engine.is_ok() && !is_local {
        let unchecked = Unchecked::routine(
            "containers",
            "the engine is on the network, and this survey is offline",
        );
        return Box::new(NoAnswer { unchecked, may_hold: false });
    }
    let is_reachable = engine.is_ok();
    let error = match engine.and_then(|engine| ask(&engine, input)) {
        Ok(facts) => return Box::new(facts),
        Err(error) => error,
    };
    let mut claims = input.basis.participants.iter().flat_map(Participant::claims);
    let is_missed = claims.any(|claim| matches!(claim, Claim::Container(_) | Claim::Image(_)));
    let may_hold = is_reachable && error.kind != ErrorKind::Absent;
    let routine =
        !is_missed && (error.kind == ErrorKind::Absent || may_hold && input.basis.paths.is_empty());
    Box::new(NoAnswer {
        unchecked: Unchecked { routine, ..Unchecked::failed("containers", &error) },
        may_hold,
    })
}

impl Facts for NoAnswer {
    fn classify(&self, basis: &Basis) -> Findings {
        let (why, release) = (
            "a container may be using it",
            "stop the engine or make it answer, or discard this item",
        );
        let hold =
            Hold::new(Holder::Unchecked("containers"), why, release).with(Effect::Unverified);
        let mut findings =
            Findings { unchecked: vec![self.unchecked.clone()], ..Findings::default() };
        findings.hold(basis.path_ids().filter(|_| self.may_hold), hold);
        findings
    }
}

fn ask(engine: &Engine, Input { basis, cache, .. }: &Input) -> Result<ContainerFacts> {
    let Basis { local, participants, .. } = basis;
    let has_sessions = !participants.is_empty();
    let inventory = cache.machine.inventory(engine, has_sessions)?;
    let mut folders = basis.workplaces();
    // A worktree that has been removed may have left its containers behind.
    let visited = participants.iter().filter(|it| it.is_here).flat_map(Participant::claims);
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
    let projects = inventory.containers.iter().filter_map(|container| container.folder.clone());
    let gone = projects.filter(|folder| !folder.exists() && !is_away(folder)).collect();
    let mut seen = ContainerFacts { inventory, folders, gone, sizes: HashMap::new() };
    let listed =
        seen.inventory.containers.iter().filter(|one| seen.tie(one, participants).is_some());
    let ids: Vec<_> = listed.map(|container| container.id.clone()).collect();
    seen.sizes = cache.sizes.get(ids.clone(), || engine.sizes(ids));
    Ok(seen)
}
