//! Drafts a record's context from facts. The next action is never drafted: it is the person's to write.

use std::path::Path;

use itertools::Itertools;

use super::grouping::Thread;
use super::work::Work;
use crate::git::{ObjectId, Refs, Repo, Status, short};
use crate::parallel::both;
use crate::record::Record;
use crate::store::Store;
use crate::target::Targets;
use crate::{Result, anchor, checkout, landing, text, written};

const NAMED_FILES: usize = 12;
const LAST_COMMITS: &str = "-3";
const PARKED_FROM: &str = "Parked from ";

/// The work in this checkout.
pub struct Here {
    pub thread: Thread,
    /// `None` where there is no checkout.
    pub status: Option<Status>,
    refs: Refs,
}

impl Here {
    /// As [`Thread::record`].
    pub fn record(&self, repo: &Repo) -> Record {
        self.thread.record_at(repo, &self.refs)
    }

    /// The files that the work changes: the uncommitted ones, and then those of its commits.
    pub fn files(&self, repo: &Repo) -> Vec<String> {
        self.thread.all_files(repo, self.thread.target(repo, &self.refs))
    }
}

pub fn here(repo: &Repo) -> Result<Here> {
    let Some(top) = &repo.work_dir else {
        let thread = Thread::of(vec![Work { label: "thread".into(), ..Work::default() }]);
        return Ok(Here { thread, status: None, refs: Refs::default() });
    };
    let (status, refs) = both(|| Status::read(repo.git()), || repo.refs());
    let (status, refs) = (status?, refs?);
    let targets = Targets::as_fetched(&repo.config, &refs);
    let branch = status.branch.clone().or_else(|| checkout::branch_set_aside(&repo.git_dir, &refs));
    let tip = branch.as_ref().map_or(status.head, |branch| refs.branch(branch));
    let store = Store::open(repo)?;
    let written = written::files(repo);
    let is_work = |path: &Path| !store.holds(path) && !written.contains(path);
    let changed = status.changed.iter().filter(|file| is_work(&top.join(&file.path)));
    let thread = Thread::of(vec![Work {
        label: format!("work on {}", branch.as_deref().unwrap_or("a detached HEAD")),
        branch: branch.filter(|branch| tip.is_some() && targets.get(branch).is_none()),
        tip,
        worktree: (repo.git_dir != repo.common_dir).then(|| top.clone()),
        changed: changed.map(|file| file.path.to_string_lossy().into_owned()).collect(),
        ..Work::default()
    }]);
    Ok(Here { thread, status: Some(status), refs })
}

/// Opens the record's context with the place that it is parked from.
pub fn note_place(record: &mut Record, repo: &Repo, file: &Path, line: Option<u32>) {
    // A file outside the checkout is left out, since its path would be one of this machine's.
    if let Some(relative) = in_checkout(repo.root(), file) {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        record.context.insert_str(0, &format!("{PARKED_FROM}`{relative}{line}`.\n\n"));
    }
}

/// The path of `file` from `top`, if it is a part of that checkout.
pub fn in_checkout(top: &Path, file: &Path) -> Option<String> {
    // A file that is not saved yet has only a folder to resolve.
    let file = std::path::absolute(file).ok()?;
    let real = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let relative = real.strip_prefix(top).ok().filter(|it| !it.starts_with(".git"))?;
    Some(relative.display().to_string())
}

/// The file that [`note_place`] noted, from the top of its checkout.
pub fn noted_place(record: &Record) -> Option<&str> {
    let line = record.context.lines().next()?.strip_prefix(PARKED_FROM)?;
    Some(anchor::locations(line).first()?.path)
}

/// The files that the commits of `tip` change, since it left its target.
fn committed_files(repo: &Repo, target: ObjectId, tip: ObjectId) -> Option<Vec<String>> {
    let diff = repo.git().args(["diff", "-z", "--name-only", "--no-renames", "--no-relative"]);
    let listed = (target != tip).then(|| diff.args([&format!("{target}...{tip}"), "--"]).text())?;
    Some(listed.ok()?.split_terminator('\0').map(str::to_owned).collect())
}

impl Thread {
    /// A record with this thread's title and context, and no next action.
    pub fn record(&self, repo: &Repo) -> Record {
        self.record_at(repo, &repo.refs().unwrap_or_default())
    }

    fn record_at(&self, repo: &Repo, refs: &Refs) -> Record {
        let target = self.target(repo, refs);
        let mut lines: Vec<String> = self.whereabouts().into_iter().collect();
        let (files, commits) =
            both(|| self.all_files(repo, target), || self.last_commits(repo, target));
        let (changed, committed) = files.split_at(self.uncommitted().len());
        for (label, files) in [("Uncommitted", changed), ("Changed in its commits", committed)] {
            let quoted: Vec<String> = files.iter().map(|file| format!("`{file}`")).collect();
            if !files.is_empty() {
                lines.push(format!("{label}: {}.", text::some_of(&quoted, NAMED_FILES)));
            }
        }
        let stashed =
            |work: &Work| Some(format!("Stashed as {}: {}", short(&work.stash?), work.label));
        lines.extend(self.parts.iter().filter_map(stashed));
        lines.extend(commits.map(|commits| format!("\nLast commits:\n\n{commits}")));
        if lines.is_empty() {
            lines.push("Nothing was committed or changed yet.".into());
        }
        let (title, about) = (Some(self.title.clone()), self.about.clone());
        Record { title, about, context: lines.join("\n"), ..Record::default() }
    }

    fn all_files(&self, repo: &Repo, target: Option<ObjectId>) -> Vec<String> {
        // A survey knows only some of the files that the commits change.
        let committed = self.tips().filter_map(|tip| committed_files(repo, target?, tip)).flatten();
        self.files.iter().cloned().chain(committed).unique().collect()
    }

    /// The tip of the branch that this work is meant for.
    fn target(&self, repo: &Repo, refs: &Refs) -> Option<ObjectId> {
        let targets = Targets::as_fetched(&repo.config, refs);
        let branch = self.about.branches.first().map(String::as_str);
        Some(landing::target_of(repo, refs, &targets, self.tips().next()?, branch)?.tip)
    }

    fn tips(&self) -> impl Iterator<Item = ObjectId> {
        self.about.tips.iter().filter_map(|tip| tip.parse().ok())
    }

    fn whereabouts(&self) -> Option<String> {
        let about = &self.about;
        let tips = about.tips.iter().enumerate().map(|(at, tip)| {
            let on = about.branches.get(at).map(|branch| format!("on `{branch}` "));
            format!("{}at {tip:.7}", on.unwrap_or_default())
        });
        let worktrees = about.worktrees.iter().map(|name| format!("in the worktree `{name}`"));
        let places = tips.chain(worktrees).join(", ");
        (!places.is_empty()).then(|| format!("Left {places}."))
    }

    fn last_commits(&self, repo: &Repo, target: Option<ObjectId>) -> Option<String> {
        let log = repo.git().args(["rev-list", "--no-commit-header", "--format=- %h %s"]);
        let log = log.arg(LAST_COMMITS).args(self.tips().map(|tip| tip.to_string()));
        let log = log.args(target.map(|target| format!("^{target}")));
        Some(text::lines(&log.arg("--").text().ok()?)).filter(|commits| !commits.is_empty())
    }
}
