//! Makes items of containers and images, and holds the paths that containers use.

use bytesize::ByteSize;
use coda::text;

use super::facts::{ContainerFacts, Tie, likely_maker};
use crate::{
    model::{Evidence, Findings, Hold, Item, Kind, Owner, Proposal, State, action::SessionAction},
    session::{
        entry::Claim,
        participant::{self, Participant, Relation},
    },
    sources::source::{Basis, Facts, on_ports},
    system::engine::{Container, Image},
};

impl Facts for ContainerFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let (mut findings, participants) = (Findings::default(), &basis.participants);
        for container in &self.inventory.containers {
            let tie = self.tie(container, participants);
            findings.items.extend(tie.map(|tie| self.container(container, &tie, basis)));
            // A Compose project is likely to need its folder, whatever it has mounted.
            for used in
                container.folder.iter().chain(&container.mounts).filter(|_| container.running)
            {
                let user = format!("container {}", container.name);
                let hold =
                    used_by(container, format!("in use by the {user}"), "stop").used_by(user);
                findings.hold(basis.around(used), hold);
            }
        }
        for image in &self.inventory.images {
            let tie = self.by_ledger(&image.id, Claim::Image(image.id.clone()), participants);
            findings.items.extend(tie.map(|tie| self.image(image, &tie, basis)));
        }
        findings
    }
}

/// `verb` is what Docker calls the step that releases it.
fn used_by(container: &Container, why: String, verb: &str) -> Hold {
    let release = format!("run `docker {verb} {}`", text::shell_word(&container.name));
    Hold::until_removed(Kind::Container.id(&container.name), why, release)
}

impl ContainerFacts {
    /// Whose a container or an image is, going by who had begun when it appeared.
    fn owner_by_time(&self, id: &str, participants: &[Participant]) -> Owner {
        let others = || participants.iter().filter(|it| it.relation == Relation::Other);
        let is_new_to_none = others().all(|other| self.is_new_to(other, id) == Some(false));
        let is_new_to_one =
            others().any(|other| other.is_here && self.is_new_to(other, id) == Some(true));
        match participant::this(participants).and_then(|this| self.is_new_to(this, id)) {
            Some(true) if is_new_to_none => Owner::ThisSession,
            Some(false) | None if is_new_to_one => Owner::OtherSession,
            Some(false) => Owner::Earlier,
            _ => Owner::Unknown,
        }
    }

    fn container(&self, container: &Container, tie: &Tie, basis: &Basis) -> Item {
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
        let removal =
            SessionAction::RemoveContainer { host: self.inventory.host.clone(), id: id.clone() };
        item.action = Some(Proposal::new(summary, removal).for_good());
        (item.touched, item.bytes) = (Some(container.created), self.sizes.get(id).copied());
        self.judge(&mut item, id, tie, basis);
        if container.folder.as_ref().is_some_and(|folder| self.gone.contains(folder)) {
            (item.state, item.evidence) = (State::Debris, Evidence::Observed);
            item.reason += "; its folder is gone";
        }
        proved(item, id)
    }

    fn image(&self, image: &Image, tie: &Tie, basis: &Basis) -> Item {
        let Image { id, tags, .. } = image;
        let size = ByteSize(image.size).display().si().to_string();
        let mut item = Item::new(Kind::Image, image.name(), State::InFlight, size);
        let summary = match tags.len() {
            0 | 1 => "remove the image".to_owned(),
            _ => format!("remove the image, with the tags {}", tags.join(", ")),
        };
        let host = self.inventory.host.clone();
        let removal = SessionAction::RemoveImage { host, id: id.clone(), tags: tags.clone() };
        item.action = Some(Proposal::new(summary, removal).for_good());
        (item.touched, item.bytes) = (Some(image.created), Some(image.size));
        let users = self.inventory.containers.iter().filter(|container| container.image_id == *id);
        item.holds.extend(
            users.map(|user| used_by(user, format!("the container {} uses it", user.name), "rm")),
        );
        self.judge(&mut item, id, tie, basis);
        proved(item, id)
    }

    /// Adds what the tie says to an item that so far only describes its container or image.
    fn judge(&self, item: &mut Item, id: &str, tie: &Tie, basis: &Basis) {
        let participants = &basis.participants;
        item.owner = self.owner_by_time(id, participants);
        let mut maker = basis.others().find(|other| self.is_new_to(other, id) == Some(true));
        match tie {
            Tie::Claimed(participant) => {
                let claims = [Claim::Container(id.into()), Claim::Image(id.into())];
                let is_observed = claims.iter().any(|claim| participant.has_observed(claim));
                participant.own(item, is_observed);
                (item.state, maker) = (State::Debris, Some(*participant));
                item.reason += &format!("; made by {}", participant.name());
            }
            Tie::Appeared => {
                item.evidence = Evidence::Inferred;
                item.reason += "; it appeared during this session";
            }
            Tie::Likely(participant) => {
                item.evidence = Evidence::Inferred;
                item.reason += &format!("; {} downloaded it", participant.name());
            }
            Tie::Folder(folder) => {
                item.part_of =
                    basis.paths.iter().find(|it| it.path == **folder).map(|it| it.id.clone());
                (item.about, item.evidence) =
                    (Vec::from_iter(item.part_of.clone()), Evidence::Asked);
                item.reason += &format!("; from Compose in {}", folder.display());
            }
        }
        if let Some(likely) =
            likely_maker(id, participants).filter(|_| !matches!(tie, Tie::Claimed(_)))
        {
            likely.own(item, false);
            maker = Some(likely);
        }
        let other = maker.filter(|_| item.owner == Owner::OtherSession);
        item.holds
            .extend(other.map(|other| other.hold("the session that made it is still running")));
    }
}

fn proved(mut item: Item, id: &str) -> Item {
    let command = format!("docker {} inspect {}", item.kind, text::shell_word(id));
    item.prove(item.reason.clone(), Some(command));
    item
}
