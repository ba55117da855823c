//! Proposals that the user has turned down. Each is dismissed on the grounds that it had then, such
//! as the commits that mention an issue, so that new grounds raise it again.

use std::{collections::BTreeSet, path::PathBuf};

use coda::{Error, Result, git::Repo};
use serde::{Deserialize, Serialize};

use crate::{
    model::{Id, action::Dismiss},
    system::{stored, user_file},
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
        let stored = serde_json::from_str::<Self>(&json).ok();
        stored.filter(|it| it.version == VERSION).ok_or_else(|| {
            Error::new(format!("{} is damaged, or from a later release", path.display()))
                .hint("upgrade, or remove it to forget what was dismissed")
        })
    }

    pub fn has(&self, item: &Id, ground: impl ToString) -> bool {
        self.grounds.contains(&(item.to_string(), ground.to_string()))
    }

    /// Adds the grounds of `dismiss`, or takes them out again.
    pub fn set(repo: &Repo, dismiss: &Dismiss, is_dismissed: bool) -> Result<()> {
        let before = Self::read(repo)?.grounds;
        let grounds =
            if is_dismissed { &before | &dismiss.grounds } else { &before - &dismiss.grounds };
        stored::write_json(&path(repo), &Self { version: VERSION, grounds })
    }
}
