//! What the executor can do, and how each thing is taken back.

use std::path::PathBuf;

use coda::{
    Result,
    git::{ObjectId, Repo},
};
use serde::{Deserialize, Serialize};

use crate::{forge, records, session};

/// An action with all that it was decided on, such as the tip to delete. The executor decides again
/// and acts only if it gets an equal value. The journal stores it, so its JSON is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Record(records::Action),
    Session(session::Action),
    Forge(forge::Action),
}

/// Where one step of an operation runs.
pub struct Place<'a> {
    pub repo: &'a Repo,
    /// A private folder, not yet made, for whatever this step has to keep for undo.
    pub kept: PathBuf,
}

pub trait Act {
    /// Notes in `self` whatever undo will need. It changes nothing: the journal is not written yet.
    fn prepare(&mut self, _place: &Place) -> Result<()> {
        Ok(())
    }

    /// Commits that have to survive `git gc` for as long as this can be undone.
    fn pins(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Acts, by compare-and-swap where it can, and verifies the result. What it adds to `self` is
    /// written to the journal afterwards.
    fn perform(&mut self, place: &Place) -> Result<()>;

    /// Takes it back, overwriting nothing that has appeared since. After a crash it is called
    /// whether `perform` ran wholly, partly or not at all, and perhaps a second time.
    fn reverse(&self, place: &Place) -> Result<()>;
}

impl Action {
    pub fn act(&mut self) -> &mut dyn Act {
        match self {
            Self::Record(action) => action,
            Self::Session(action) => action,
            Self::Forge(action) => action,
        }
    }
}
