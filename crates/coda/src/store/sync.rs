//! Exchanges the record ref with a remote.

use super::record_ref::{self, REMOTES};
use super::union::Renamed;
use super::{RECORD_REF, Store};
use crate::git::{Git, ObjectId};
use crate::{Error, Result, fault};

/// How often another clone may get its push in first.
const ATTEMPTS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Synced {
    pub remote: String,
    /// Files, counting transitions and closure summaries.
    pub received: usize,
    pub sent: usize,
    /// Records of ours that had the name of one of theirs: from the old name to the new.
    pub renamed: Renamed,
}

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

    /// With `may_prompt`, git may ask for a password on the terminal.
    pub fn sync(&self, remote: &str, may_prompt: bool) -> Result<Synced> {
        if !self.repo.config.remotes().contains(&remote) {
            return Err(
                Error::new(format!("{remote} is no remote here")).hint("`git remote` lists them")
            );
        }
        let lock = self.lock()?;
        lock.if_killed(&format!(
            "the exchange of records with {remote} was interrupted; `git wrapup sync` finishes it"
        ))?;
        let git = || self.repo.git().env("GIT_TERMINAL_PROMPT", if may_prompt { "1" } else { "0" });
        let failed = |attempt: &str, cause: Error| {
            Error::new(format!("cannot {attempt} {remote}: {cause}"))
                .hint("the records here are safe; try again later")
        };
        let tracking = format!("{REMOTES}{remote}/records");
        let mut synced = Synced { remote: remote.to_owned(), ..Synced::default() };
        let mut refused: Option<(Option<ObjectId>, Error)> = None;
        for _ in 0..ATTEMPTS {
            self.fetch(git(), remote, &tracking)
                .map_err(|cause| failed("fetch records from", cause))?;
            let refs = self.repo.refs()?;
            let theirs = refs.id(&tracking);
            // Only a remote that has moved on since is worth another try.
            if refused.as_ref().is_some_and(|(before, _)| *before == theirs) {
                break;
            }
            let merged = self.merge(&refs, theirs, &mut synced)?;
            let Some(tip) = merged.filter(|tip| Some(*tip) != theirs) else { return Ok(synced) };
            let push = git().args(["push", "--quiet", "--no-follow-tags"]);
            let push = push.args(["--recurse-submodules=no", "--", remote]);
            match push.arg(format!("{tip}:{RECORD_REF}")).run() {
                Ok(()) => {
                    fault::point("pushed");
                    return record_ref::update(&self.repo, &tracking, tip, theirs).map(|()| synced);
                }
                Err(cause) => refused = Some((theirs, cause)),
            }
        }
        Err(failed("push records to", refused.expect("only a refusal ends the loop").1))
    }

    fn fetch(&self, git: Git, remote: &str, tracking: &str) -> Result<()> {
        record_ref::unlock(&self.repo, tracking);
        // With a pattern, a remote that has no records yet is no error.
        git.args(["fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-filter"])
            .args(["--refmap=", "--no-write-fetch-head", "--no-recurse-submodules"])
            .args(["--no-auto-maintenance", "--", remote, &format!("+{RECORD_REF}*:{tracking}*")])
            .run()?;
        fault::point("fetched");
        Ok(())
    }
}
