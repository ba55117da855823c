//! Saved work on a remote, where each is the ref `refs/wrapup/work/KEY`.
//!
//! This clone keeps no ref for any of it, so that `git push --mirror` passes none of it on.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    Entry, Records, Source, Store,
    exchanged::Listing,
    record_ref,
    saved::{self, SavedWork},
};
use crate::{
    Error, Result, fault,
    git::{Git, ObjectId, network},
    saved::{Outgoing, Snapshot, Workspace},
};

const WORK: &str = "refs/wrapup/work/";

/// An open record's saved work that a remote lacks.
#[derive(Debug, Clone)]
pub struct Unsent {
    pub entry: Entry,
    commit: ObjectId,
    pub snapshot: Snapshot,
}

/// A closed record's saved work on a remote.
#[derive(Debug, Clone)]
pub struct Sent {
    pub remote: String,
    pub record: String,
    pub key: String,
    pub commit: ObjectId,
}

impl Store {
    /// Takes in the work that this clone lacks, and returns the names of those whose work is new here.
    pub(super) fn receive_work(&self, remote: &str, may_prompt: bool) -> Result<Vec<String>> {
        let records = self.list()?;
        if records.entries.is_empty() {
            return Ok(Vec::new());
        }
        let mut theirs =
            self.ask_for_work(remote, |git| network::run_with_login(&self.repo, may_prompt, git))?;
        let (keys, mut wanted, mut renamed) = (self.keys(), Vec::new(), Vec::new());
        let known = self.exchanged()?.remotes.remove(remote).unwrap_or_default();
        for entry in records.entries.iter().filter(|entry| entry.committed && !theirs.is_empty()) {
            let key = entry.key();
            // What was freed here does not come back.
            if !entry.is_open() && (known.contains_key(&key) || !theirs.contains_key(&key)) {
                continue;
            }
            match theirs.get(&key).and_then(|id| id.parse::<ObjectId>().ok()) {
                Some(_) if keys.contains(&key) && self.saved_as(&key)?.is_some() => {}
                Some(commit) => wanted.push((entry, key, commit)),
                // The remote has this very work, for a record that this one corrects.
                None => renamed.extend(self.saved_for(entry, &records)?.map(|it| (key, it.commit))),
            }
        }
        if !wanted.is_empty() {
            let names = wanted.iter().map(|(_, key, _)| format!("{WORK}{key}")).collect_vec();
            // In a partial clone, git accepts only a filtered fetch that builds on objects which it lacks.
            let is_partial = self.repo.config.is_true(&format!("remote.{remote}.promisor"));
            let filter = if is_partial { "--filter=blob:limit=1g" } else { "--no-filter" };
            network::run_with_login(&self.repo, may_prompt, || {
                self.fetching(remote, filter).args(&names)
            })?;
            fault::point("work fetched");
        }
        renamed.retain(|(_, commit)| theirs.values().any(|id| commit == id.as_str()));
        self.push_work(remote, &renamed, may_prompt)?;
        theirs.extend(renamed.into_iter().map(|(key, commit)| (key, commit.to_string())));

        let _lock = self.lock()?;
        wanted.retain(|(.., commit)| self.has_commit(commit));
        for (_, key, commit) in &wanted {
            // This clone may have it for a record that this one corrects.
            let own = self.saved_with(*commit).next().map(|(_, work)| work);
            self.keep(key, own.unwrap_or(SavedWork::new(*commit, true)))?;
        }
        self.note_exchange(|known| _ = known.remotes.insert(remote.to_owned(), theirs))?;
        Ok(wanted.into_iter().map(|(entry, ..)| entry.name.clone()).collect())
    }

    fn ask_for_work(
        &self,
        remote: &str,
        run: impl FnOnce(&dyn Fn() -> Git) -> Result<String>,
    ) -> Result<Listing> {
        let listed =
            run(&|| self.repo.git().args(["ls-remote", "--", remote, &format!("{WORK}*")]))?;
        let rows = listed.lines().filter_map(|row| row.split_once('\t'));
        let rows = rows.filter_map(|(id, name)| Some((name.strip_prefix(WORK)?, id)));
        Ok(rows
            .filter(|(key, _)| saved::is_key(key))
            .map(|(key, id)| (key.into(), id.into()))
            .collect())
    }

