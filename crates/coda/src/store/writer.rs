//! The two steps of every write, drafting and committing, under the store's lock.

use std::collections::HashMap;
use std::iter::successors;
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::folders::today;
use super::index::{Index, Occurrences};
use super::list::{self, Row};
use super::lock::Lock;
use super::saving::{Receipt, Saving};
use super::{Records, Source, Store, bytes, record_ref};
use crate::git::{Objects, Refs, Status};
use crate::parallel::both;
use crate::record::{MAX_BYTES, Record, State, name, retarget, secret_question, slug_of, state_of};
use crate::saved::Workspace;
use crate::{Error, Result, fault, file, secret, text};

/// In a file name, a shorter word is not taken for a key.
const SHORTEST_KEY: usize = 16;

/// What to do about text that is shaped like a token or a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrets {
    Ask,
    Allow,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Committed {
        name: String,
        path: PathBuf,
        record: Box<Record>,
        work: Receipt,
    },
    /// It stays a draft until the person has answered.
    Held {
        path: PathBuf,
        question: String,
    },
}

/// The store as it was when the lock was taken. It serves for one record.
pub(super) struct Writer<'a> {
    store: &'a Store,
    lock: Lock,
    refs: Refs,
    objects: Objects,
    index: Index,
}

impl Store {
    pub(super) fn writer(&self) -> Result<Writer<'_>> {
        let lock = self.lock()?;
        let (refs, objects) = (self.repo.refs()?, self.repo.objects()?);
        Ok(Writer { store: self, lock, index: self.index(&refs, &objects)?, refs, objects })
    }
}

