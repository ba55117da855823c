//! Closing a record, as a step of a clean-up.

use coda::{
    Error, Result,
    record::{Record, State, state_of},
    store::{Saving, Secrets, Store},
};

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

    /// Records are only ever added, so the thread comes back as a new record that says the same.
    fn reverse(&self, context: &StepContext) -> Result<()> {
        let Self::Close { name, .. } = self;
        let store = Store::open(context.repo)?;
        let records = store.list()?;
        let Some(entry) = records.get(name).filter(|entry| !entry.is_open()) else { return Ok(()) };
        let is_back = records.entries.iter().any(|other| {
            // A killed undo may have got only as far as the draft.
            other.record.supersedes.contains(name)
                && state_of(&other.name) == Some(State::Parked)
                && (other.committed || !entry.committed || entry.record.next_action.is_empty())
        });
        let again =
            Record { confirmed: entry.record.confirmed, ..entry.correction(&store.text(entry)?) };
        match (is_back, entry.committed) {
            (true, _) => Ok(()),
            (false, true) if !again.next_action.is_empty() =>
            // These words are committed already, so there is no secret left to ask about.
            {
                store.park(&again, Secrets::Allow, Saving::Inherit, None).map(drop)
            }
            (false, _) => store.draft(&again).map(drop),
        }
    }
}
