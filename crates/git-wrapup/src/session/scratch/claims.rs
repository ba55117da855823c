//! The sessions' claims on paths.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::Scratch;
use crate::session::{
    caller,
    ledger::Claim,
    witness::{Standing, Witness},
};

pub struct PathClaim {
    pub path: PathBuf,
    pub claim: Claim,
    /// Its place among the witnesses.
    pub witness: usize,
    pub at: Timestamp,
}

/// Those in the ledgers, and one for each agent's own scratch folder.
pub fn all(witnesses: &[Witness]) -> Vec<PathClaim> {
    let claude = caller::variable("CLAUDE_CODE_SESSION_ID");
    let whose = |id: &str| {
        let named = witnesses.iter().position(|witness| witness.session.id == id);
        named.or(witnesses.iter().position(|witness| {
            witness.standing == Standing::This && claude.as_deref() == Some(id)
        }))
    };
    let pads = scratchpads().filter_map(|(id, path)| {
        let claim = Claim::Scratch(Scratch::pad(path.clone()));
        Some(PathClaim { path, claim, witness: whose(&id)?, at: Timestamp::UNIX_EPOCH })
    });
    let made = witnesses.iter().enumerate().flat_map(|(witness, Witness { session, .. })| {
        session.claims.iter().filter_map(move |made| match &made.claim {
            Claim::Scratch(Scratch { path, .. }) | Claim::Handoff(path, _) | Claim::Wrote(path) => {
                let (path, claim) = (path.clone(), made.claim.clone());
                Some(PathClaim { path, claim, witness, at: made.at })
            }
            _ => None,
        })
    });
    pads.chain(made).collect()
}

/// The one claim that stands on each path that is to be listed. A folder comes before what it holds.
pub fn standing<'a>(all: &'a [PathClaim], witnesses: &[Witness]) -> Vec<&'a PathClaim> {
    let is_listed = |made: &&PathClaim| {
        let Witness { session, standing, is_here, .. } = &witnesses[made.witness];
        // With nothing to propose for a file that was merely written, it is news only for a day.
        let is_news = *standing == Standing::This || session.is_recent() && !session.closed;
        *is_here && (is_news || !matches!(made.claim, Claim::Wrote(_)))
    };
    let mut listed: Vec<_> = all.iter().filter(is_listed).collect();
    // The last in this order stands.
    listed.sort_by_key(|made| {
        let rank =
            (matches!(made.claim, Claim::Handoff(..)), !matches!(made.claim, Claim::Wrote(_)));
        (rank, std::cmp::Reverse(witnesses[made.witness].standing), made.at)
    });
    let by_path: BTreeMap<&Path, _> = listed.into_iter().map(|made| (&*made.path, made)).collect();
    by_path.into_values().collect()
}

/// Claude Code's scratch folders, `claude-UID/FOLDER/SESSION/scratchpad` in the temp folder, each
/// with its session.
fn scratchpads() -> impl Iterator<Item = (String, PathBuf)> {
    let temp = caller::variable("CLAUDE_CODE_TMPDIR").map_or_else(env::temp_dir, PathBuf::from);
    #[cfg(unix)]
    let own = temp.join(format!("claude-{}", rustix::process::getuid().as_raw()));
    #[cfg(not(unix))]
    let own = temp.join("claude");
    let sessions = |own| walkdir::WalkDir::new(own).min_depth(2).max_depth(2);
    own.canonicalize().into_iter().flat_map(sessions).flatten().filter_map(|folder| {
        Some((folder.file_name().to_str()?.to_owned(), folder.path().join("scratchpad")))
    })
}
