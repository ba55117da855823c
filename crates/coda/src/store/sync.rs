//! Exchanges the record ref with a remote.

use super::record_ref::{self, Files, REFLECTIONS, REMOTES};
use super::union::{self, Renamed};
use super::{RECORD_REF, Store, list};
use crate::git::{Git, ObjectId, Objects};
use crate::record::{name, state_of};
use crate::{Error, Result, fault, file};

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
            let merged = self.merge(refs.id(RECORD_REF), theirs, &mut synced)?;
            let Some(tip) = merged.filter(|tip| Some(*tip) != theirs) else { return Ok(synced) };
            let push = git().args([
                "push",
                "--quiet",
                "--no-follow-tags",
                "--recurse-submodules=no",
                "--",
                remote,
            ]);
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
        git.args([
            "fetch",
            "--quiet",
            "--prune",
            "--no-prune-tags",
            "--no-tags",
            "--no-filter",
            "--refmap=",
        ])
        .args([
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-maintenance",
            "--",
            remote,
        ])
        .arg(format!("+{RECORD_REF}*:{tracking}*"))
        .run()?;
        fault::point("fetched");
        Ok(())
    }

    /// Takes their records into the ref and the folder, and returns the ref's new tip.
    fn merge(
        &self,
        ours: Option<ObjectId>,
        theirs: Option<ObjectId>,
        synced: &mut Synced,
    ) -> Result<Option<ObjectId>> {
        let objects = self.repo.objects()?;
        let (our_files, their_files) =
            (record_ref::files(&objects, ours)?, record_ref::files(&objects, theirs)?);
        let descends = |new: Option<ObjectId>, old: Option<ObjectId>| match (new, old) {
            (Some(new), Some(old)) => self
                .repo
                .git()
                .args(["merge-base", "--is-ancestor", &old.to_string(), &new.to_string()])
                .run()
                .is_ok(),
            (_, old) => old.is_none(),
        };
        let (tip, files) = if descends(ours, theirs) {
            (ours, our_files)
        } else {
            let index = self.index(&self.repo.refs()?, &objects)?;
            let (files, renamed) =
                union::of(&self.repo, &our_files, &their_files, |name| index.contains_key(name))?;
            let tip = match theirs {
                Some(theirs) if files == their_files && descends(Some(theirs), ours) => theirs,
                _ => {
                    let parents: Vec<ObjectId> = ours.into_iter().chain(theirs).collect();
                    record_ref::commit(
                        &self.repo,
                        &files,
                        &parents,
                        &format!("Merge the records of {}", synced.remote),
                    )?
                }
            };
            synced.received += files.len().saturating_sub(our_files.len());
            synced.renamed.extend(renamed);
            self.make_room(&objects, &our_files, &files, &mut synced.renamed)?;
            record_ref::update(&self.repo, RECORD_REF, tip, ours)?;
            (Some(tip), files)
        };
        synced.sent = files.len().saturating_sub(their_files.len());
        for (name, file) in files.iter().filter(|(name, file)| file.is_file() && is_ours(name)) {
            let path = self.own_folder().join(name);
            if path.symlink_metadata().is_err() {
                file::create(&path, &objects.blob(&file.id)?)?;
            }
        }
        Ok(tip)
    }

    /// Clears the folder of every file whose name is about to mean another. It comes before the ref
    /// moves, so that a kill never leaves a draft looking like an edit of somebody else's record.
    fn make_room(
        &self,
        objects: &Objects,
        before: &Files,
        after: &Files,
        renamed: &mut Renamed,
    ) -> Result<()> {
        let folder = self.own_folder();
        let changes =
            after.iter().filter(|(name, file)| is_ours(name) && before.get(*name) != Some(file));
        for (name, incoming) in changes {
            let path = folder.join(name);
            let Ok(saved) = std::fs::read(&path) else { continue };
            let cleared = match record_ref::hash(objects, &saved) {
                Some(id) if id == incoming.id => continue,
                Some(id) if before.get(name).is_some_and(|file| file.id == id) => {
                    std::fs::remove_file(&path)
                }
                _ => {
                    let is_free =
                        |other: &String| !after.contains_key(other) && !folder.join(other).exists();
                    let free = name::alternatives(name)
                        .find(is_free)
                        .expect("there is always another number");
                    renamed.entry(name.clone()).or_insert(free.clone());
                    std::fs::rename(&path, folder.join(free))
                }
            };
            cleared.map_err(|cause| Error::write(&path, cause))?;
            fault::point("room made");
        }
        for (_, draft) in
            list::files_in(&folder)?.iter().filter(|(name, _)| !after.contains_key(name))
        {
            if let Some(text) =
                list::read_file(draft).ok().and_then(|saved| union::retargeted(&saved, renamed))
            {
                file::replace(draft, text.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// A remote's tree may name anything. Only records and summaries are written out, and none can leave the folder.
fn is_ours(name: &str) -> bool {
    state_of(name.strip_prefix(REFLECTIONS).and_then(|name| name.strip_prefix('/')).unwrap_or(name))
        .is_some()
}
