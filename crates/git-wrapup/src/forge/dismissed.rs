//! Proposals that the user has turned down. Each is dismissed on the grounds that it had then, such
//! as the commits that mention an issue, so that new grounds raise it again.

use std::{collections::BTreeSet, path::PathBuf};

use coda::{Error, Result, git::Repo, text::shell_word};
use serde::{Deserialize, Serialize};

use crate::{
    actions::{Act, Action, Place},
    item::{Item, Proposal},
    stored, user_file,
};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Dismissed {
    version: u32,
    /// An item's id, and one of its grounds.
    grounds: BTreeSet<(String, String)>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("dismissed.json")
}

impl Dismissed {
    pub fn read(repo: &Repo) -> Result<Self> {
        let path = path(repo);
        let Some(json) = user_file::read(&path)? else { return Ok(Self::default()) };
        serde_json::from_str(&json).ok().filter(|it: &Self| it.version == VERSION).ok_or_else(
            || {
                Error::new(format!("{} is damaged, or from a later release", path.display()))
                    .hint("upgrade, or remove it to forget what was dismissed")
            },
        )
    }

    pub fn has(&self, item: &str, ground: impl ToString) -> bool {
        self.grounds.contains(&(item.to_owned(), ground.to_string()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dismiss {
    grounds: BTreeSet<(String, String)>,
}

impl Dismiss {
    /// Lets `discard` dismiss `item`, which rests on `grounds`.
    pub(super) fn offer(item: &mut Item, grounds: impl Iterator<Item = impl ToString>) {
        let grounds = grounds.map(|ground| (item.id.clone(), ground.to_string())).collect();
        let summary = "dismiss it, and leave the tracker as it is";
        item.discard = Some(Proposal::new(summary, Action::Dismiss(Self { grounds })));
        let command = format!("git wrapup discard {}", shell_word(&item.id));
        item.prove("if it is right as it stands, dismiss this", Some(command));
    }
}

impl Act for Dismiss {
    fn perform(&mut self, place: &Place) -> Result<()> {
        let grounds = &Dismissed::read(place.repo)?.grounds | &self.grounds;
        stored::write_json(&path(place.repo), &Dismissed { version: VERSION, grounds })
    }

    fn reverse(&self, place: &Place) -> Result<()> {
        let grounds = &Dismissed::read(place.repo)?.grounds - &self.grounds;
        stored::write_json(&path(place.repo), &Dismissed { version: VERSION, grounds })
    }
}
