//! Makes items of containers and images. Pure.

use bytesize::ByteSize;
use coda::text;

use super::{
    Facts, Seen, Tie,
    engine::{Container, Image},
};
use crate::{
    item::{Evidence, Item, Kind, Owner, Proposal, State},
    session::{
        Action, keep_in_flight,
        ledger::Claim,
        on_ports,
        witness::{self, Standing, Witness},
    },
    survey::Survey,
};

pub fn sort(facts: &Facts, witnesses: &[Witness], survey: &mut Survey) {
    let seen = match facts {
        Ok(seen) => seen,
        Err(unchecked) => return survey.unchecked.push(unchecked.clone()),
    };
    let mut running = Vec::new();
    for container in &seen.stock.containers {
        let Some(tie) = seen.tie(container, witnesses) else { continue };
        survey.items.push(seen.container(container, &tie, witnesses, survey));
        running.extend(container.running.then_some(container));
    }
    for image in &seen.stock.images {
        if let Some(tie) = seen.by_ledger(&image.id, Claim::Image(image.id.clone()), witnesses) {
            survey.items.push(seen.image(image, &tie, witnesses, survey));
        }
    }
    // A running container is likely to have its project's folder mounted.
    for Container { name, folder, .. } in running {
        let Some(folder) = folder else { continue };
        for item in survey.items.iter_mut().filter(|item| item.state == State::Debris) {
            if matches!(item.kind, Kind::Worktree | Kind::Path) && folder.starts_with(item.name()) {
                let user = format!("container {name}");
                keep_in_flight(item, format_args!("in use by the {user}"), user.clone());
            }
        }
    }
}

impl Seen {
    /// Whose a container or an image is, going by who had begun when it appeared.
    fn owner_by_time(&self, id: &str, witnesses: &[Witness]) -> Owner {
        let others = || witnesses.iter().filter(|witness| witness.standing == Standing::Other);
        let is_new_to_none = others().all(|other| self.is_new_to(other, id) == Some(false));
        let is_new_to_one =
            others().any(|other| other.is_here && self.is_new_to(other, id) == Some(true));
        match witness::this(witnesses).and_then(|this| self.is_new_to(this, id)) {
            Some(true) if is_new_to_none => Owner::ThisSession,
            Some(false) | None if is_new_to_one => Owner::OtherSession,
            Some(false) => Owner::Earlier,
            _ => Owner::Unknown,
        }
    }

    fn container(
        &self,
        container: &Container,
        tie: &Tie,
        witnesses: &[Witness],
        survey: &Survey,
    ) -> Item {
        let Container { id, name, ports, .. } = container;
        let (state, summary) = match container.running {
            true => ("running", "stop and remove the container"),
            false => ("stopped", "remove the container"),
        };
        let mut reason = format!("{state}{}", on_ports(ports, ", "));
        if let Some(&size) = self.sizes.get(id) {
            reason += &format!(", {}", ByteSize(size).display().si());
        }
        let mut item = Item::new(Kind::Container, name, State::InFlight, reason);
        let removal = Action::RemoveContainer { host: self.stock.host.clone(), id: id.clone() };
        item.action = Some(removal.for_good(summary));
        item.touched = Some(container.created);
        judge(&mut item, tie, self.owner_by_time(id, witnesses), survey);
        if item.action.is_some()
            && container.folder.as_ref().is_some_and(|folder| self.gone.contains(folder))
        {
            (item.state, item.evidence) = (State::Debris, Evidence::Observed);
            item.reason += "; its folder is gone";
        }
        proved(item, id)
    }

    fn image(&self, image: &Image, tie: &Tie, witnesses: &[Witness], survey: &Survey) -> Item {
        let Image { id, tags, .. } = image;
        let size = ByteSize(image.size).display().si().to_string();
        let mut item = Item::new(Kind::Image, image.name(), State::InFlight, size);
        let summary = match tags.len() {
            0 | 1 => "remove the image".to_owned(),
            _ => format!("remove the image, with the tags {}", tags.join(", ")),
        };
        let host = self.stock.host.clone();
        let removal = Action::RemoveImage { host, id: id.clone(), tags: tags.clone() };
        let users = || self.stock.containers.iter().filter(|container| container.image_id == *id);
        let needs = users().map(|user| Kind::Container.id(&user.name)).collect();
        item.action = Some(Proposal { needs, ..removal.for_good(summary) });
        judge(&mut item, tie, self.owner_by_time(id, witnesses), survey);
        let is_going = |user: &Container| {
            let id = Kind::Container.id(&user.name);
            survey.items.iter().any(|other| other.id == id && other.state == State::Debris)
        };
        if item.state == State::Debris
            && let Some(user) = users().find(|user| !is_going(user))
        {
            item.hold(format_args!("the container {} uses it", user.name));
        }
        proved(item, id)
    }
}

/// Adds what the tie says to an item that so far only describes its container or image.
fn judge(item: &mut Item, tie: &Tie, by_time: Owner, survey: &Survey) {
    match tie {
        Tie::Claimed(witness) => {
            (item.owner, item.state) = (witness.owner(), State::Debris);
            item.reason += &format!("; made by {}", witness.name());
        }
        Tie::Appeared => {
            (item.owner, item.evidence) = (by_time, Evidence::Inferred);
            item.reason += "; it appeared during this session";
        }
        Tie::Folder(folder) => {
            let ids = [Kind::Worktree, Kind::Path].map(|kind| kind.id(folder.display()));
            let theirs = survey.items.iter().find(|other| ids.contains(&other.id));
            item.owner = theirs
                .map(|theirs| theirs.owner)
                .filter(|owner| *owner == Owner::OtherSession || by_time == Owner::Unknown)
                .unwrap_or(by_time);
            item.reason += &format!("; from Compose in {}", folder.display());
            if theirs.is_some_and(|theirs| theirs.state == State::Debris) {
                item.state = State::Debris;
                item.reason += ", which is finished with";
            } else {
                item.evidence = Evidence::Asked;
            }
        }
    }
    if item.owner == Owner::OtherSession {
        (item.state, item.action) = (State::InFlight, None);
    }
}

fn proved(mut item: Item, id: &str) -> Item {
    let command = format!("docker {} inspect {}", item.kind, text::shell_word(id));
    item.prove(item.reason.clone(), Some(command));
    item
}
