//! Drafts a record's context from facts. The next action is never drafted: it is the person's to write.

use std::path::Path;

use super::{Thread, Work};
use crate::git::{ObjectId, Repo, Status, Trunk};
use crate::record::Record;
use crate::{Result, text};

const NAMED_FILES: usize = 12;
const LAST_COMMITS: &str = "-3";

/// The work in this checkout, as one thread.
pub fn here(repo: &Repo) -> Result<Thread> {
    let Some(top) = &repo.work_dir else {
        return Ok(Thread::of(vec![Work { label: "thread".into(), ..Work::default() }]));
    };
    let status = Status::read(repo.git())?;
    let trunk = trunk(repo);
    // In the middle of a rebase HEAD is detached, and the branch is remembered here.
    let rebasing = || {
        let name = ["rebase-merge", "rebase-apply"].iter().find_map(|kind| {
            std::fs::read_to_string(repo.git_dir.join(kind).join("head-name")).ok()
        })?;
        Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())
    };
    let branch = status.branch.clone().or_else(rebasing);
    let store = crate::store::Store::open(repo)?;
    let changed = status.changed.iter().filter(|file| !store.holds(&top.join(&file.path)));
    Ok(Thread::of(vec![Work {
        item: format!("changes:{}", top.display()),
        label: format!("work on {}", branch.as_deref().unwrap_or("a detached HEAD")),
        branch: branch.filter(|branch| {
            status.head.is_some() && trunk.as_ref().is_none_or(|trunk| trunk.name != *branch)
        }),
        tip: status.head,
        worktree: (repo.git_dir != repo.common_dir).then(|| top.clone()),
        stash: None,
        changed: changed.map(|file| file.path.to_string_lossy().into_owned()).collect(),
        committed: status
            .head
            .zip(trunk)
            .map(|(tip, trunk)| committed_files(repo, trunk.tip, tip))
            .unwrap_or_default(),
    }]))
}

/// A record of the work in this checkout, parked from a line of one of its files.
pub fn record_at(repo: &Repo, file: &Path, line: Option<u32>) -> Result<Record> {
    let mut record = here(repo)?.record(repo);
    // A file that is not saved yet has only a folder to resolve.
    let real = std::path::absolute(file)
        .ok()
        .and_then(|file| Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?)));
    // A file outside the checkout is left out, since its path would be one of this machine's.
    if let Some(relative) = real.as_deref().and_then(|file| file.strip_prefix(repo.root()).ok()) {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        record.context =
            format!("Parked from `{}{line}`.\n\n{}", relative.display(), record.context);
    }
    Ok(record)
}

/// `thread`, knowing every file that its commits change. A survey knows only some.
pub fn with_commits(repo: &Repo, mut thread: Thread) -> Thread {
    if let Some(trunk) = trunk(repo) {
        let tips = thread.about.tips.iter().filter_map(|tip| tip.parse().ok());
        let committed: Vec<String> =
            tips.flat_map(|tip| committed_files(repo, trunk.tip, tip)).collect();
        thread.files = super::distinct(thread.files.into_iter().chain(committed));
    }
    thread
}

/// The files that the commits of `tip` change, since it left the trunk.
fn committed_files(repo: &Repo, trunk: ObjectId, tip: ObjectId) -> Vec<String> {
    if trunk == tip {
        return Vec::new();
    }
    let diff = repo.git().args(["diff", "-z", "--name-only", "--no-renames", "--no-relative"]);
    let listed = diff.arg(format!("{trunk}...{tip}")).arg("--").text().unwrap_or_default();
    listed.split_terminator('\0').map(str::to_owned).collect()
}

fn trunk(repo: &Repo) -> Option<Trunk> {
    Trunk::find(&repo.config, &repo.refs().ok()?, None).ok()
}

impl Thread {
    /// A record with this thread's title and context, and no next action.
    pub fn record(&self, repo: &Repo) -> Record {
        let about = &self.about;
        let brief = |id: &str| id.get(..7).unwrap_or(id).to_owned();
        let mut places: Vec<String> = about
            .branches
            .iter()
            .zip(&about.tips)
            .map(|(branch, tip)| format!("on `{branch}` at {}", brief(tip)))
            .collect();
        places.extend(
            about.tips.iter().skip(about.branches.len()).map(|tip| format!("at {}", brief(tip))),
        );
        places
            .extend(about.worktrees.iter().map(|worktree| format!("in the worktree `{worktree}`")));
        let mut lines = Vec::new();
        if !places.is_empty() {
            lines.push(format!("Left {}.", places.join(", ")));
        }
        let uncommitted =
            super::distinct(self.parts.iter().flat_map(|work| work.changed.iter().cloned())).len();
        let (changed, committed) = self.files.split_at(uncommitted);
        for (label, files) in [("Uncommitted", changed), ("Changed in its commits", committed)] {
            let quoted: Vec<String> = files.iter().map(|file| format!("`{file}`")).collect();
            if !files.is_empty() {
                lines.push(format!("{label}: {}.", text::some_of(&quoted, NAMED_FILES)));
            }
        }
        let stashes = self.parts.iter().filter_map(|work| Some((work.stash?, &work.label)));
        lines
            .extend(stashes.map(|(stash, label)| {
                format!("Stashed as {}: {label}", brief(&stash.to_string()))
            }));
        let commits = self.last_commits(repo);
        if !commits.is_empty() {
            lines.push(format!("\nLast commits:\n\n{commits}"));
        }
        if lines.is_empty() {
            lines.push("Nothing was committed or changed yet.".into());
        }
        Record {
            title: Some(self.title.clone()),
            about: about.clone(),
            context: lines.join("\n"),
            ..Record::default()
        }
    }

    fn last_commits(&self, repo: &Repo) -> String {
        let tips: Vec<&String> = self.about.tips.iter().filter(|tip| !tip.is_empty()).collect();
        if tips.is_empty() {
            return String::new();
        }
        let not_on_trunk = trunk(repo).map(|trunk| format!("^{}", trunk.tip));
        let log =
            repo.git().args(["rev-list", "--no-commit-header", "--format=- %h %s", LAST_COMMITS]);
        text::lines(&log.args(tips).args(not_on_trunk).arg("--").text().unwrap_or_default())
    }
}