impl Writer<'_> {
    /// What is committed under this name, if anything is.
    pub fn committed(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let blob = self.index.get(name).and_then(Occurrences::blob);
        blob.map(|blob| self.objects.blob(&blob)).transpose()
    }

    /// From each name that today's files supersede to the file that does.
    pub fn closed_today(&self) -> HashMap<String, String> {
        let todays = self.index.range(today()..).collect();
        list::closers(&self.store.records(todays, &self.objects).entries)
    }

    /// Fails if the draft by this name was discarded, resumed or replaced.
    pub fn check_open(&self, name: &str) -> Result<()> {
        let hint = "to keep its text, park it as a new draft";
        if self.store.is_discarded(name) {
            return Err(Error::new(format!("{name} was discarded")).hint(hint));
        }
        // Only a draft closes a draft.
        match list::closers(&self.drafts_beside(name).entries).get(name) {
            Some(closer) => Err(Error::new(format!("{name} was closed by {closer}")).hint(hint)),
            None => Ok(()),
        }
    }

    fn drafts_beside(&self, name: &str) -> Records {
        let is_draft = |(other, found): &Row| *other != name && found.blob().is_none();
        self.store.records(self.index.iter().filter(is_draft).collect(), &self.objects)
    }

    pub fn draft(&self, record: &Record, state: State) -> Result<PathBuf> {
        self.draft_avoiding(record, state, &|_| false)
    }

    pub fn draft_avoiding(
        &self,
        record: &Record,
        state: State,
        has_buffer: &dyn Fn(&Path) -> bool,
    ) -> Result<PathBuf> {
        let date = today();
        let repo = Some(self.store.repo.name());
        let text = Record { repo, created: Some(date.clone()), ..record.clone() }.render(state);
        if text.len() > MAX_BYTES {
            return Err(Error::new("the record would be over 1 MB")
                .hint("keep long text in a file, and name the file"));
        }
        let slug = match (&record.title, record.supersedes.first()) {
            (Some(title), _) => name::slug(title),
            (None, Some(predecessor)) => slug_of(predecessor).to_owned(),
            (None, None) => name::slug(&record.next_action),
        };
        let has_secret = secret_question(&text).is_some();
        // In the working tree, `git add -A` would take the secret along.
        let (folder, slug) = match has_secret {
            true => (self.store.own_folder(), without_secrets(&slug, &text)),
            false => (self.store.folder(self.place_for(record)), slug),
        };
        // A name stays closed when its file has gone, with a branch or as a deleted draft.
        let closed = self.closed_today();
        let is_saved =
            |name| std::fs::read(folder.join(name)).is_ok_and(|it| it == text.as_bytes());
        let is_usable = |name: &String| match self.index.get_key_value(name) {
            _ if closed.contains_key(name) || self.store.is_discarded(name) => false,
            None => {
                folder.join(name).symlink_metadata().is_err() && !has_buffer(&folder.join(name))
            }
            // The same command again, after a hook refused it or it was killed.
            Some((name, found)) => found.blob().is_none() && is_saved(name),
        };
        let name = name::first_free(&name::file_name(&date, &slug, state), is_usable);
        let path = folder.join(&name);
        if !self.index.contains_key(&name) {
            self.lock.if_killed(&interrupted(&path))?;
            let create = if has_secret { file::create_privately } else { file::create };
            create(&path, text.as_bytes())?;
            fault::point("draft written");
        }
        Ok(path)
    }

    fn place_for(&self, record: &Record) -> Destination {
        // On a branch, a successor would go when the branch did, and its predecessor would open again.
        let follows_ref = record.supersedes.first().is_some_and(|name| {
            self.store.own_folder().join(name).exists()
                || self.index.get(name).is_some_and(|found| *found.source() == Source::RecordRef)
        });
        if follows_ref { Destination::RecordRef } else { self.store.place(&self.refs) }
    }

    /// Commits the draft at `path` as it is saved, unless that is done already. `status` is that of
    /// the current checkout, if it has just been read.
    pub fn commit(
        &self,
        path: &Path,
        secrets: Secrets,
        saving: Saving,
        status: Option<&Status>,
    ) -> Result<Outcome> {
        let (folder, name) = self.store.folder_of(path).ok_or_else(|| {
            Error::new(format!("{} is not in a folder of records", path.display()))
                .hint("`git wrapup park --from FILE` makes a record of any file")
        })?;
        let committed = self.committed(name)?;
        if committed.is_none() {
            self.check_open(name)?;
        }
        let mut path = folder.join(name);
        let text = bytes::read(&path)?;
        let record = Box::new(Record::parse(&text));
        let mut work = Receipt::default();
        match committed {
            Some(committed) if bytes::is_same_text(&committed, text.as_bytes()) => {}
            Some(_) => {
                let (park, old) = (finishing(&path), text::shell_word(name));
                return Err(Error::new(format!("{name} is committed, and is never edited"))
                    .hint(format!("`{park} --supersedes {old}` parks the correction")));
            }
            None if record.next_action.is_empty() && state_of(name) == Some(State::Parked) => {
                return Err(Error::new(format!("{name} has no next action yet"))
                    .hint("write one under `## Next action`, save it, and commit again"));
            }
            None => {
                if secrets == Secrets::Ask
                    && let Some(question) = secret_question(&text)
                {
                    file::make_private(&path)?;
                    return Ok(Outcome::Held { path, question });
                }
                path = self.move_into_place(path, &record, &text)?;
                let text = self.skip_drafts(&path, &record, text)?;
                let (store, name) = (self.store, self.store.name_of(&path)?);
                let save = |refs: &Refs, record: &Record, status| {
                    let workspace = Workspace::new(&store.repo, refs)?.knowing(status);
                    store.save_work(&workspace, name, record, saving)
                };
                let first =
                    || work = save(&self.refs, &record, status).unwrap_or_else(Receipt::failed);
                let place = self.add_after(&path, &text, first).map_err(|cause| {
                    let draft = path.display();
                    Error::new(format!("the commit failed ({cause}); the draft stays in {draft}"))
                        .hint(format!("once that is fixed, `{}` commits it", finishing(&path)))
                })?;
                // The branch has one more commit now, and a hook may have changed its files.
                if place == Destination::Branch {
                    let again = || {
                        save(&self.store.repo.refs()?, &Record::parse(&bytes::read(&path)?), None)
                    };
                    work = again().unwrap_or(work);
                }
            }
        }
        Ok(Outcome::Committed { name: self.store.name_of(&path)?.to_owned(), path, record, work })
    }

    /// Moves a draft that was kept out of the working tree to where records are committed, and
    /// renames one whose name still holds a key that was taken out of its title.
    fn move_into_place(&self, path: PathBuf, record: &Record, text: &str) -> Result<PathBuf> {
        let name = self.store.name_of(&path)?;
        let lower = text.to_lowercase();
        let is_key =
            |it: &&str| it.len() >= SHORTEST_KEY && it.contains(|c: char| c.is_ascii_digit());
        let keys = slug_of(name).split('-').filter(is_key);
        let keys = keys.filter(|key| record.title.is_some() && !lower.contains(key));
        let wanted = keys.fold(name.to_owned(), |name, key| name.replace(key, "hidden"));
        let was_kept_out = path.starts_with(self.store.own_folder())
            && file::is_private(&path)
            && self.place_for(record) == Destination::Branch;
        if wanted == name && !was_kept_out {
            return Ok(path);
        }
        let beside = path.parent().unwrap_or(&path).to_owned();
        let folder = if was_kept_out { self.store.folder(Destination::Branch) } else { beside };
        let is_free = |other: &String| {
            other == name || !self.index.contains_key(other) && !self.store.is_discarded(other)
        };
        let moved = folder.join(name::first_free(&wanted, is_free));
        file::create(&moved, text.as_bytes())?;
        match moved.file_name() == path.file_name() {
            true => std::fs::remove_file(&path).map_err(|cause| Error::write(&path, cause))?,
            false => self.store.retire(&path)?,
        }
        Ok(moved)
    }

    /// Nothing committed names a draft, since in another clone that name may be another record's.
    /// So each draft that `record` supersedes is closed by a draft, and it takes over what they corrected.
    fn skip_drafts(&self, path: &Path, record: &Record, text: String) -> Result<String> {
        if record.supersedes.is_empty() {
            return Ok(text);
        }
        let name = self.store.name_of(path)?;
        let drafts = self.drafts_beside(name);
        let replaced = record.supersedes.iter().filter(|old| drafts.get(old).is_some());
        if replaced.clone().next().is_none() {
            return Ok(text);
        }
        for old in replaced {
            let transition = Record::transition(old, &format!("Replaced by {name}."));
            self.draft(&transition, State::Superseded)?;
        }
        let text = retarget(&text, |old| {
            let line = successors(Some(old), |old| drafts.get(old)?.record.supersedes.first());
            line.take(drafts.entries.len() + 1).find(|old| drafts.get(old).is_none()).cloned()
        });
        file::replace(path, text.as_bytes())?;
        Ok(text)
    }

    /// Commits `text`, which is saved at `path`, with no questions.
    pub fn add(&self, path: &Path, text: &str) -> Result<Destination> {
        self.add_after(path, text, || {})
    }

    /// The record counts as committed only once `first` is done, so that none is without its work.
    fn add_after(&self, path: &Path, text: &str, first: impl FnOnce()) -> Result<Destination> {
        let (store, refs, name) = (self.store, &self.refs, self.store.name_of(path)?);
        self.lock.if_killed(&interrupted(path))?;
        let is_working = path.parent() == store.working_folder().as_deref();
        let place = if is_working { store.place(refs) } else { Destination::RecordRef };
        let verb = if state_of(name) == Some(State::Parked) { "Park" } else { "Close" };
        let subject = format!("{verb} {}", slug_of(name));
        if place == Destination::Branch {
            first();
            store.commit_to_branch(path, &subject)?;
        } else {
            let adding = || record_ref::adding(&store.repo, refs, name, text, &subject);
            record_ref::advance(&store.repo, refs, both(first, adding).1?)?;
        }
        Ok(place)
    }
}

/// `slug` without the words that come from a secret in `text`. A file name outlasts any edit.
fn without_secrets(slug: &str, text: &str) -> String {
    let secrets: Vec<String> = secret::within(text).map(str::to_lowercase).collect();
    let is_harmless = |word: &&str| !secrets.iter().any(|secret| secret.contains(word));
    name::slug(&slug.split('-').filter(is_harmless).collect::<Vec<_>>().join(" "))
}

/// The command that commits the draft at `path`.
pub fn finishing(path: &Path) -> String {
    format!("git wrapup park --from {}", text::shell_word(&path.to_string_lossy()))
}

fn interrupted(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().display();
    format!("writing {name} was interrupted; if the draft exists, `{}` commits it", finishing(path))
}
