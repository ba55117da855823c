//! The sessions' claims on paths.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::{
    agents,
    agents::variable,
    session::{
        entry::{Claim, Scratch},
        participant::{Participant, Relation},
    },
};

pub struct PathClaim {
    pub path: PathBuf,
    pub claim: Claim,
    /// Its place among the witnesses.
    pub participant: usize,
    pub at: Timestamp,
}

/// Those in the ledgers, and one for each agent's own scratch folder.
pub fn all(participants: &[Participant]) -> Vec<PathClaim> {
    let whose = |id: &str| {
        let named = participants.iter().position(|participant| participant.session.id == id);
        named.or(participants.iter().position(|participant| {
            participant.relation == Relation::This
                && agents::session_variables().filter_map(variable).any(|named| named == id)
        }))
    };
    let pads =
        agents::ALL.iter().flat_map(|agent| (agent.scratch_folders)()).filter_map(|(id, path)| {
            let claim = Claim::Scratch(Scratch::pad(path.clone()));
            Some(PathClaim { path, claim, participant: whose(&id)?, at: Timestamp::UNIX_EPOCH })
        });
    let made =
        participants.iter().enumerate().flat_map(|(participant, Participant { session, .. })| {
            session.claims.iter().filter_map(move |made| match &made.claim {
                Claim::Scratch(Scratch { path, .. })
                | Claim::Handoff(path, _)
                | Claim::Wrote(path) => {
                    let (path, claim) = (path.clone(), made.claim.clone());
                    Some(PathClaim { path, claim, participant, at: made.at })
                }
                _ => None,
            })
        });
    pads.chain(made).collect()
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
        (rank, std::cmp::Reverse(participants[made.participant].relation), made.at)
    });
    let by_path: BTreeMap<&Path, _> = listed.into_iter().map(|made| (&*made.path, made)).collect();
    by_path.into_values().collect()
}
