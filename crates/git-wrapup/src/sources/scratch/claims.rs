//! The sessions' claims on paths.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::{
    agents::{self, TempFolder, variable},
    session::{
        birth::folder_birth,
        entry::{Claim, Scratch},
        host::Host,
        participant::{Participant, Relation},
        transcript::Claimed,
    },
    system::walk::dated,
};

pub struct PathClaim {
    pub path: PathBuf,
    pub claim: Claim,
    /// Its place among the participants.
    pub participant: usize,
    pub at: Timestamp,
    pub is_inferred: bool,
}

/// For each claimed path, the places of the participants that claim it.
pub struct ClaimsByPath<'a>(BTreeMap<&'a Path, Vec<usize>>);

impl<'a> ClaimsByPath<'a> {
    pub fn of(claims: &'a [PathClaim]) -> Self {
        let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for made in claims {
            by_path.entry(made.path.as_path()).or_default().push(made.participant);
        }
        Self(by_path)
    }

    /// Those who claim `path`, a folder that it is in, or anything inside it.
    pub fn around(&self, path: &Path) -> BTreeSet<usize> {
        let outside = path.ancestors().skip(1).filter_map(|folder| self.0.get(folder));
        let inside = self.0.range(path..).take_while(|(inner, _)| inner.starts_with(path));
        outside.chain(inside.map(|(_, claimants)| claimants)).flatten().copied().collect()
    }
}

/// Those in the ledgers, and one for each folder that an agent keeps for a session.
pub fn all(participants: &[Participant], folders: &[TempFolder]) -> Vec<PathClaim> {
    let whose = |id: &str| {
        let named = participants.iter().position(|it| it.session.id == id);
        named.or(participants.iter().position(|it| {
            it.relation == Relation::This
                && agents::session_variables().filter_map(variable).any(|named| named == id)
        }))
    };
    let mut all = Vec::new();
    for TempFolder { session, path, is_task_output, .. } in folders {
        let Some(participant) = whose(session) else { continue };
        let Participant { relation, session, .. } = &participants[participant];
        // An agent goes on after `close`, and the output of this very command may be going there.
        let has_exited = || match &session.transcript {
            Some(transcript) => !transcript.may_be_running,
            None => session.agent.as_ref().is_none_or(Host::has_exited),
        };
        if !is_task_output || *relation == Relation::Over && has_exited() {
            let (claim, at) = (Claim::Scratch(Scratch::pad(path.clone())), Timestamp::UNIX_EPOCH);
            all.push(PathClaim { path: path.clone(), claim, participant, at, is_inferred: false });
        }
    }
    for (participant, Participant { session, .. }) in participants.iter().enumerate() {
        for made in &session.claims {
            let path = match &made.claim {
                Claim::Scratch(scratch) => scratch.path.clone(),
                Claim::Handoff(path, _) | Claim::Wrote(path) => path.clone(),
                _ => continue,
            };
            let Claimed { at, is_inferred, .. } = *made;
            if !is_inferred || is_unreplaced(&path, made) {
                all.push(PathClaim {
                    path,
                    claim: made.claim.clone(),
                    participant,
                    at,
                    is_inferred,
                });
            }
        }
    }
    all
}

/// Whether the path is still the one that was born during the call. Undo may have copied a folder back.
fn is_unreplaced(path: &Path, made: &Claimed) -> bool {
    let born = || folder_birth(path).or_else(|| dated(path.symlink_metadata().ok()?.created()));
    matches!(made.claim, Claim::Wrote(_)) || born() == Some(made.at)
}

/// The one claim that stands on each path that is to be listed. A folder comes before what it holds.
pub fn strongest<'a>(all: &'a [PathClaim], participants: &[Participant]) -> Vec<&'a PathClaim> {
    let is_listed = |made: &&PathClaim| {
        let Participant { session, relation, is_here, .. } = &participants[made.participant];
        // With nothing to propose for a file that was merely written, it is news only for a day.
        let is_news = *relation == Relation::This || session.is_recent() && !session.closed;
        *is_here && (is_news || !matches!(made.claim, Claim::Wrote(_)))
    };
    let mut listed: Vec<_> = all.iter().filter(is_listed).collect();
    // The last in this order stands.
    listed.sort_by_key(|made| {
        let rank =
            (matches!(made.claim, Claim::Handoff(..)), !matches!(made.claim, Claim::Wrote(_)));
        (
            rank,
            std::cmp::Reverse(participants[made.participant].relation),
            !made.is_inferred,
            made.at,
        )
    });
    let by_path: BTreeMap<&Path, _> = listed.into_iter().map(|made| (&*made.path, made)).collect();
    by_path.into_values().collect()
}
