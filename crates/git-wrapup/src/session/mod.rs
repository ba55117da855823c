//! Sessions, and what they leave outside git.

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

/// Also sets `Worktree::lock_is_callers`.
pub fn look(_repo: &Repo, _local: &mut Local, _options: &crate::survey::Options) -> Facts {
    Facts
}
