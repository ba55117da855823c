//! Makes items of containers and images. Pure.

use bytesize::ByteSize;
use coda::text;

use super::{
    Facts, Seen, Tie,
    engine::{Container, Image},
};
use crate::{
    item::{Evidence, Item, Kind, Owner, State},
    session::{
        Action, keep_in_flight,
        ledger::Claim,
        witness::{self, Standing, Witness},
    },
    survey::Survey,
};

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
            keep_in_flight(
                item,
                format_args!("in use by the container {name}"),
                format!("container {name}"),
            );
        }
    }
}

impl Seen {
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
        if let Some(&size) = self.sizes.get(&container.id) {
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
