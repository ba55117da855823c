//! What proving needs to know of this machine. Thousands of calls ask the same, so each answer is kept.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs::{self, Metadata},
    path::Path,
    sync::{Arc, Mutex, OnceLock},
};

use jiff::Timestamp;

use super::{moves::Reflog, window::Window};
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
    files: ByPath<Option<Arc<Metadata>>>,
    checkouts: ByPath<Option<Arc<Checkout>>>,
    branches: ByPath<Option<String>>,
    reflogs: ByPath<Arc<Reflog>>,
    processes: OnceLock<Table>,
}

/// Paths are compared as they are written, which is several times as fast.
struct ByPath<T>(Mutex<HashMap<OsString, T>>);

impl<T> Default for ByPath<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> ByPath<T> {
    fn get(&self, path: &Path, look: impl FnOnce() -> T) -> T {
        let known = || self.0.lock().expect("keeping an answer does not panic");
        if let Some(answer) = known().get(path.as_os_str()) {
            return answer.clone();
        }
        let answer = look();
        known().insert(path.into(), answer.clone());
        answer
    }
}

impl World {
    pub(super) fn bounds(&self) -> &Bounds {
        self.bounds.get_or_init(Bounds::read)
    }

    /// It follows no link.
    pub(super) fn file(&self, path: &Path) -> Option<Arc<Metadata>> {
        self.files.get(path, || fs::symlink_metadata(path).ok().map(Arc::new))
    }

    /// The worktree that holds `folder`, which need not exist any more.
    pub fn checkout(&self, folder: &Path) -> Option<Arc<Checkout>> {
        let find =
            || Checkout::holding(&real(Some(folder).filter(|it| it.is_absolute())?)).map(Arc::new);
        self.checkouts.get(folder, find)
    }

    pub(super) fn branch(&self, checkout: &Checkout) -> Option<String> {
        self.branches.get(&checkout.git_dir, || checkout.branch())
    }

    pub(super) fn reflog(&self, git_dir: &Path, name: &str) -> Arc<Reflog> {
        let file = git_dir.join("logs").join(name);
        self.reflogs.get(&file, || {
            let found = self.file(&file);
            let is_there = found.is_some() || self.file(&git_dir.join("reftable")).is_some();
            Arc::new(if is_there {
                Reflog::read(git_dir, name, found.as_deref())
            } else {
                Reflog::default()
            })
        })
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.file(path).is_some()
    }

    /// When the branch last moved during a call that is over.
    pub fn moved(&self, common_dir: &Path, branch: &str, window: &Window) -> Option<Timestamp> {
        self.reflog(common_dir, &format!("refs/heads/{branch}"))
            .during(window)
            .last()
            .map(|(_, time)| time)
    }

    pub(super) fn processes(&self) -> &Table {
        self.processes.get_or_init(|| Table::of(Glance::default().started_since(boot_time() - 1)))
    }
}
