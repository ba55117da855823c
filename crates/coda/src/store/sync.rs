//! Exchanges the record ref with a remote.

use super::Store;
use super::lock::Lock;
use super::merge::Synced;
use super::record_ref::{self, RECORD_REF, REMOTES};
use crate::git::{Git, ObjectId, network};
use crate::{Error, Result, fault};

/// How often another clone may get its push in first.
const ATTEMPTS: usize = 8;

impl Store {
    /// The remote that records are exchanged with. In a fork that is the person's own, not the trunk's.
    pub fn remote(&self) -> Result<&str> {
        let config = &self.repo.config;
        let remotes = config.remotes();
        let chosen = config.get("remote.pushdefault").or(config.get("wrapup.remote"));
        match (chosen, &remotes[..]) {
            (Some(name), _) | (None, &[name]) => Ok(name),
            _ if remotes.contains(&"origin") => Ok("origin"),
            (_, []) => Err(Error::new("this repository has no remote to exchange records with")
                .hint("add one with `git remote add origin URL`")),
            _ => Err(Error::new(format!("records could go to any of {}", remotes.join(", ")))
                .hint("name one: `git wrapup sync REMOTE`")),
        }
    }

    /// Exchanges records, and receives saved work. With `may_prompt`, git may ask for a password on
    /// the terminal.
    pub fn sync(&self, remote: &str, may_prompt: bool) -> Result<Synced> {
        let synced = self.exchange_records(remote, may_prompt)?;
        let work_of = self.receive_work(remote, may_prompt).map_err(|cause| {
            Error::caused(format_args!("cannot get the saved work from {remote}"), cause)
                .or_hint("the records were exchanged; try again later")
        })?;
        Ok(Synced { work_of, ..synced })
    }

    fn exchange_records(&self, remote: &str, may_prompt: bool) -> Result<Synced> {
        if !self.repo.config.remotes().contains(&remote) {
            let error = Error::new(format!("{remote} is no remote here"));
            return Err(error.hint("`git remote` lists them"));
        }
        let failed = |attempt: &str, cause: Error| {
            let hint = cause.hint.as_deref().unwrap_or("try again later");
            Error::new(format!("cannot {attempt} {remote}: {cause}"))
                .hint(format!("the records here are safe; {hint}"))
        };
        let tracking = format!("{REMOTES}{remote}/records");
        let mut synced = Synced { remote: remote.to_owned(), ..Synced::default() };
        let mut refused: Option<(Option<ObjectId>, Error)> = None;
        for _ in 0..ATTEMPTS {
            self.fetch(remote, &tracking, may_prompt)
                .map_err(|cause| failed("fetch records from", cause))?;
            let lock = self.lock_for_sync(remote)?;
            fault::point("fetched");
            self.share_records_of_sent_work(remote)?;
            let refs = self.repo.refs()?;
            let theirs = refs.id(&tracking);
            // Only a remote that has moved on since is worth another try.
            if refused.as_ref().is_some_and(|(before, _)| *before == theirs) {
                break;
            }
            let merged = self.merge(&refs, theirs, &mut synced)?;
            drop(lock);
            let Some(tip) = merged.filter(|tip| Some(*tip) != theirs) else { return Ok(synced) };
            if let Err(cause) = self.push(remote, tip, may_prompt) {
                refused = Some((theirs, cause));
                continue;
            }
            let _lock = self.lock_for_sync(remote)?;
            fault::point("pushed");
            let noted = record_ref::update(&self.repo, &tracking, tip, theirs);
            return self.unless_moved(noted, &tracking, theirs).map(|()| synced);
        }
        Err(failed("push records to", refused.expect("only a refusal ends the loop").1))
    }

    /// It is never held during a fetch or a push, so that `park` does not wait for the network.
    fn lock_for_sync(&self, remote: &str) -> Result<Lock> {
        let note = format!("the exchange of records with {remote} was interrupted");
        let lock = self.lock()?;
        lock.if_killed(&format!("{note}; `git wrapup sync` finishes it"))?;
        Ok(lock)
    }

    fn fetch(&self, remote: &str, tracking: &str, may_prompt: bool) -> Result<()> {
        record_ref::unlock(&self.repo, tracking);
        let before = self.repo.refs()?.id(tracking);
        // With a pattern, a remote that has no records yet is no error.
        let refspec = format!("+{RECORD_REF}*:{tracking}*");
        let fetch = || self.fetching(remote, "--no-filter").arg(&refspec);
        let fetched = network::run_with_login(&self.repo, may_prompt, fetch);
        self.unless_moved(fetched.map(drop), tracking, before)
    }

    pub(super) fn fetching(&self, remote: &str, filter: &str) -> Git {
        network::fetch(&self.repo).args(["--prune", "--no-prune-tags", filter, "--", remote])
    }

    fn push(&self, remote: &str, tip: ObjectId, may_prompt: bool) -> Result<()> {
        let push =
            || network::push(&self.repo).args(["--", remote, &format!("{tip}:{RECORD_REF}")]);
        network::run_with_login(&self.repo, may_prompt, push).map(drop)
    }

    /// Failing to write the ref `name` is no error where another sync in this clone has just written it.
    fn unless_moved(&self, written: Result<()>, name: &str, old: Option<ObjectId>) -> Result<()> {
        if written.is_err() && self.repo.refs()?.id(name) != old { Ok(()) } else { written }
    }
}
