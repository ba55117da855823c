//! Parked records, as the survey sees them.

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

pub fn look(_repo: &Repo, _local: &Local) -> Facts {
    Facts
}

/// Pure. Once the items are final, sets the threads and the closing lines.
pub fn conclude(_facts: &Facts, _local: &Local, _survey: &mut Survey) {}
