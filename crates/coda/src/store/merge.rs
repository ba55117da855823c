//! Takes a remote's records into the ref and the folder.

use super::record_ref::{self, Files, RECORD_REF, REFLECTIONS};
use super::union::{self, Renamed};
use super::{Store, bytes, index, saved};
use crate::git::{ObjectId, Objects, Refs};
use crate::record::{Record, name, state_of};
use crate::{Error, Result, fault, file};

#[derive(Clone, Debug, Default)]
pub struct Synced {
    pub remote: String,
    /// The names of the files, counting transitions and closure summaries.
    pub received: Vec<String>,
    pub sent: Vec<String>,
    /// The records whose saved work was received.
    pub work_of: Vec<String>,
    /// Records of ours that had the name of one of theirs: from the old name to the new.
    pub renamed: Renamed,
}

impl Store {
    /// Returns the ref's new tip.
    pub(super) fn merge(
        &self,
        refs: &Refs,
        theirs: Option<ObjectId>,
        synced: &mut Synced,
    ) -> Result<Option<ObjectId>> {
        let (objects, mut tip) = (self.repo.objects()?, refs.id(RECORD_REF));
        let mut files = record_ref::files(&objects, tip)?;
        let their_files = record_ref::files(&objects, theirs)?;
        let is_new = |theirs: &ObjectId| tip.is_none_or(|ours| !self.repo.descends(ours, *theirs));
        if let Some(theirs) = theirs.filter(is_new) {
            let index = self.index(refs, &objects)?;
            let (union, mut renamed) = union::of(&self.repo, &files, &their_files, &index)?;
            let is_behind = tip.is_none_or(|ours| self.repo.descends(theirs, ours));
            let merged = if is_behind && union == their_files {
                theirs
            } else {
                let parents: Vec<ObjectId> = tip.into_iter().chain([theirs]).collect();
                let subject = format!("Merge the records of {}", synced.remote);
                record_ref::commit(&self.repo, &union, &parents, &subject)?
            };
            // Before the ref moves, so that a kill never leaves a draft looking like an edit of
            // somebody else's record.
            self.make_room(&files, &union, &mut renamed)?;
            self.retarget_drafts(&union, &renamed)?;
            let is_own = |name: &&String| renamed.values().any(|new| new == *name);
            let is_new = |name: &&String| !files.contains_key(*name) || renamed.contains_key(*name);
            let received = union.keys().filter(is_new).filter(|name| !is_own(name));
            let received: Vec<String> = received.cloned().collect();
            self.follow_with_work(&objects, &union, &renamed, &received)?;
            record_ref::update(&self.repo, RECORD_REF, merged, tip)?;
            synced.received.extend(received);
            synced.renamed.extend(renamed);
            (tip, files) = (Some(merged), union);
        }
        synced.sent = files.keys().filter(|it| !their_files.contains_key(*it)).cloned().collect();
        for (name, entry) in files.iter().filter(|(name, entry)| entry.is_file() && is_ours(name)) {
            let path = self.own_folder().join(name);
            if path.symlink_metadata().is_err() {
                file::create(&path, &objects.blob(&entry.id)?)?;
            }
        }
        Ok(tip)
    }

    /// Files the work of our renamed records under their new names, and notes which of the `received`
    /// ones left uncommitted work in another clone.
    fn follow_with_work(
        &self,
        objects: &Objects,
        files: &Files,
        renamed: &Renamed,
        received: &[String],
    ) -> Result<()> {
        let record = |name: &String| {
            let bytes = bytes::of_blob(objects, &files.get(name)?.id).ok()?;
            Some(Record::parse(&bytes::decode(&bytes).0))
        };
        for (old, new, record) in
            renamed.iter().filter_map(|(old, new)| Some((old, new, record(new)?)))
        {
            if let Some(work) = self.saved_as(&saved::key(old, &record))? {
                self.keep(&saved::key(new, &record), work)?;
            }
        }
        let has_files = |name: &&String| record(name).is_some_and(|it| !it.about.files.is_empty());
        let with_files = received.iter().filter(has_files).cloned();
        self.note_exchange(|known| known.received.extend(with_files))
    }

    /// Clears the folder of every file whose name is about to mean another.
    fn make_room(&self, before: &Files, after: &Files, renamed: &mut Renamed) -> Result<()> {
        let folder = self.own_folder();
        let is_free = |other: &String| !after.contains_key(other) && !folder.join(other).exists();
        let changes = after.iter().filter(|(name, file)| before.get(*name) != Some(file));
        for (name, incoming) in changes.filter(|(name, _)| is_ours(name)) {
            let path = folder.join(name);
            let Ok(saved) = std::fs::read(&path) else { continue };
            if bytes::hash_to(&saved, incoming.id) {
                continue;
            }
            let cleared = if before.get(name).is_some_and(|file| bytes::hash_to(&saved, file.id)) {
                std::fs::remove_file(&path)
            } else {
                let free = name::first_free(name, is_free);
                renamed.entry(name.clone()).or_insert(free.clone());
                std::fs::rename(&path, folder.join(free))
            };
            cleared.map_err(|cause| Error::write(&path, cause))?;
            fault::point("room made");
        }
        Ok(())
    }

    fn retarget_drafts(&self, committed: &Files, renamed: &Renamed) -> Result<()> {
        let files = index::files_in(&self.own_folder())?;
        for (_, draft) in files.iter().filter(|(name, _)| !committed.contains_key(name)) {
            let saved = bytes::of_file(draft).unwrap_or_default();
            if let Some(text) = union::retargeted(&saved, renamed) {
                file::replace(draft, text.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// A remote's tree may name anything. Only records and summaries are written out, and none can leave the folder.
fn is_ours(name: &str) -> bool {
    let reflection = name.strip_prefix(REFLECTIONS).and_then(|name| name.strip_prefix('/'));
    state_of(reflection.unwrap_or(name)).is_some()
}
