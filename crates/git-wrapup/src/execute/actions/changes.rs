//! Discards uncommitted changes by moving the changed files out of the way.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use coda::{
    Error, Result, fault,
    git::{Git, ObjectId, Repo, Status, Trees},
};
use itertools::Itertools;

use super::act::{Act, StepContext};
use crate::{
    local::nested,
    model::action::{ChangedFile, DiscardChanges},
    system::{keep, stored, transaction},
};

impl DiscardChanges {
    /// Runs git with the paths of some of the files as its input.
    fn git_on(&self, repo: &Repo, args: &[&str], which: fn(&ChangedFile) -> bool) -> Result<()> {
        let ended = |file: &ChangedFile| coda::git::nul_ended(&file.path);
        let paths: Vec<u8> = self.files.iter().filter(|file| which(file)).flat_map(ended).collect();
        let git = Git::at(&self.worktree).arg("--literal-pathspecs").args(args);
        transaction::run(repo, git, paths).map(drop)
    }

    /// The folders that the files are in, each before those inside it.
    fn folders(&self) -> BTreeSet<&Path> {
        let parents = self.files.iter().filter_map(|file| file.path.parent()).dedup();
        parents.flat_map(Path::ancestors).collect()
    }

    /// A path that now leads through a link names somebody else's file.
    fn check_folders(&self) -> Result<()> {
        let mut folders = self.folders().into_iter();
        folders.find(|folder| self.worktree.join(folder).is_symlink()).map_or(Ok(()), |link| {
            Err(Error::new(format!("the folder {} has become a link", link.display()))
                .hint("move that link aside first"))
        })
    }

    /// The paths at which the index differs from `commit`.
    fn staged_against(&self, commit: &str) -> Result<HashSet<PathBuf>> {
        self.listed(&["diff-index", "--cached", "--ita-invisible-in-index", commit])
    }

    fn listed(&self, diff: &[&str]) -> Result<HashSet<PathBuf>> {
        let git = Git::at(&self.worktree).args(diff).args(["--name-only", "-z"]);
        Ok(git.bytes()?.split(|byte| *byte == 0).map(coda::git::path).collect())
    }

    /// Makes the index equal `commit` at each of the files. `git reset` would try every path that it
    /// is given against every entry.
    fn stage_as(&self, repo: &Repo, commit: &str) -> Result<()> {
        let diff = ["diff-index", "--cached", "--raw", "-z", "--ignore-submodules=none", commit];
        let diff = Git::at(&self.worktree).args(diff).bytes()?;
        let ours: HashSet<&Path> = self.files.iter().map(|file| file.path.as_path()).collect();
        // A row is `:MODE MODE ID ID STATUS`, the commit's side first. The mode 0 removes an entry.
        let entry = |(row, path): (&[u8], &[u8])| {
            let (mode, _, id) = row.strip_prefix(b":")?.split_str(" ").next_tuple()?;
            let is_ours = ours.contains(coda::git::path(path).as_path());
            is_ours.then(|| [mode, b" ", id, b"\t", path, b"\0"].concat())
        };
        let entries = diff.split_str("\0").tuples().filter_map(entry);
        let (removed, set): (Vec<_>, Vec<_>) = entries.partition(|it| it.starts_with(b"000000"));
        // The index is a sorted array, which is cheapest to change at its end.
        let input = removed.into_iter().rev().chain(set).flatten().collect_vec();
        let git = Git::at(&self.worktree).args(["update-index", "-z", "--index-info"]);
        transaction::run(repo, git, input).map(drop)
    }
}

impl Act for DiscardChanges {
    fn prepare(&mut self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        self.check_folders()?;
        let objects = repo.objects()?;
        let mut committed = Trees::of(&objects, Some(self.head))?;
        let intended =
            self.listed(&["diff-files", "--diff-filter=A", "--ita-invisible-in-index"])?;
        for file in &mut self.files {
            file.intended = intended.contains(&file.path);
            let entry = committed.entry(&file.path)?;
            let found = self.worktree.join(&file.path).symlink_metadata().ok();
            (file.on_disk, file.committed) = (found.is_some(), entry.is_some());
            if entry.is_some_and(|it| it.is_tree() || found.is_some_and(|found| found.is_dir())) {
                let why = "is a submodule, or changed between file and folder";
                return Err(Error::new(format!("{} {why}", file.path.display()))
                    .hint("settle that one with git, then discard the rest"));
            }
        }
        let paths: Vec<_> = self.files.iter().map(|file| self.worktree.join(&file.path)).collect();
        nested::check_movable(&paths, &[])?;
        let index = transaction::write_tree(repo, Git::at(&self.worktree))?;
        let pin = objects.write_holder(index, &[self.head].into(), "The index before a discard")?;
        self.staged = Some(pin.to_string());
        Ok(())
    }

    fn pins(&self) -> Vec<ObjectId> {
        self.staged.iter().filter_map(|pin| pin.parse().ok()).collect()
    }

    fn perform(&mut self, StepContext { repo, kept }: &StepContext) -> Result<()> {
        stored::private_dir(kept)?;
        for file in self.files.iter().filter(|file| file.on_disk) {
            keep::put_away(&self.worktree.join(&file.path), &kept.join(&file.path))?;
        }
        // As git does, leave no folder that only these files were in.
        let here = std::env::current_dir().unwrap_or_default();
        let folders = self.folders().into_iter().rev().map(|folder| self.worktree.join(folder));
        for folder in folders.filter(|folder| *folder != here && *folder != self.worktree) {
            _ = fs::remove_dir(folder);
        }
        fault::point("changes moved");
        self.stage_as(repo, &self.head.to_string())?;
        fault::point("changes unstaged");
        // Without --force it writes only where nothing is.
        self.git_on(repo, &["checkout-index", "--index", "-z", "--stdin"], |file| file.committed)
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        if !keep::exists(&context.kept) {
            return Ok(());
        }
        let in_the_way = |why: String| {
            Error::new(why).hint(format!("the discarded files are in {}", context.kept.display()))
        };
        let status = Status::read(Git::at(&self.worktree))?;
        if status.head != Some(self.head) {
            return Err(in_the_way("another commit is checked out now".into()));
        }
        self.check_folders()?;
        let Some(staged) = &self.staged else { return Ok(()) };
        let new = self.staged_against(&self.head.to_string())?;
        let not_ours = self.staged_against(staged)?;
        let mut paths = self.files.iter().map(|file| &file.path);
        if let Some(path) = paths.find(|path| new.contains(*path) && not_ours.contains(*path)) {
            return Err(in_the_way(format!("{} has been staged since", path.display())));
        }
        let changed: HashSet<&Path> = status.changed.iter().map(|it| it.path.as_path()).collect();
        for file in &self.files {
            let (path, kept) = (self.worktree.join(&file.path), context.kept.join(&file.path));
            if file.committed && keep::exists(&path) && (keep::exists(&kept) || !file.on_disk) {
                if changed.contains(file.path.as_path()) {
                    let why = format!("{} has been edited since", file.path.display());
                    return Err(in_the_way(why));
                }
                fs::remove_file(&path).map_err(|cause| Error::write(&path, cause))?;
            }
            keep::bring_back(&kept, &path)?;
        }
        fault::point("changes back");
        self.stage_as(context.repo, staged)?;
        let mark = ["add", "--force", "-N", "--pathspec-from-file=-", "--pathspec-file-nul"];
        match self.files.iter().any(|file| file.intended) {
            true => self.git_on(context.repo, &mark, |file| file.intended),
            false => Ok(()),
        }
    }
}
