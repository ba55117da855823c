//! Closing a record, as a step of a clean-up.

use coda::{Error, Result, store::Store};

use super::act::{Act, StepContext};
use crate::{model::action::RecordAction, session::lifetime};

impl Act for RecordAction {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let Self::Close { name, what_became } = self;
        let store = Store::open(context.repo)?;
        let records = store.list()?;
        let entry = records.get(name).ok_or(Error::new(format!("{name} is no longer here")))?;
        store.close(entry, what_became, lifetime::session_id(context.repo)).map(drop)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let Self::Close { name, .. } = self;
        let store = Store::open(context.repo)?;
        let records = store.list()?;
        records.get(name).map_or(Ok(()), |entry| store.reopen(entry, &records).map(drop))
    }
}
