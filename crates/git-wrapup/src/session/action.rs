//! What the executor can do outside git.

use std::path::PathBuf;

use coda::{Error, Result, fault, git::Repo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    container::Engine,
    note::Writing,
    process::{self, Identity},
    scratch,
};
use crate::{
    actions::{self, Act, Place},
    forge,
    item::Proposal,
    keep, stored,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// `top` is the process, or the `sh -c` that it was started with.
    Stop {
        top: Identity,
    },
    RemoveContainer {
        host: String,
        id: String,
    },
    RemoveImage {
        host: String,
        id: String,
        tags: Vec<String>,
    },
    /// Scratch, a handoff, or a note that is dismissed.
    PutAway {
        #[serde(with = "stored::path")]
        path: PathBuf,
        /// A folder's time of birth, which a move across file systems loses.
        born: Option<Timestamp>,
    },
    /// Scratch that is too large to keep.
    Delete {
        #[serde(with = "stored::path")]
        path: PathBuf,
    },
    Write(Writing),
    /// A note goes to the tracker: as a new issue with this title, or else as a comment.
    Publish {
        #[serde(with = "stored::path")]
        note: PathBuf,
        title: Option<String>,
        write: Box<forge::Action>,
    },
}

impl Action {
    pub(super) fn undoable(self, summary: impl Into<String>) -> Proposal {
        Proposal::new(summary, actions::Action::Session(self))
    }

    pub(super) fn for_good(self, summary: impl Into<String>) -> Proposal {
        Proposal { undoable: false, ..self.undoable(summary).by_name() }
    }

    /// What the person should know before they confirm it. It may ask the forge.
    pub fn cautions(&self, repo: &Repo) -> Vec<String> {
        let Self::Publish { title, write, .. } = self else { return Vec::new() };
        let text = write.clone().proposal().preview.unwrap_or_default();
        let secret = coda::secret::question(&text)
            .map(|_| "it holds something shaped like a token or key".to_owned());
        secret.into_iter().chain(title.iter().flat_map(|title| duplicates(repo, title))).collect()
    }
}

fn duplicates(repo: &Repo, title: &str) -> Vec<String> {
    match forge::duplicates(repo, title) {
        Ok(tickets) if tickets.is_empty() => vec!["no likely duplicate was found".into()],
        Ok(tickets) => Vec::from_iter(tickets.iter().map(|ticket| {
            let state = if ticket.open { "open" } else { "closed" };
            format!("likely duplicate: {} {} ({state})", ticket.key, ticket.title)
        })),
        Err(error) => vec![format!("not checked for duplicates: {error}")],
    }
}

impl Act for Action {
    fn prepare(&mut self, place: &Place) -> Result<()> {
        match self {
            Self::Publish { write, .. } => write.prepare(place),
            Self::PutAway { path, born } => {
                *born = scratch::folder_birth(path);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn perform(&mut self, place: &Place) -> Result<()> {
        match self {
            Self::Stop { top } => process::stop(*top),
            Self::RemoveContainer { host, id } => Engine::at(host.clone())?.remove_container(id),
            Self::RemoveImage { host, id, tags } => {
                Engine::at(host.clone())?.remove_image(id, tags)
            }
            Self::PutAway { path, .. } => keep::put_away(path, &place.kept.join("files")),
            Self::Delete { path } => keep::delete_whole(&[path]),
            Self::Write(writing) => writing.perform(place),
            Self::Publish { note, write, .. } => {
                write.perform(place)?;
                fault::point("note published");
                keep::put_away(note, &place.kept.join("note"))
            }
        }
    }

    fn made(&self) -> Option<&str> {
        if let Self::Publish { write, .. } = self { write.made() } else { None }
    }

    fn reverse(&self, place: &Place) -> Result<()> {
        match self {
            Self::Stop { .. }
            | Self::RemoveContainer { .. }
            | Self::RemoveImage { .. }
            | Self::Delete { .. } => Err(Error::new("this cannot be undone")),
            Self::PutAway { path, born } => {
                let was_away = !keep::exists(path);
                keep::bring_back(&place.kept.join("files"), path)?;
                if let Some(born) = born.filter(|_| was_away) {
                    scratch::restore_birth(path, born);
                }
                Ok(())
            }
            Self::Write(writing) => writing.reverse(place),
            Self::Publish { note, write, .. } => {
                // The note comes back even if what was written has to stay.
                write.reverse(place).and(keep::bring_back(&place.kept.join("note"), note))
            }
        }
    }
}
