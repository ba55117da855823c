//! Finds a repository, and gives access to its git, refs and objects.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Config, Git, ObjectId, Objects, Refs, UserConfig, path, refs::RefFiles};
use crate::{Error, Result, parallel::both};

/// A repository as seen from one of its worktrees, with its settings as they were when it was found.
#[derive(Debug, Clone)]
pub struct Repo {
    /// This worktree's own git directory.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// The top of this worktree; `None` in a bare repository, or inside `.git`.
    pub work_dir: Option<PathBuf>,
    pub config: Config,
}

impl Repo {
    /// The repository that git would use in `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        Self::find(dir, Git::inheriting)
    }

    /// The repository that holds `dir`, whatever `GIT_DIR` says.
    pub fn open(dir: &Path) -> Result<Self> {
        Self::find(dir, Git::at)
    }

    /// As [`Self::open`] for one of many repositories, whose top is the canonical path `top`.
    /// For an ordinary clone it runs no git.
    pub fn open_with(top: &Path, user: &UserConfig) -> Result<Self> {
        Self::ordinary(top, user).map_or_else(|| Self::open(top), Ok)
    }

    fn ordinary(top: &Path, user: &UserConfig) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let git_dir = top.join(".git");
        // git refuses somebody else's repository.
        let is_own_folder = |path: &Path| {
            path.symlink_metadata()
                .is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw())
        };
        let head = std::fs::read(git_dir.join("HEAD")).ok()?;
        let is_whole = [top, &git_dir, &git_dir.join("objects"), &git_dir.join("refs")]
            .map(is_own_folder)
            == [true; 4]
            && head.starts_with(b"ref: refs/")
            && !git_dir.join("commondir").exists()
            && !top.as_os_str().as_encoded_bytes().contains(&b'\n');
        let config = is_whole.then(|| {
            user.with_file(&git_dir.join("config")).or_else(|| Config::read(Git::at(top)).ok())
        })??;
        let is_ordinary = config.get("core.repositoryformatversion") == Some("0")
            && config.get("core.bare") == Some("false")
            && config.get("core.worktree").is_none()
            && config.under("extensions.").next().is_none();
        is_ordinary.then(|| Self {
            common_dir: git_dir.clone(),
            git_dir,
            work_dir: Some(top.into()),
            config,
        })
    }

    fn find(dir: &Path, git: fn(&Path) -> Git) -> Result<Self> {
        let ask = git(dir).args(["rev-parse", "--path-format=absolute"]);
        let ask = ask.args(["--git-dir", "--git-common-dir", "--show-toplevel"]);
        let (located, config) = both(|| ask.output(), || Config::read(git(dir)));
        // With no worktree, git fails at the last question, having answered the first two.
        let located = located?;
        let mut paths = located.stdout.lines().map(path);
        let (Some(git_dir), Some(common_dir)) = (paths.next(), paths.next()) else {
            return Err(Git::complaint(&located.stderr)
                .hint("run this inside a git repository, or name one with -C PATH"));
        };
        let work_dir = paths.next();
        if paths.next().is_some() {
            return Err(Error::new("the path of this repository has a line break in it")
                .hint("rename that folder"));
        }
        Ok(Self { git_dir, common_dir, work_dir, config: config? })
    }

    /// The top of this worktree, or the git directory where there is none.
    pub fn root(&self) -> &Path {
        self.work_dir.as_deref().unwrap_or(&self.git_dir)
    }

    /// Where the journal, the cache, sessions and records live.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("wrapup")
    }

    /// The repository's folder name, which is the same from every worktree.
    pub fn name(&self) -> String {
        let mut names = self.common_dir.iter().rev().map(|name| name.to_string_lossy());
        let name = names.find(|name| !name.starts_with('.')).unwrap_or_default();
        name.trim_end_matches(".git").to_owned()
    }

    /// git, at the top of this worktree.
    pub fn git(&self) -> Git {
        let git = Git::at(self.root());
        match &self.work_dir {
            Some(top) if top.join(".git").exists() => git,
            Some(top) => git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", top),
            None => git.env("GIT_DIR", &self.git_dir),
        }
    }

    /// The refs as they are now.
    pub fn refs(&self) -> Result<Refs> {
        let files = RefFiles {
            git_dir: &self.git_dir,
            common_dir: &self.common_dir,
            hash: self.hash(),
            are_precomposed: self.config.is_true("core.precomposeunicode"),
        };
        Refs::read((!self.has_reftable()).then_some(files), self.git())
    }

    /// Whether refs and reflogs are in tables, and not in a file each.
    pub fn has_reftable(&self) -> bool {
        self.config.get("extensions.refstorage").is_some_and(|format| format != "files")
    }

    pub fn hash(&self) -> gix_hash::Kind {
        let is_sha256 = self.config.get("extensions.objectformat") == Some("sha256");
        if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 }
    }

    pub fn objects(&self) -> Result<Objects> {
        let shared = self.config.get("core.sharedrepository");
        Objects::open(self.common_dir.join("objects"), self.hash(), shared)
    }

    /// git, at the top of any of its worktrees.
    pub fn git_in(&self, top: &Path) -> Git {
        if self.work_dir.as_deref() == Some(top) { self.git() } else { Git::at(top) }
    }

    /// Whether the history of `new` has `old`. It does not if this clone lacks either.
    pub fn descends(&self, new: ObjectId, old: ObjectId) -> bool {
        let ask = self.git().args(["merge-base", "--is-ancestor"]);
        new == old || ask.args([old.to_string(), new.to_string()]).run().is_ok()
    }
}
