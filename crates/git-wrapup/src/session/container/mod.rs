//! Containers and images that a session made, or that belong to one of its folders.

mod engine;

use std::path::PathBuf;

use bytesize::ByteSize;
use coda::{Error, Result, text};
pub use engine::Engine;
use engine::{Container, Image, Stock};

use super::{
    Action,
    ledger::Claim,
    witness::{self, Standing, Witness},
};
use crate::{
    item::{Evidence, Item, Kind, Owner, State},
    local::Local,
    survey::{Survey, Unchecked},
};

pub type Facts = std::result::Result<Seen, Unchecked>;

#[derive(Debug)]
pub struct Seen {
    stock: Stock,
    /// The repository's worktrees and the sessions' scratch folders.
    folders: Vec<PathBuf>,
    /// Compose folders that no longer exist.
    gone: Vec<PathBuf>,
}

/// Why a container or an image is listed.
enum Tie<'a> {
    Claimed(&'a Witness),
    Folder(&'a PathBuf),
    /// It was not there when this session began, which is no proof that the session made it.
    Appeared,
}

pub fn look(
    local: &Local,
    witnesses: &[Witness],
    mut folders: Vec<PathBuf>,
    offline: bool,
) -> Facts {
    let unchecked = |error: Error| match error.hint {
        None if !witnesses
            .iter()
            .flat_map(Witness::claims)
            .any(|claim| matches!(claim, Claim::Container(_) | Claim::Image(_))) =>
        {
            Unchecked::routine("containers", error.message)
        }
        _ => Unchecked::failed("containers", &error),
    };
    let engine = Engine::find().map_err(unchecked)?;
    if offline && !engine.is_local() {
        return Err(Unchecked::routine(
            "containers",
            "the engine is on the network, and this survey is offline",
        ));
    }
    let stock = if witnesses.is_empty() { engine.compose_stock() } else { engine.stock() }
        .map_err(unchecked)?;
    folders.extend(local.worktrees.iter().map(|worktree| worktree.path.clone()));
    // A worktree that has been removed may have left its containers behind.
    let visited = witnesses.iter().filter(|witness| witness.is_here).flat_map(Witness::claims);
    folders.extend(visited.filter_map(|claim| match claim {
        Claim::Worktree(path) if !path.exists() => Some(path.clone()),
        _ => None,
    }));
    let gone = stock
        .containers
        .iter()
        .filter_map(|container| container.folder.clone())
        .filter(|folder| !folder.exists())
        .collect();
    let mut seen = Seen { stock, folders, gone };
    let is_listed: Vec<_> = seen
        .stock
        .containers
        .iter()
        .map(|container| seen.tie(container, witnesses).is_some())
        .collect();
    let listed = seen
        .stock
        .containers
        .iter_mut()
        .zip(is_listed)
        .filter_map(|(container, is_listed)| is_listed.then_some(container));
    engine.measure(&mut listed.collect::<Vec<_>>());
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

    fn by_ledger<'a>(
        &self,
        id: &String,
        claim: Claim,
        witnesses: &'a [Witness],
    ) -> Option<Tie<'a>> {
        let claimants: Vec<_> = witnesses.iter().filter(|witness| witness.has(&claim)).collect();
        match claimants.first() {
            Some(first) => {
                claimants.iter().any(|witness| witness.is_here).then_some(Tie::Claimed(first))
            }
            None => (self.is_new_to(witness::this(witnesses)?, id)?).then_some(Tie::Appeared),
        }
    }

    fn is_new_to(&self, witness: &Witness, id: &String) -> Option<bool> {
        let before = witness
            .baseline
            .as_ref()?
            .engine
            .as_ref()
            .filter(|before| before.host == self.stock.host)?;
        Some(!before.ids.contains(id))
    }

    /// Adds what the tie says to an item that so far only describes its container or image.
    fn judge(
        &self,
        item: &mut Item,
        tie: &Tie,
        id: &String,
        witnesses: &[Witness],
        survey: &Survey,
    ) {
        let others = || witnesses.iter().filter(|witness| witness.standing == Standing::Other);
        let by_time = match witness::this(witnesses).and_then(|this| self.is_new_to(this, id)) {
            Some(true) if others().all(|other| self.is_new_to(other, id) == Some(false)) => {
                Owner::ThisSession
            }
            Some(false) | None
                if others()
                    .any(|other| other.is_here && self.is_new_to(other, id) == Some(true)) =>
            {
                Owner::OtherSession
            }
            Some(false) => Owner::Earlier,
            _ => Owner::Unknown,
        };
        let news = match tie {
            Tie::Claimed(witness) => {
                item.owner = witness.owner();
                item.state = State::Debris;
                format!("made by {}", witness.name())
            }
            Tie::Appeared => {
                (item.owner, item.evidence) = (by_time, Evidence::Inferred);
                "it appeared during this session".into()
            }
            Tie::Folder(folder) => {
                let ids = [Kind::Worktree, Kind::Path].map(|kind| kind.id(folder.display()));
                let theirs = survey.items.iter().find(|other| ids.contains(&other.id));
                item.owner = theirs
                    .map(|theirs| theirs.owner)
                    .filter(|owner| *owner == Owner::OtherSession || by_time == Owner::Unknown)
                    .unwrap_or(by_time);
                let is_finished = theirs.is_some_and(|theirs| theirs.state == State::Debris);
                (item.state, item.evidence) = if is_finished {
                    (State::Debris, Evidence::Observed)
                } else {
                    (State::InFlight, Evidence::Asked)
                };
                format!(
                    "from Compose in {}{}",
                    folder.display(),
                    if is_finished { ", which is finished with" } else { "" }
                )
            }
        };
        item.reason = format!("{}; {news}", item.reason);
        if item.owner == Owner::OtherSession {
            (item.state, item.action) = (State::InFlight, None);
        }
    }

    fn container(
        &self,
        container: &Container,
        tie: &Tie,
        witnesses: &[Witness],
        survey: &Survey,
    ) -> Item {
        let mut reason = if container.running { "running" } else { "stopped" }.to_owned();
        if !container.ports.is_empty() {
            let ports: Vec<_> = container.ports.iter().map(u16::to_string).collect();
            reason += &format!(", on port {}", text::some_of(&ports, 4));
        }
        if let Some(size) = container.size {
            reason += &format!(", {}", ByteSize(size).display().si());
        }
        let mut item = Item::new(Kind::Container, &container.name, State::InFlight, reason);
        let summary = if container.running {
            "stop and remove the container"
        } else {
            "remove the container"
        };
        item.action = Some(
            Action::RemoveContainer { host: self.stock.host.clone(), id: container.id.clone() }
                .for_good(summary),
        );
        item.touched = Some(container.created);
        self.judge(&mut item, tie, &container.id, witnesses, survey);
        if item.action.is_some()
            && container.folder.as_ref().is_some_and(|folder| self.gone.contains(folder))
        {
            (item.state, item.evidence) = (State::Debris, Evidence::Observed);
            item.reason += "; its folder is gone";
        }
        item.prove(
            item.reason.clone(),
            Some(format!("docker container inspect {}", text::shell_word(&container.id))),
        );
        item
    }

    fn image(&self, image: &Image, tie: &Tie, witnesses: &[Witness], survey: &Survey) -> Item {
        let mut item = Item::new(
            Kind::Image,
            image.name(),
            State::InFlight,
            ByteSize(image.size).display().si().to_string(),
        );
        let summary = match image.tags.len() {
            0 | 1 => "remove the image".to_owned(),
            _ => format!("remove the image, with the tags {}", image.tags.join(", ")),
        };
        let mut removal = Action::RemoveImage {
            host: self.stock.host.clone(),
            id: image.id.clone(),
            tags: image.tags.clone(),
        }
        .for_good(summary);
        let users: Vec<_> = self
            .stock
            .containers
            .iter()
            .filter(|container| container.image_id == image.id)
            .collect();
        removal.needs = users.iter().map(|container| Kind::Container.id(&container.name)).collect();
        let is_going = |id: &String| {
            survey.items.iter().any(|other| other.id == *id && other.state == State::Debris)
        };
        let staying = users
            .iter()
            .zip(&removal.needs)
            .find(|(_, id)| !is_going(id))
            .map(|(user, _)| user.name.clone());
        item.action = Some(removal);
        self.judge(&mut item, tie, &image.id, witnesses, survey);
        if let Some(user) = staying.filter(|_| item.state == State::Debris) {
            item.hold(format_args!("the container {user} uses it"));
        }
        item.prove(
            item.reason.clone(),
            Some(format!("docker image inspect {}", text::shell_word(&image.id))),
        );
        item
    }
}