    /// As `remote` was when it was last heard from. Work whose commits are all on its branches is
    /// left out, unless it has more than commits.
    pub fn unsent(&self, remote: &str) -> Result<Vec<Unsent>> {
        if self.keys().is_empty() {
            return Ok(Vec::new());
        }
        let (records, objects) = (self.list()?, self.repo.objects()?);
        let theirs = self.exchanged()?.remotes.remove(remote).unwrap_or_default();
        let is_pushed = |head: ObjectId| {
            let git = self.repo.git().args(["rev-list", "-1", &head.to_string(), "--not"]);
            git.args([&format!("--remotes={remote}"), "--"]).text().is_ok_and(|it| it.is_empty())
        };
        let mut unsent = Vec::new();
        for entry in records.open().filter(|it| it.committed && !theirs.contains_key(&it.key())) {
            let Some(SavedWork { commit, .. }) = self.saved_for(entry, &records)? else { continue };
            // `show` says what is wrong with work that cannot be read.
            let Ok(snapshot) = Snapshot::read(&objects, commit) else { continue };
            if snapshot.changes().next().is_some()
                || !snapshot.stashes.is_empty()
                || !snapshot.parts.iter().filter_map(|part| part.head).all(is_pushed)
            {
                unsent.push(Unsent { entry: entry.clone(), commit, snapshot });
            }
        }
        Ok(unsent)
    }

    /// What each of `works` would take to `remote`.
    pub fn outgoing(
        &self,
        remote: &str,
        works: &[Unsent],
        may_prompt: bool,
    ) -> Result<Vec<Outgoing>> {
        let urls = |push: &[&str]| {
            self.repo.git().args(["remote", "get-url"]).args(push).args(["--", remote]).text()
        };
        let branches = |place: &str| -> Result<HashSet<String>> {
            let ask = || self.repo.git().args(["ls-remote", "--heads", "--", place]);
            Ok(network::run_with_login(&self.repo, may_prompt, ask)?
                .lines()
                .map(Into::into)
                .collect())
        };
        // A remote-tracking branch says nothing of one that has gone, nor of where pushes go.
        let (mut there, fetch_url) = (branches(remote)?, urls(&[])?);
        for url in urls(&["--push", "--all"])?.lines().filter(|url| *url != fetch_url) {
            there = &there & &branches(url)?;
        }
        let (refs, objects) = (self.repo.refs()?, self.repo.objects()?);
        let tip = |row: &String| {
            let (id, name) = row.split_once("\trefs/heads/")?;
            id.parse().ok().filter(|id| objects.has(id)).or(refs.remote_branch(remote, name))
        };
        let theirs = there.iter().filter_map(tip).collect_vec();
        works.iter().map(|work| Outgoing::of(&self.repo, work.commit, &theirs)).collect()
    }

    /// Whether the person has worked on it since it was saved.
    pub fn has_gone_on(&self, work: &Unsent) -> Result<bool> {
        let refs = self.repo.refs()?;
        let workspace = Workspace::new(&self.repo, &refs)?;
        let parts = work.snapshot.parts.iter().map(|part| workspace.has_gone_on(part));
        parts.process_results(|mut parts| parts.contains(&true))
    }

    /// Sends the work, and then the records, without which no other clone would ask for it.
    pub fn send(&self, remote: &str, works: &[Unsent], may_prompt: bool) -> Result<()> {
        let named = works.iter().map(|work| (work.entry.key(), work.commit)).collect_vec();
        self.push_work(remote, &named, may_prompt).map_err(|cause| {
            Error::caused(format_args!("cannot send the work to {remote}"), cause)
                .or_hint("the work here is safe; try again later")
        })?;
        fault::point("work pushed");
        let lock = self.lock()?;
        let ids = named.into_iter().map(|(key, commit)| (key, commit.to_string()));
        self.note_exchange(|known| known.remotes.entry(remote.into()).or_default().extend(ids))?;
        drop(lock);
        self.sync(remote, may_prompt).map(drop)
    }

