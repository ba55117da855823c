//! The forge and the tracker.

use coda::{Result, git::Repo};
use serde::{Deserialize, Serialize};

use crate::{
    actions::{Act, Place},
    local::Local,
    survey::Survey,
};

pub struct Facts;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Action {}

impl Act for Action {
    fn perform(&mut self, _place: &Place) -> Result<()> {
        match *self {}
    }

    fn reverse(&self, _place: &Place) -> Result<()> {
        match *self {}
    }
}

/// Pure. Adds this source's items and what it could not check, and holds what it needs kept.
pub fn sort(_facts: &Facts, _local: &Local, _survey: &mut Survey) {}

pub struct Pending;

/// Starts asking, while the fetch and the local work go on. `refs` are from before the fetch.
pub fn begin(_repo: &Repo, _refs: &coda::git::Refs, _options: &crate::survey::Options) -> Pending {
    Pending
}

/// Waits for the answers, and sets `Tip::merged` where a pull request is proof.
pub fn finish(
    _pending: Pending,
    _repo: &Repo,
    _local: &mut Local,
    _options: &crate::survey::Options,
) -> Facts {
    Facts
}
