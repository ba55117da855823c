//! The two places that a file can be committed to, and which one applies.

use std::path::{Path, PathBuf};

use super::Store;
use crate::git::{self, Refs};
use crate::target::Targets;
use crate::{Result, fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    RecordRef,
    Branch,
}

impl Store {
    /// Where a new record goes.
    pub(super) fn place(&self, refs: &Refs) -> Destination {
        let wanted = self.is_configured || self.working_folder().is_some_and(|it| it.is_dir());
        let is_taken = wanted && self.branch_takes(&self.tracked_folder, refs);
        if is_taken { Destination::Branch } else { Destination::RecordRef }
    }

    pub(super) fn folder(&self, place: Destination) -> PathBuf {
        let working = self.working_folder().filter(|_| place == Destination::Branch);
        working.unwrap_or_else(|| self.own_folder())
    }

    /// Whether a file in `folder` of the working tree may be committed to the current branch.
    ///
    /// A commit on a merged branch would make it unmerged again, and one on a long-lived branch would
    /// stop it from fast-forwarding, so those take it only where the person has named a folder themselves.
    pub(super) fn branch_takes(&self, folder: &str, refs: &Refs) -> bool {
        let (Some(branch), Some(_)) = (&refs.head, &self.repo.work_dir) else { return false };
        let is_live = || {
            let targets = Targets::as_fetched(&self.repo.config, refs);
            targets.trunk().is_some()
                && targets.get(branch).is_none()
                && self.landed(branch, None, refs, &targets).is_none()
        };
        let sample = format!("{folder}/a.md");
        let is_ignored =
            || self.repo.git().args(["check-ignore", "-q", "--", &sample]).run().is_ok();
        let is_busy = git::operation(&self.repo.git_dir).is_some();
        !is_busy && (self.is_configured || (!is_ignored() && is_live()))
    }

    /// Commits the file at `path` and nothing else, whatever is staged.
    pub(super) fn commit_to_branch(&self, path: &Path, subject: &str) -> Result<()> {
        // Hooks inherit the environment, so the path is made literal by its own prefix.
        let mut only = std::ffi::OsString::from(":(literal)");
        only.push(path.strip_prefix(self.repo.root()).unwrap_or(path));
        let git = |args: &[&str]| self.repo.git().args(args).arg("--").arg(&only);
        let was_staged = git(&["ls-files", "--error-unmatch"]).run().is_ok();
        git(&["add", "--force", "--sparse"]).run()?;
        fault::point("staged");
        let committed = git(&["commit", "--quiet", "--only", "-m", subject]).run();
        if committed.is_err() && !was_staged {
            _ = git(&["rm", "--cached", "--force", "--quiet", "--sparse"]).run();
        }
        fault::point("committed");
        committed
    }
}
