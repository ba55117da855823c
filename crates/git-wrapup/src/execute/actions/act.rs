//! What every action can do.

use std::path::PathBuf;

use coda::{
    Result,
    git::{ObjectId, Repo},
};

/// Where one step of an operation runs.
pub struct StepContext<'a> {
    pub repo: &'a Repo,
    /// A private folder, not yet made, for whatever this step has to keep for undo.
    pub kept: PathBuf,
}

pub trait Act {
    /// Notes in `self` whatever undo will need. It changes nothing: the journal is not written yet.
    fn prepare(&mut self, _context: &StepContext) -> Result<()> {
        Ok(())
    }

    /// Commits that have to survive `git gc` for as long as this can be undone.
    fn pins(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Acts, by compare-and-swap where it can, and verifies the result. What it adds to `self` is
    /// written to the journal afterwards.
    fn perform(&mut self, context: &StepContext) -> Result<()>;

    /// The address of what `perform` has made, where that could not be known beforehand.
    fn made(&self) -> Option<&str> {
        None
    }

    /// Takes it back, overwriting nothing that has appeared since. After a crash it is called
    /// whether `perform` ran wholly, partly or not at all, and perhaps a second time.
    fn reverse(&self, context: &StepContext) -> Result<()>;
}
