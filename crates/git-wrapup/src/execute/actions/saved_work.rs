//! Lets go of the saved work of closed records: here, and on a remote.

use coda::{Error, Result, git::ObjectId, store::Store};

use super::act::{Act, StepContext};
use crate::{
    model::action::{DeleteSentWork, FreeWork},
    system::stored,
};

impl Act for FreeWork {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        Store::open(context.repo)?.let_go(|work| self.keys.contains(&work.key))
    }

    fn reverse(&self, _context: &StepContext) -> Result<()> {
        Err(Error::new("what was freed cannot come back"))
    }
}

impl Act for DeleteSentWork {
    fn pins(&self) -> Vec<ObjectId> {
        vec![self.commit]
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        // A push that timed out may have gone through. This folder makes undo try even then.
        stored::private_dir(&context.kept)?;
        Store::open(context.repo)?.swap_sent(&self.remote, &self.key, Some(self.commit), None)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        Store::open(context.repo)?.swap_sent(&self.remote, &self.key, None, Some(self.commit))
    }
}
