//! Drafts, parks and closes records.

use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::place::Place;
use super::{Entry, Source, Store, list, today};
use crate::record::{MAX_BYTES, Record, State, name, slug_of, state_of};
use crate::{Error, Result, fault, file, secret, text};

/// What to do about text that is shaped like a token or a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrets {
    Ask,
    Allow,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Committed(Box<Entry>),
    /// It stays a draft until the person has answered.
    Held {
        path: PathBuf,
        question: String,
    },
}

impl Store {
    /// Writes `record` to a file of its own, uncommitted.
    pub fn draft(&self, record: &Record) -> Result<PathBuf> {
        self.write(&self.lock()?, record, State::Parked)
    }

    /// Commits a draft as it is saved. Committing it again changes nothing.
    pub fn commit(&self, path: &Path, secrets: Secrets) -> Result<Outcome> {
        self.commit_draft(&self.lock()?, path, secrets)
    }

    pub fn park(&self, record: &Record, secrets: Secrets) -> Result<Outcome> {
        if record.next_action.trim().is_empty() {
            return Err(Error::new("the next action is empty").hint("any words will do"));
        }
        let lock = self.lock()?;
        self.commit_draft(&lock, &self.write(&lock, record, State::Parked)?, secrets)
    }

    /// Closes an open record with a `.resumed.md`, and returns that.
    pub fn resume(&self, entry: &Entry) -> Result<Entry> {
        self.close(entry, "Resumed.", None)
    }

    /// As [`Self::resume`], saying what became of the thread and in which session.
    pub fn close(
        &self,
        entry: &Entry,
        what_became: &str,
        session: Option<String>,
    ) -> Result<Entry> {
        let lock = self.lock()?;
        let records = self.list()?;
        let entry = records.get(&entry.name).unwrap_or(entry);
        if !entry.is_open() {
            let by =
                entry.closed_by.as_ref().map(|name| format!(", by {name}")).unwrap_or_default();
            return Err(Error::new(format!("{} is closed already{by}", entry.name))
                .hint("`git wrapup parked` lists the open ones"));
        }
        let transition = Record {
            session,
            supersedes: vec![entry.name.clone()],
            context: what_became.to_owned(),
            next_action: format!("None here: see {}.", entry.name),
            ..Record::default()
        };
        let path = self.write(&lock, &transition, State::Resumed)?;
        match self.commit_draft(&lock, &path, Secrets::Allow)? {
            Outcome::Committed(transition) => Ok(*transition),
            Outcome::Held { question, .. } => Err(Error::new(question)),
        }
    }

    fn write(&self, lock: &Lock, record: &Record, state: State) -> Result<PathBuf> {
        let (refs, date) = (self.repo.refs()?, today());
        let index = self.index(&refs, &self.repo.objects()?)?;
        let text =
            Record { repo: Some(self.repo_name()), created: Some(date.clone()), ..record.clone() }
                .render(state);
        if text.len() > MAX_BYTES {
            return Err(Error::new("the record would be over 1 MB")
                .hint("keep long text in a file, and name the file"));
        }
        let predecessor = record.supersedes.first();
        let slug = match (&record.title, predecessor) {
            (Some(title), _) => name::slug(title),
            (None, Some(predecessor)) => slug_of(predecessor).to_owned(),
            (None, None) => name::slug(&record.next_action),
        };
        // On a branch, a successor would go when the branch did, and its predecessor would open again.
        let follows_ref = predecessor.is_some_and(|name| {
            self.own_folder().join(name).exists()
                || index.get(name).is_some_and(list::Found::is_on_record_ref)
        });
        let folder = self.folder(if follows_ref { Place::RecordRef } else { self.place(&refs) });
        for name in name::alternatives(&name::file_name(&date, &slug, state)) {
            let path = folder.join(&name);
            match index.get(&name) {
                None if path.symlink_metadata().is_err() => {
                    lock.if_killed(&interrupted(&path))?;
                    file::create(&path, text.as_bytes())?;
                    fault::point("draft written");
                    return Ok(path);
                }
                // The same command again, after a hook refused it or it was killed.
                Some(found)
                    if found.blob().is_none()
                        && std::fs::read(&path).is_ok_and(|saved| saved == text.as_bytes()) =>
                {
                    return Ok(path);
                }
                _ => {}
            }
        }
        unreachable!("there is always another number")
    }

    fn commit_draft(&self, lock: &Lock, path: &Path, secrets: Secrets) -> Result<Outcome> {
        let (folder, name) = self.folder_of(path).ok_or_else(|| {
            Error::new(format!("{} is not in a folder of records", path.display()))
                .hint("`git wrapup park --from FILE` makes a record of any file")
        })?;
        let path = folder.join(name);
        let text = super::read(&path)?;
        let (refs, objects) = (self.repo.refs()?, self.repo.objects()?);
        let record = Record::parse(&text);
        let committed = self.index(&refs, &objects)?.get(name).and_then(list::Found::blob);
        match committed {
            Some(blob) if list::is_same_text(&objects.blob(&blob)?, text.as_bytes()) => {}
            Some(_) => {
                return Err(Error::new(format!(
                    "{name} is committed already, and a record is never edited"
                ))
                .hint(format!(
                    "`{} --supersedes {}` parks the correction",
                    finishing(&path),
                    text::shell_word(name)
                )));
            }
            None if record.next_action.is_empty() && state_of(name) == Some(State::Parked) => {
                return Err(Error::new(format!("{name} has no next action yet"))
                    .hint("write one under `## Next action`, save it, and commit again"));
            }
            None => {
                if let Some(question) = secret::question(&text).filter(|_| secrets == Secrets::Ask)
                {
                    return Ok(Outcome::Held { path, question });
                }
                lock.if_killed(&interrupted(&path))?;
                let is_working = Some(&folder) == self.working_folder().as_ref();
                let place = if is_working { self.place(&refs) } else { Place::RecordRef };
                let verb = if state_of(name) == Some(State::Parked) { "Park" } else { "Close" };
                let subject = format!("{verb} {}", slug_of(name));
                self.commit_to(place, &path, name, text.as_bytes(), &subject).map_err(|cause| {
                    Error::new(format!(
                        "the commit failed ({cause}); the draft stays in {}",
                        path.display()
                    ))
                    .hint(format!("once that is mended, `{}` commits it", finishing(&path)))
                })?;
            }
        }
        let entry = self
            .list()?
            .entries
            .into_iter()
            .find(|entry| entry.name == name && entry.source != Source::Draft);
        let entry =
            entry.ok_or_else(|| Error::new(format!("{} was not committed", path.display())))?;
        Ok(Outcome::Committed(Box::new(entry)))
    }

    /// The repository's folder name, which is the same from every worktree.
    fn repo_name(&self) -> String {
        let names = self.repo.common_dir.iter().rev().map(|name| name.to_string_lossy());
        let name = names.into_iter().find(|name| !name.starts_with('.')).unwrap_or_default();
        name.trim_end_matches(".git").to_owned()
    }
}

/// The command that commits the draft at `path`.
pub fn finishing(path: &Path) -> String {
    format!("git wrapup park --from {}", text::shell_word(&path.to_string_lossy()))
}

fn interrupted(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().display();
    format!("writing {name} was interrupted; if it is there, `{}` finishes that", finishing(path))
}
