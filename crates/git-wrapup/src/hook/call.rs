//! One tool call, and the claims that it has given rise to.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    session::{account::Session, bounds::Bounds, entry::Claim},
    system::{checkout::Checkout, walk::dated},
};

#[derive(Default)]
pub struct News {
    /// Claims, each with the repository whose ledger it belongs in.
    pub made: Vec<(Option<Checkout>, Claim)>,
    /// The repositories that the call ran git in.
    pub touched: Vec<Checkout>,
}

pub struct Call<'a> {
    pub payload: &'a Value,
    pub session: &'a Session,
    pub cwd: &'a Path,
    pub here: Option<&'a Checkout>,
    /// The earliest time at which the call can have begun, if anything tells.
    pub since: Option<Timestamp>,
    /// The latest, if the agent says how long it took.
    pub begun_by: Option<Timestamp>,
    pub news: News,
}

impl Call<'_> {
    pub fn claim(&mut self, claim: Claim) {
        self.news.made.push((self.here.cloned(), claim));
    }

    /// Whether `path` may have been born during the call. Not on a file system that keeps no such time.
    pub fn is_new(&self, path: &Path) -> bool {
        self.is_during(birth(path))
    }

    pub fn is_during(&self, time: Option<Timestamp>) -> bool {
        self.since.is_some() && time >= self.since
    }
}

pub fn birth(path: &Path) -> Option<Timestamp> {
    dated(fs::symlink_metadata(path).ok()?.created())
}

/// The scratch folder that the agent says it has.
pub fn scratchpad(payload: &Value) -> Option<PathBuf> {
    let given = PathBuf::from(payload["scratchpad_dir"].as_str()?);
    let path = given.canonicalize().unwrap_or(given);
    (path.is_absolute() && Bounds::read().objection(&path, None).is_none()).then_some(path)
}
