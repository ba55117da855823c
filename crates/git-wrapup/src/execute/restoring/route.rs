//! Which branch and which checkout one part of a record's work goes to.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use coda::{
    Error, Result,
    checkout::{self, Checkout},
    git::{self, Git, ObjectId, Trees},
    record::slug,
    saved::{BESIDE, Compared, Merging, OnDisk, Part, Workspace, compare},
};
use itertools::Itertools;

use crate::{
    local::hidden,
    model::action::{Head, RestoreLocation, RestoreWork},
    system::keep,
};

pub struct Router<'a> {
    pub workspace: &'a Workspace<'a>,
    pub saved: Option<ObjectId>,
    /// Whether a file is a record, or the work of another thread that was parked from the same checkout.
    pub may_stay: &'a dyn Fn(&Path, &Path) -> bool,
    /// The folders that earlier parts have taken.
    pub taken: Vec<PathBuf>,
    /// The checkouts that count as clean, since their changes can be put aside first.
    pub cleared: Vec<PathBuf>,
}

impl Router<'_> {
    /// `nth` is the part's place in the saved work. Without `checks_out`, only its branch is made.
    pub fn route(&mut self, nth: usize, part: &Part, checks_out: bool) -> Result<RestoreWork> {
        let Workspace { repo, refs, .. } = self.workspace;
        let at = |branch: Option<String>, commit| RestoreWork {
            saved: self.saved,
            part: nth,
            branch_was: branch.as_ref().and_then(|name| refs.branch(name)),
            upstream: self.upstream(part).filter(|_| branch == part.branch),
            head: Head { branch, commit },
            ..RestoreWork::default()
        };
        let here =
            self.workspace.checkouts()?.iter().find(|it| Some(&it.path) == repo.work_dir.as_ref());
        let Some(saved_head) = part.head else {
            let now = here.map(|here| (here, at(here.branch.clone(), here.head)));
            let fitted = now.map(|(here, action)| self.fit(action, part, here)).transpose()?;
            return fitted.flatten().ok_or_else(|| {
                Error::new(
                    "this work was parked before the first commit, and needs a clean checkout",
                )
                .hint("put this checkout's changes aside, then try again")
            });
        };
        let beside = || at(part.branch.as_deref().map(|name| self.free_branch(name)), part.head);
        let own = at(part.branch.clone(), part.head);
        let mut action = match own.branch_was {
            Some(tip) if repo.descends(saved_head, tip) => own,
            Some(tip) if self.goes_on_top(part, saved_head, tip)? => {
                at(part.branch.clone(), Some(tip))
            }
            Some(_) => beside(),
            None if part.branch.as_ref().is_some_and(|name| self.is_blocked(name)) => beside(),
            None => own,
        };
        let known = checkout::all(repo, refs)?;
        let holder = known.iter().find(|it| it.branch.is_some() && it.branch == action.head.branch);
        if let Some(holder) = holder {
            let is_listed = self.workspace.checkouts()?.iter().any(|it| it.path == holder.path);
            let fitted = is_listed.then(|| self.fit(action.clone(), part, holder));
            match fitted.transpose()?.flatten() {
                Some(fitted) => return Ok(self.take(fitted)),
                None => action = beside(),
            }
        }
        if !checks_out {
            return Ok(action);
        }
        // Beside its branch, the work is not to take the checkout away from that branch.
        let here = here.filter(|_| action.head.branch == part.branch);
        let fitted = here.map(|here| self.fit(action.clone(), part, here)).transpose()?.flatten();
        let place = || RestoreLocation::NewWorktree { path: self.free_folder(&action.head) };
        let action = fitted.unwrap_or_else(|| RestoreWork { place: place(), ..action.clone() });
        Ok(self.take(action))
    }

    fn take(&mut self, action: RestoreWork) -> RestoreWork {
        self.taken.extend(action.place.path().map(Path::to_owned));
        action
    }

    /// What it tracked, if this clone has that remote, or else a remote's branch by its name.
    fn upstream(&self, part: &Part) -> Option<(String, String)> {
        let is_here = |(remote, _): &(String, String)| {
            self.workspace.repo.config.remotes().contains(&&**remote)
        };
        let branch = part.branch.as_ref()?;
        let namesake = || Some((self.workspace.on_remote(branch)?.0.to_owned(), branch.clone()));
        let may_guess = self.saved.is_none() || part.upstream.is_some();
        part.upstream.clone().filter(is_here).or_else(|| namesake().filter(|_| may_guess))
    }

    /// Whether the branch has only gained commits, none of which touches a path of the changes.
    fn goes_on_top(&self, part: &Part, then: ObjectId, now: ObjectId) -> Result<bool> {
        if part.merging.is_some() || !self.workspace.has_commits(now, Some(then)) {
            return Ok(false);
        }
        let objects = &self.workspace.objects;
        let (mut then, mut now) = (Trees::of(objects, Some(then))?, Trees::of(objects, Some(now))?);
        for path in part.changes.iter().map(|change| &change.path) {
            if then.entry(path)? != now.entry(path)? {
                return Ok(false);
            }
            for folder in path.ancestors().skip(1) {
                if then.file(folder)? != now.file(folder)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// `action` in this checkout, provided that it overwrites nothing there and joins no other work.
    fn fit(&self, action: RestoreWork, part: &Part, it: &Checkout) -> Result<Option<RestoreWork>> {
        let (repo, top) = (self.workspace.repo, &it.path);
        let (status, git_dir) = (self.workspace.status(top)?, checkout::git_dir(repo, top)?);
        let is_cleared = self.cleared.contains(top);
        let was = Head::of(&status);
        let moves = was != action.head;
        let was_merging = part.merging.is_some() && Merging::read(&git_dir) == part.merging;
        let is_busy = git::operation(&git_dir).is_some() && (moves || !was_merging);
        let is_unborn = was.commit.is_none() && moves;
        if self.taken.contains(top) || is_busy || is_unborn || moves && self.would_strand(&was) {
            return Ok(None);
        }

        let mut compared = compare(repo, top, &status, &part.changes)?;
        let (going, staying) = if is_cleared {
            (&status.changed[..], &[][..])
        } else {
            (&[][..], &status.changed[..])
        };
        let going: HashSet<&Path> = going.iter().map(|row| &*row.path).collect();
        for one in compared.iter_mut().filter(|one| going.contains(&*one.change.path)) {
            (one.has_file, one.has_index) = (false, false);
            (one.file_is_clean, one.index_is_clean) = (true, true);
        }
        let saved: HashSet<&Path> = part.changes.iter().map(|change| &*change.path).collect();
        let folders: HashSet<&Path> = saved.iter().flat_map(|it| it.ancestors().skip(1)).collect();
        let files = part.changes.iter().filter(|change| change.file.blob().is_some());
        let files: HashSet<&Path> = files.map(|change| &*change.path).collect();
        let mut target = Trees::of(&self.workspace.objects, action.head.commit)?;
        let mut is_in_the_way = |path: &Path| {
            let mut clashes = || {
                target.entry(path).map_or(true, |entry| entry.is_some())
                    || path.ancestors().any(|it| target.file(it).map_or(true, |it| it.is_some()))
            };
            path.ancestors().skip(1).any(|folder| files.contains(folder))
                || folders.contains(path)
                    && !top.join(path).symlink_metadata().is_ok_and(|it| it.is_dir())
                || moves && clashes()
        };
        let has_other_work = staying.iter().any(|row| {
            let is_own = saved.contains(&*row.path);
            !(is_own || (self.may_stay)(top, &row.path))
                || moves && !row.untracked
                || (moves || !is_own) && is_in_the_way(&row.path)
        });
        let is_hidden = |path: &PathBuf| moves || saved.contains(&**path);
        if has_other_work
            || status.ignored.iter().any(|path| is_in_the_way(path))
            || !compared.iter().all(Compared::fits)
            || hidden::edits(top)?.iter().any(is_hidden)
        {
            return Ok(None);
        }
        // After a move, only untracked files are still as they were.
        let stays = |one: &Compared| !moves || one.now != OnDisk::Missing && !one.file_is_clean;
        Ok(Some(RestoreWork {
            had_file: compared.iter().positions(|one| one.has_file && stays(one)).collect(),
            had_index: compared.iter().positions(|one| one.has_index && !moves).collect(),
            was_merging,
            place: RestoreLocation::Checkout { path: top.clone(), was },
            ..action
        }))
    }

    /// Whether it is a detached HEAD at a commit that no ref has.
    fn would_strand(&self, head: &Head) -> bool {
        let git = self.workspace.repo.git().args(["rev-list", "-1", &head.name(), "--not"]);
        let own = || git.args(["--branches", "--remotes", "--tags", "--"]).text();
        head.branch.is_none() && !own().is_ok_and(|own| own.is_empty())
    }

    /// git cannot have both `fix` and `fix/retry`.
    fn is_blocked(&self, name: &str) -> bool {
        let mut others = self.workspace.refs.branches().map(|(other, _)| Path::new(other));
        others.any(|other| other.starts_with(name) || Path::new(name).starts_with(other))
    }

    fn free_branch(&self, name: &str) -> String {
        let name = name.split(BESIDE).next().unwrap_or(name);
        let stem = if self.is_blocked(&format!("{name}-")) { slug(name) } else { name.to_owned() };
        numbered(format!("{stem}{BESIDE}")).find(|it| !self.is_blocked(it)).unwrap_or_default()
    }

    /// Beside the main worktree, or for a submodule beside the outermost repository around it.
    fn free_folder(&self, head: &Head) -> PathBuf {
        let repo = self.workspace.repo;
        let main = self.workspace.checkouts().unwrap_or_default().iter().find(|it| it.is_main);
        let main = main.map_or(repo.root(), |main| &main.path);
        let around = |top: &PathBuf| {
            let git = Git::at(top).args(["rev-parse", "--show-superproject-working-tree"]);
            Some(PathBuf::from(git.text().ok().filter(|top| !top.is_empty())?))
        };
        let outermost =
            std::iter::successors(Some(main.to_owned()), around).last().unwrap_or_default();
        let project = main.file_name().unwrap_or_default().to_string_lossy();
        let name = slug(head.branch.as_deref().unwrap_or("parked"));
        let known = checkout::all(repo, self.workspace.refs).unwrap_or_default();
        let is_free = |path: &PathBuf| {
            !keep::exists(path)
                && !self.taken.contains(path)
                && known.iter().all(|it| it.path != *path)
        };
        let names = numbered(format!("{}-{name}", project.trim_end_matches(".git")));
        names.map(|name| outermost.with_file_name(name)).find(is_free).unwrap_or_default()
    }
}

/// `name`, `name-2`, `name-3` and so on.
fn numbered(name: String) -> impl Iterator<Item = String> {
    (1..).map(move |n| if n == 1 { name.clone() } else { format!("{name}-{n}") })
}