    /// A record on a branch would be inside the very work that it is needed to find. So once that work
    /// is on the remote, the record joins those on the ref. The caller holds the lock.
    pub(super) fn share_records_of_sent_work(&self, remote: &str) -> Result<()> {
        let Some(theirs) = self.exchanged()?.remotes.remove(remote) else { return Ok(()) };
        let records = self.list()?;
        let on_branches = records.open().filter(|it| matches!(it.source, Source::Branch(_)));
        for entry in on_branches.filter(|entry| theirs.contains_key(&entry.key())) {
            let (refs, subject) = (self.repo.refs()?, format!("Share {}", entry.name));
            record_ref::add(&self.repo, &refs, &entry.name, &self.text(entry)?, &subject)?;
        }
        Ok(())
    }

    fn push_work(
        &self,
        remote: &str,
        works: &[(String, ObjectId)],
        may_prompt: bool,
    ) -> Result<()> {
        let refspecs =
            works.iter().map(|(key, commit)| format!("{commit}:{WORK}{key}")).collect_vec();
        if refspecs.is_empty() {
            return Ok(());
        }
        let push = || network::push(&self.repo).args(["--", remote]).args(&refspecs);
        network::upload(&self.repo, may_prompt, push).map(drop)
    }

    /// The work of closed records that the remotes had at the last sync.
    pub fn sent_and_closed(&self, records: &Records) -> Result<Vec<Sent>> {
        let mut remotes = self.exchanged()?.remotes;
        remotes.retain(|name, _| self.repo.config.remotes().contains(&name.as_str()));
        let closed =
            records.entries.iter().filter(|it| it.closed_by.is_some() && !remotes.is_empty());
        let closed = closed.filter(|entry| entry.committed).map(|entry| (entry, entry.key()));
        // A correction needs its predecessor's work until a sync has filed that under its own key.
        let corrected: HashSet<&String> = records
            .open()
            .flat_map(|entry| {
                let is_filed = || remotes.values().any(|theirs| theirs.contains_key(&entry.key()));
                entry.record.supersedes.first().filter(|_| !is_filed())
            })
            .collect();
        let sent = closed.filter(|(entry, _)| !corrected.contains(&entry.name)).flat_map(
            |(entry, key)| {
                remotes.iter().filter_map(move |(remote, theirs)| {
                    let (commit, record) = (theirs.get(&key)?.parse().ok()?, entry.name.clone());
                    Some(Sent { remote: remote.clone(), record, key: key.clone(), commit })
                })
            },
        );
        Ok(sent.collect())
    }

    /// Those of `sent` that `remote` has just now.
    pub fn still_there(&self, remote: &str, mut sent: Vec<Sent>) -> Result<Vec<Sent>> {
        let theirs = self.ask_for_work(remote, |git| network::run(&self.repo, git()))?;
        sent.retain(|it| theirs.get(&it.key).is_some_and(|id| it.commit == id.as_str()));
        Ok(sent)
    }

    /// Sets the work under `key` to `new`, provided that `remote` has `old`. `None` is no work.
    pub fn swap_sent(
        &self,
        remote: &str,
        key: &str,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<()> {
        let [old, new] = [old, new].map(|id| id.map(|id| id.to_string()));
        let lease = format!("--force-with-lease={WORK}{key}:{}", old.unwrap_or_default());
        let refspec = format!("{}:{WORK}{key}", new.as_deref().unwrap_or_default());
        network::run(&self.repo, network::push(&self.repo).args([&lease, "--", remote, &refspec]))?;
        let _lock = self.lock()?;
        self.note_exchange(|known| {
            let theirs = known.remotes.entry(remote.into()).or_default();
            theirs.remove(key);
            theirs.extend(new.map(|id| (key.to_owned(), id)));
        })
    }
}