pub fn sort(facts: &Facts, witnesses: &[Witness], survey: &mut Survey) {
    let seen = match facts {
        Ok(seen) => seen,
        Err(unchecked) => return survey.unchecked.push(unchecked.clone()),
    };
    let mut in_use = Vec::new();
    for container in &seen.stock.containers {
        let Some(tie) = seen.tie(container, witnesses) else { continue };
        survey.items.push(seen.container(container, &tie, witnesses, survey));
        in_use.extend(
            container
                .folder
                .as_ref()
                .filter(|_| container.running)
                .map(|folder| (folder, &container.name)),
        );
    }
    for image in &seen.stock.images {
        if let Some(tie) = seen.by_ledger(&image.id, Claim::Image(image.id.clone()), witnesses) {
            survey.items.push(seen.image(image, &tie, witnesses, survey));
        }
    }
    // A running container is likely to have its project's folder mounted.
    for item in
        survey.items.iter_mut().filter(|item| matches!(item.kind, Kind::Worktree | Kind::Path))
    {
        if let Some((_, name)) = in_use
            .iter()
            .find(|(folder, _)| item.state == State::Debris && folder.starts_with(item.name()))
        {
            super::keep_in_flight(
                item,
                format_args!("in use by the container {name}"),
                format!("container {name}"),
            );
        }
    }
}

/// The claim on the container or image that `track` was given by name or id.
pub fn claimable(kind: Kind, name: &str) -> Result<(Claim, String)> {
    let stock = Engine::find().and_then(|engine| engine.stock()).map_err(|error| Error {
        hint: error.hint.or(Some("start Docker or Podman, or set DOCKER_HOST".into())),
        ..error
    })?;
    let found = match kind {
        Kind::Container => stock
            .containers
            .iter()
            .find(|one| one.is_called(name))
            .map(|one| (Claim::Container(one.id.clone()), kind.id(&one.name))),
        _ => stock
            .images
            .iter()
            .find(|one| one.is_called(name))
            .map(|one| (Claim::Image(one.id.clone()), kind.id(one.name()))),
    };
    found.ok_or_else(|| {
        Error::new(format!("the engine has no {kind} {name}"))
            .hint("give its name, or at least 12 digits of its id")
    })
}
