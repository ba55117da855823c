//! Puts saved changes into a checkout, and takes them out again.
//!
//! The changes may come from anyone. Their paths were checked when they were read, and each is
//! checked here for a link on the way to it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{
    Error, Result, checkout, fault, file,
    git::{Git, Repo, Staged, Status, Trees, nul_ended},
    saved::{Change, Compared, OnDisk},
};
use itertools::Itertools;

use super::act::StepContext;
use crate::system::{keep, transaction};

pub struct Placing<'a> {
    pub context: &'a StepContext<'a>,
    pub top: &'a Path,
}

/// git in the checkout at `top`. It runs no hook, since what is being restored may have brought one.
fn git_in(repo: &Repo, top: &Path) -> Git {
    without_hooks(repo.git_in(top))
}

/// A partial clone may have to fetch files.
pub fn without_hooks(git: Git) -> Git {
    git.args(["-c", "core.hooksPath=/dev/null"]).env("GIT_NO_LAZY_FETCH", "0")
}

impl Placing<'_> {
    fn git(&self, args: &[&str], input: Vec<u8>) -> Result<()> {
        let repo = self.context.repo;
        transaction::run(repo, git_in(repo, self.top).args(args), input).map(drop)
    }

    /// Each of `compared` has to fit.
    pub fn put(&self, compared: &[Compared]) -> Result<()> {
        let lacking = compared.iter().filter(|one| !one.has_file).collect_vec();
        self.remove(lacking.iter().filter(|one| one.now != OnDisk::Missing).map(|it| it.change))?;
        fault::point("files removed");
        // A filter is chosen by files that may be among these, and no file may follow a new link.
        let order = |change: &&Change| match change.file {
            OnDisk::File { filtered, .. } => u8::from(filtered),
            _ => 2,
        };
        let objects = self.context.repo.objects()?;
        for change in lacking.iter().map(|one| one.change).sorted_by_key(order) {
            let room = || self.make_room(&change.path);
            match change.file {
                OnDisk::Missing | OnDisk::Unread => continue,
                OnDisk::File { id, mode, filtered } => {
                    let mut path = std::ffi::OsString::from("--path=");
                    path.push(&change.path);
                    let filter =
                        git_in(self.context.repo, self.top).args(["cat-file", "--filters"]);
                    let bytes = match filtered {
                        true => filter.arg(path).arg(id.to_string()).bytes()?,
                        false => objects.blob(&id)?,
                    };
                    file::create_with_mode(&room()?, &bytes, mode & 0o777)?;
                }
                OnDisk::Link { id } => link(&objects.blob(&id)?, &room()?)?,
                OnDisk::Submodule => folder(&room()?)?,
            }
            fault::point("file restored");
        }
        compared
            .iter()
            .filter(|one| one.has_file && one.file_is_clean)
            .try_for_each(|one| self.restrict(one))?;
        let unstaged = compared.iter().filter(|one| !one.has_index).map(|one| one.change);
        self.stage(unstaged.clone().map(|change| (&*change.path, change.index.clone())))?;
        fault::point("index restored");
        self.mark_as_intended(unstaged.filter(|change| change.intended).collect())?;
        self.refresh()
    }

    /// Makes `files` and the index at `staged` as they are in HEAD. Each has to fit.
    pub fn take_out(&self, status: &Status, files: &[&Compared], staged: &[&Change]) -> Result<()> {
        let is_ours = |one: &&&Compared| {
            one.now.blob().is_some() && (one.now.is_same(&one.change.file) || one.file_is_clean)
        };
        self.remove(files.iter().filter(is_ours).map(|one| one.change))?;
        // A killed restore may have left half of a file.
        let folders = files.iter().filter_map(|one| one.change.path.parent()).unique();
        for folder in folders.filter(|folder| self.check_way(&folder.join("file")).is_ok()) {
            file::sweep(&self.top.join(folder));
        }
        for one in files.iter().filter(|one| one.change.file != OnDisk::Unread) {
            self.prune(&one.change.path);
        }
        fault::point("files taken out");
        let objects = self.context.repo.objects()?;
        let mut head = Trees::of(&objects, status.head)?;
        let committed =
            staged.iter().map(|it| Ok((&*it.path, Vec::from_iter(head.file(&it.path)?))));
        self.stage(committed.collect::<Result<Vec<_>>>()?.into_iter())?;
        fault::point("index taken back");

        let deleted =
            git_in(self.context.repo, self.top).args(["ls-files", "--deleted", "-z"]).bytes()?;
        let paths: std::collections::HashSet<_> =
            files.iter().map(|one| nul_ended(&one.change.path)).collect();
        let deleted = deleted.split_inclusive(|byte| *byte == 0).filter(|it| paths.contains(*it));
        // Without --force it writes only where nothing is.
        self.git(&["checkout-index", "--index", "-z", "--stdin"], deleted.collect_vec().concat())?;
        self.refresh()
    }

    /// A file that git has checked out may be open to more people than the saved one was.
    fn restrict(&self, one: &Compared) -> Result<()> {
        #[cfg(unix)]
        if let (OnDisk::File { mode: now, .. }, OnDisk::File { mode, .. }) =
            (one.now, one.change.file)
            && now & !mode != 0
        {
            let (path, mode) = (self.top.join(&one.change.path), now & mode);
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(mode))
                .map_err(|cause| Error::write(&path, cause))?;
        }
        Ok(())
    }

    fn remove<'a>(&self, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
        for change in changes {
            let path = self.top.join(&change.path);
            self.check_way(&change.path)?;
            fs::remove_file(&path).map_err(|cause| Error::write(&path, cause))?;
            self.prune(&change.path);
        }
        Ok(())
    }

    /// As git does, leave no folder that only this file was in.
    fn prune(&self, path: &Path) {
        let here = std::env::current_dir().unwrap_or_default();
        let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let mut folders = folders.map(|folder| self.top.join(folder));
        if self.check_way(path).is_ok() {
            folders.all(|it| it != here && (fs::remove_dir(&it).is_ok() || !keep::exists(&it)));
        }
    }

    fn check_way(&self, path: &Path) -> Result<()> {
        let repo = self.context.repo;
        let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let leads_out = |folder: PathBuf| {
            folder.is_symlink() || keep::exists(&folder.join(".git")) || folder == repo.common_dir
        };
        match folders.map(|folder| self.top.join(folder)).any(leads_out) {
            true => Err(Error::new(format!("{} leads out of the worktree", path.display()))),
            false => Ok(()),
        }
    }

    /// The full path, at which no empty folder stands any more.
    fn make_room(&self, path: &Path) -> Result<PathBuf> {
        self.check_way(path)?;
        let path = self.top.join(path);
        let inside = walkdir::WalkDir::new(&path).follow_root_links(false).contents_first(true);
        for entry in inside.into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
            _ = fs::remove_dir(entry.path());
        }
        Ok(path)
    }

    /// Replaces all that the index has at each path.
    fn stage<'a>(&self, entries: impl Iterator<Item = (&'a Path, Vec<Staged>)>) -> Result<()> {
        let null = self.context.repo.hash().null();
        let (mut removals, mut additions) = (Vec::new(), Vec::new());
        for (path, index) in entries {
            removals.extend([format!("0 {null}\t").into_bytes(), nul_ended(path)].concat());
            for Staged { stage, mode, id } in index {
                additions.extend(
                    [format!("{mode:o} {id} {stage}\t").into_bytes(), nul_ended(path)].concat(),
                );
            }
        }
        match removals.is_empty() {
            true => Ok(()),
            false => {
                self.git(&["update-index", "-z", "--index-info"], [removals, additions].concat())
            }
        }
    }

    /// `git add -N` needs a file, and the real one may have been deleted. So it is shown stand-ins.
    fn mark_as_intended(&self, changes: Vec<&Change>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let StepContext { repo, kept } = self.context;
        let stand_ins = kept.join("intended");
        let is_link = |change: &&&Change| matches!(change.file, OnDisk::Link { .. });
        for change in changes.iter().sorted_by_key(is_link) {
            let path = stand_ins.join(&change.path);
            match change.file {
                OnDisk::Link { .. } => link(b"none", &path)?,
                OnDisk::File { mode, .. } => file::create_with_mode(&path, b"", mode & 0o700)?,
                _ => file::create(&path, b"")?,
            }
        }
        let git = without_hooks(Git::at(&stand_ins)).env("GIT_WORK_TREE", &stand_ins);
        let git = git.env("GIT_DIR", checkout::git_dir(repo, self.top)?);
        let git = git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "add", "-N"]);
        let git =
            git.args(["--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"]);
        transaction::run(
            repo,
            git,
            changes.iter().flat_map(|it| nul_ended(&it.path)).collect_vec(),
        )?;
        keep::delete(&stand_ins).map_err(|cause| Error::write(&stand_ins, cause))
    }

    /// New entries have no sizes and times yet, and some commands take those for changed.
    fn refresh(&self) -> Result<()> {
        self.git(&["update-index", "-q", "--unmerged", "--ignore-missing", "--refresh"], Vec::new())
    }
}

fn folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| Error::write(path, cause))
}

fn link(target: &[u8], path: &Path) -> Result<()> {
    folder(path.parent().unwrap_or(path))?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(coda::git::path(target), path)
        .map_err(|cause| Error::write(path, cause));
    // As git does where there are no links.
    #[cfg(not(unix))]
    file::create(path, target)
}
