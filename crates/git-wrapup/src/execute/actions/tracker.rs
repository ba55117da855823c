//! A proposal to write to the tracker, as the executor runs and journals it.

use std::{fs, path::PathBuf};

use coda::{Error, Result, git::Repo};

use super::act::{Act, StepContext};
use crate::{
    forge::{
        api::{Tracker, connect},
        dismissed::Dismissed,
        write::Direction,
    },
    model::{
        action::Dismiss,
        tracker::{Key, Site, TrackerAction, Write},
    },
    system::stored,
};

impl TrackerAction {
    /// The forge, if any write is for it. A number means nothing in another repository, and a
    /// journal does not get to say where a token goes.
    fn forge(&self, repo: &Repo) -> Result<Option<Box<dyn Tracker>>> {
        let is_needed = !self.writes.iter().all(Write::is_local);
        let Some(site) = self.site.as_ref().filter(|_| is_needed) else { return Ok(None) };
        if Site::find(&repo.config)?.as_ref() != Some(site) {
            let error = Error::new(format!("this was for {}/{}", site.base, site.slug));
            return Err(error.hint("point the remote there again, or make the change by hand"));
        }
        Ok(Some(connect(repo, site)?))
    }

    /// The tracker that `write` goes to.
    fn tracker<'a>(
        &'a self,
        write: &Write,
        forge: Option<&'a dyn Tracker>,
    ) -> Result<&'a dyn Tracker> {
        let folder = self.folder.as_ref().map(|folder| folder as &dyn Tracker);
        let tracker = if write.is_local() { folder } else { forge };
        tracker.ok_or_else(|| Error::new("there is no tracker to write to"))
    }
}

/// This file exists if the operation sent its `nth` write, rather than finding it already made.
/// Undo takes back only those writes.
fn receipt(context: &StepContext, nth: usize) -> PathBuf {
    context.kept.join(format!("write-{nth}.json"))
}

impl Act for TrackerAction {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let forge = self.forge(context.repo)?;
        let mut filed = None;
        for (nth, write) in self.writes.iter().enumerate() {
            let tracker = self.tracker(write, forge.as_deref())?;
            let (receipt, is_first) = (receipt(context, nth), !context.kept.exists());
            let keep_receipt = || stored::write_json(&receipt, write);
            let outcome = write.send(Direction::Forward, tracker, keep_receipt);
            if outcome.is_err() && is_first {
                // The folder would tell undo that there is something to take back.
                let _ = fs::remove_file(&receipt).and_then(|()| fs::remove_dir(&context.kept));
            }
            outcome?;
            coda::fault::point("wrote to the tracker");
            let remark = if receipt.exists() { "" } else { " (it was there already)" };
            filed = write.filed(tracker).unwrap_or_default().map(|ticket| ticket.url + remark);
        }
        self.filed = filed;
        Ok(())
    }

    fn made(&self) -> Option<&str> {
        self.filed.as_deref()
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let forge = self.forge(context.repo)?;
        for (nth, write) in self.writes.iter().enumerate().rev() {
            if !write.is_reversible() || !receipt(context, nth).exists() {
                continue;
            }
            if let (Write::File { body, .. }, Some(folder)) = (write, &self.folder) {
                // After a crash, the journal does not have the ticket's name.
                let found = write.filed(folder)?.map(|ticket| ticket.key);
                let key = self.filed.clone().map(Key::File).or(found);
                key.map_or(Ok(()), |key| folder.unfile(&key, body))?;
            } else {
                write.send(Direction::Back, self.tracker(write, forge.as_deref())?, || Ok(()))?;
            }
            coda::fault::point("took back a write to the tracker");
        }
        Ok(())
    }
}

impl Act for Dismiss {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        Dismissed::set(context.repo, self, true)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        Dismissed::set(context.repo, self, false)
    }
}
