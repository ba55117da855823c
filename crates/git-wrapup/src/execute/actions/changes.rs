//! Discards uncommitted changes by moving the changed files out of the way.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use coda::{
    Error, Result, fault,
    git::{Git, ObjectId, Repo, Status},
};

use super::act::{Act, StepContext};
use crate::{
    journal::pins,
    local::nested,
    model::action::{ChangedFile, DiscardChanges},
    system::{keep, stored, transaction},
};

impl DiscardChanges {
    fn git_on(
        &self,
        repo: &Repo,
        args: &[&str],
        which: impl Fn(&ChangedFile) -> bool,
    ) -> Result<()> {
        let paths = self.files.iter().filter(|file| which(file));
        let paths: Vec<u8> = paths
            .flat_map(|file| [file.path.as_os_str().as_encoded_bytes(), b"\0"].concat())
            .collect();
        let git = Git::at(&self.worktree).arg("--literal-pathspecs").args(args);
        transaction::run(repo, git, paths).map(drop)
    }

    /// A path that now leads through a link names somebody else's file.
    fn check_folders(&self) -> Result<()> {
        let folders = self.files.iter().flat_map(|file| file.path.ancestors().skip(1));
        match folders.into_iter().find(|folder| self.worktree.join(folder).is_symlink()) {
            Some(link) => {
                Err(Error::new(format!("the folder {} has become a link", link.display()))
                    .hint("move that link aside first"))
            }
            None => Ok(()),
        }
    }

    /// The paths at which the index differs from `commit`.
    fn staged_against(&self, commit: &str) -> Result<HashSet<PathBuf>> {
        self.listed(&["diff-index", "--cached", "--ita-invisible-in-index", commit])
    }

    fn listed(&self, diff: &[&str]) -> Result<HashSet<PathBuf>> {
        let git = Git::at(&self.worktree).args(diff).args(["--name-only", "-z"]);
        Ok(git.bytes()?.split(|byte| *byte == 0).map(coda::git::path).collect())
    }

    fn stage_as(&self, repo: &Repo, commit: &str) -> Result<()> {
        self.git_on(
            repo,
            &["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", commit],
            |_| true,
        )
    }
}

impl Act for DiscardChanges {
    fn prepare(&mut self, StepContext { repo, .. }: &StepContext) -> Result<()> {
        self.check_folders()?;
        let objects = repo.objects()?;
        let tree = objects.commit(&self.head)?.tree;
        let intended =
            self.listed(&["diff-files", "--diff-filter=A", "--ita-invisible-in-index"])?;
        for file in &mut self.files {
            file.intended = intended.contains(&file.path);
            let entry = objects.entry(&tree, file.path.as_os_str().as_encoded_bytes())?;
            let found = self.worktree.join(&file.path).symlink_metadata().ok();
            (file.on_disk, file.committed) = (found.is_some(), entry.is_some());
            if entry
                .is_some_and(|entry| entry.is_tree() || found.is_some_and(|found| found.is_dir()))
            {
                return Err(Error::new(format!(
                    "{} is a submodule, or changed between file and folder",
                    file.path.display()
                ))
                .hint("settle that one with git, then discard the rest"));
            }
        }
        let paths: Vec<_> = self.files.iter().map(|file| self.worktree.join(&file.path)).collect();
        nested::check_movable(&paths, &[])?;
        let index = transaction::write_tree(repo, Git::at(&self.worktree))?;
        self.staged = Some(
            pins::commit(repo, index, &[self.head].into(), "The index before a discard")?
                .to_string(),
        );
        Ok(())
    }

    fn pins(&self) -> Vec<ObjectId> {
        self.staged.iter().filter_map(|pin| pin.parse().ok()).collect()
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        stored::private_dir(&context.kept)?;
        for file in self.files.iter().filter(|file| file.on_disk) {
            let path = self.worktree.join(&file.path);
            keep::put_away(&path, &context.kept.join(&file.path))?;
            // As git does, leave no folder that only this file was in.
            let here = std::env::current_dir().unwrap_or_default();
            let mut folders = path.ancestors().skip(1).take(file.path.components().count() - 1);
            folders.all(|folder| folder != here && fs::remove_dir(folder).is_ok());
        }
        fault::point("changes moved");
        self.stage_as(context.repo, &self.head.to_string())?;
        fault::point("changes unstaged");
        // Without --force it writes only where nothing is.
        self.git_on(context.repo, &["checkout-index", "--index", "-z", "--stdin"], |file| {
            file.committed
        })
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
        let (new, not_ours) =
            (self.staged_against(&self.head.to_string())?, self.staged_against(staged)?);
        if let Some(file) =
            self.files.iter().find(|file| new.contains(&file.path) && not_ours.contains(&file.path))
        {
            return Err(in_the_way(format!("{} has been staged since", file.path.display())));
        }
        let changed: HashSet<&Path> =
            status.changed.iter().map(|changed| changed.path.as_path()).collect();
        for file in &self.files {
            let (path, kept) = (self.worktree.join(&file.path), context.kept.join(&file.path));
            if file.committed && keep::exists(&path) && (keep::exists(&kept) || !file.on_disk) {
                if changed.contains(file.path.as_path()) {
                    return Err(in_the_way(format!(
                        "{} has been edited since",
                        file.path.display()
                    )));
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
