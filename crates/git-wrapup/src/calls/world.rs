//! What proving needs to know of this machine. Thousands of calls ask the same, so each answer is kept.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use super::moves::Reflog;
use crate::{
    session::bounds::Bounds,
    system::{
        checkout::{Checkout, real},
        process::{Glance, Table, boot_time},
    },
};

#[derive(Default)]
pub struct World {
    bounds: OnceLock<Bounds>,
    checkouts: Mutex<HashMap<PathBuf, Option<Arc<Checkout>>>>,
    reflogs: Mutex<HashMap<(PathBuf, String), Arc<Reflog>>>,
    processes: OnceLock<Table>,
}

impl World {
    pub(super) fn bounds(&self) -> &Bounds {
        self.bounds.get_or_init(Bounds::read)
    }

    /// The worktree that holds `folder`, which need not exist any more.
    pub fn checkout(&self, folder: &Path) -> Option<Arc<Checkout>> {
        let mut known = self.checkouts.lock().expect("looking does not panic");
        if let Some(checkout) = known.get(folder) {
            return checkout.clone();
        }
        let found = folder.is_absolute().then(|| Checkout::holding(&real(folder))).flatten();
        known.entry(folder.to_owned()).or_insert(found.map(Arc::new)).clone()
    }

    pub(super) fn reflog(&self, git_dir: &Path, name: &str) -> Arc<Reflog> {
        let mut known = self.reflogs.lock().expect("looking does not panic");
        let entry = known.entry((git_dir.to_owned(), name.to_owned()));
        entry.or_insert_with(|| Arc::new(Reflog::read(git_dir, name))).clone()
    }

    pub(super) fn processes(&self) -> &Table {
        self.processes.get_or_init(|| Table::of(Glance::default().started_since(boot_time() - 1)))
    }
}
