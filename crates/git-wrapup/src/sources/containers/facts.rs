//! What the engine has, and why each container or image is listed.

use std::{collections::HashMap, path::PathBuf};

use crate::{
    session::{
        entry::Claim,
        participant::{self, Participant},
    },
    system::engine::{Container, Inventory},
};

#[derive(Debug)]
pub struct ContainerFacts {
    pub inventory: Inventory,
    /// The repository's worktrees and the sessions' scratch folders.
    pub folders: Vec<PathBuf>,
    /// Compose folders that no longer exist.
    pub gone: Vec<PathBuf>,
    /// What each listed container has written over its image.
    pub sizes: HashMap<String, u64>,
}

/// Why a container or an image is listed.
pub enum Tie<'a> {
    Claimed(&'a Participant),
    Folder(&'a PathBuf),
    /// It was not there when this session began, which is no proof that the session made it.
    Appeared,
    Likely(&'a Participant),
}

/// The session whose command is likely to have brought this container or image.
pub fn likely_maker<'a>(id: &str, participants: &'a [Participant]) -> Option<&'a Participant> {
    let claim = Claim::Likely(id.to_owned());
    participants.iter().find(|it| it.is_here && it.has(&claim))
}

impl ContainerFacts {
    pub fn tie<'a>(
        &'a self,
        container: &Container,
        participants: &'a [Participant],
    ) -> Option<Tie<'a>> {
        let by_ledger =
            self.by_ledger(&container.id, Claim::Container(container.id.clone()), participants);
        match (by_ledger, &container.folder) {
            (Some(Tie::Claimed(participant)), _) => Some(Tie::Claimed(participant)),
            (_, Some(folder)) => {
                let around = self.folders.iter().filter(|ours| folder.starts_with(ours));
                around.max_by_key(|ours| ours.as_os_str().len()).map(Tie::Folder)
            }
            (by_ledger, None) => by_ledger,
        }
    }

    pub fn by_ledger<'a>(
        &self,
        id: &str,
        claim: Claim,
        participants: &'a [Participant],
    ) -> Option<Tie<'a>> {
        let claimants: Vec<_> = participants.iter().filter(|it| it.has(&claim)).collect();
        match claimants.first() {
            Some(first) => claimants.iter().any(|it| it.is_here).then_some(Tie::Claimed(first)),
            None if let Some(maker) = likely_maker(id, participants) => Some(Tie::Likely(maker)),
            None => {
                (self.is_new_to(participant::this(participants)?, id)?).then_some(Tie::Appeared)
            }
        }
    }

    pub fn is_new_to(&self, participant: &Participant, id: &str) -> Option<bool> {
        participant.baseline.as_ref()?.had(&self.inventory.host, id).map(|had| !had)
    }
}
