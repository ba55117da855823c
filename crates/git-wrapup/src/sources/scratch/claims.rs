//! The sessions' claims on paths.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::{
    agents::{self, variable},
    session::{
        entry::{Claim, Scratch},
        participant::{Participant, Relation},
    },
};

pub struct PathClaim {
    pub path: PathBuf,
    pub claim: Claim,
    /// Its place among the participants.
    pub participant: usize,
    pub at: Timestamp,
}

/// Those in the ledgers, and one for each agent's own scratch folder.
pub fn all(participants: &[Participant]) -> Vec<PathClaim> {
    let whose = |id: &str| {
        let named = participants.iter().position(|it| it.session.id == id);
        named.or(participants.iter().position(|it| {
            it.relation == Relation::This
                && agents::session_variables().filter_map(variable).any(|named| named == id)
        }))
    };
    let mut all = Vec::new();
    for (id, path) in agents::ALL.iter().flat_map(|agent| (agent.scratch_folders)()) {
        let (claim, at) = (Claim::Scratch(Scratch::pad(path.clone())), Timestamp::UNIX_EPOCH);
        all.extend(whose(&id).map(|participant| PathClaim { path, claim, participant, at }));
    }
    for (participant, Participant { session, .. }) in participants.iter().enumerate() {
        for made in &session.claims {
            let path = match &made.claim {
                Claim::Scratch(scratch) => scratch.path.clone(),
                Claim::Handoff(path, _) | Claim::Wrote(path) => path.clone(),
                _ => continue,
            };
            all.push(PathClaim { path, claim: made.claim.clone(), participant, at: made.at });
        }
    }
    all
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
