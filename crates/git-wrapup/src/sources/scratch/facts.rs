//! What was seen at each claimed path.

use std::path::PathBuf;

use super::handoff::HandedOver;
use crate::{model::Hold, session::entry::Scratch, system::walk::Tally};

pub struct ScratchFacts(pub Vec<ClaimedPath>);

pub struct ClaimedPath {
    pub path: PathBuf,
    pub purpose: Purpose,
    /// The place among the participants of the session that claimed it.
    pub participant: usize,
    /// Only a later reading of the call shows that.
    pub is_inferred: bool,
    pub is_folder: bool,
    pub tally: Tally,
    pub holds: Vec<Hold>,
    /// It is too much to copy from its file system to the git directory's.
    pub is_too_large: bool,
}

pub enum Purpose {
    Scratch(Scratch),
    Handoff(HandedOver),
    Written,
}
