//! What has changed since a record was parked.

use std::path::{Path, PathBuf};

use super::way_back::Routes;
use super::{Entry, Located, Locator, Records, Store, Whereabouts, location};
use crate::git::{ObjectId, short};
use crate::record::{Record, name};
use crate::saved::{Part, Present, Workspace};
use crate::target::Landed;
use crate::{Result, text};

#[derive(Clone, Debug, Default)]
pub struct Since {
    pub work: Located,
    /// What of the work is not in place, and what to run where. It is said before all else.
    pub notice: Vec<String>,
    /// One sentence each.
    pub changes: Vec<String>,
    /// The shell command that gets back to the work; `None` when this checkout is already there.
    pub command: Option<String>,
    /// The file to start in, where it is now, and the line.
    pub location: Option<(PathBuf, Option<u32>)>,
    /// The worktree that has the work, if one does.
    pub worktree: Option<PathBuf>,
    /// The local branch that has the work, if no worktree has that checked out.
    pub branch: Option<String>,
}

impl Store {
    pub fn since(&self, entry: &Entry, records: &Records) -> Result<Since> {
        let (record, about, refs) = (&entry.record, &entry.record.about, self.repo.refs()?);
        let locator = self.locator(records, &refs)?;
        let (work, workspace) = (locator.locate(entry)?, &locator.workspace);
        let routes = Routes { store: self, workspace, checkouts: workspace.checkouts()? };
        let targets = &workspace.targets;
        let branches = record.branches(&refs, targets);
        let (mut changes, mut live, mut target) = (Vec::new(), None, None);
        for branch in &branches {
            let then = about.tip_of(branch);
            let landed = self.landed(branch, then, &refs, targets);
            changes.extend(match &landed {
                Some(Landed { commit, target }) => {
                    Some(format!("{branch} landed in {} as {}", target.label(), short(commit)))
                }
                None => movement(workspace, branch, then, &self.tracked_folder),
            });
            changes.extend(routes.is_out_of_reach(branch).then(|| {
                format!("{branch} is checked out in a worktree that git cannot find from here")
            }));
            // What was never committed did not land with it.
            if live.is_none() && (landed.is_none() || routes.has_uncommitted(branch)) {
                live = Some(*branch);
            }
            target = target.or(landed.map(|it| it.target));
        }
        let is_beside = |part: &Part, top: &PathBuf| {
            routes.checkouts.iter().any(|it| it.path == *top && it.branch != part.branch)
        };
        let mut edited = work.snapshot.parts.iter().zip(&work.present);
        let edited = edited.find_map(|(part, present)| match present {
            Some(Present::In(top)) if !part.changes.is_empty() || is_beside(part, top) => Some(top),
            _ => None,
        });
        let destination = match (edited, live) {
            (Some(top), _) => routes.to_folder(top),
            (None, Some(branch)) => routes.to_branch(branch, about.tip_of(branch)),
            (None, None) => routes.with_no_live_branch(about, target.as_deref()),
        };

        let stashes = about.stashes.iter().filter_map(|stash| stash.parse::<ObjectId>().ok());
        let (kept, dropped): (Vec<_>, Vec<_>) = stashes.partition(|id| workspace.has_stash(*id));
        let is_elsewhere = work.whereabouts == Some(Whereabouts::Elsewhere);
        let dropped = dropped.iter().filter(|_| work.saved.is_none() && !is_elsewhere).map(short);
        changes.extend(dropped.map(|id| format!("the stash {id} is no longer in the stash list")));
        let applying = kept.iter().map(|id| format!("git stash apply {}", id.to_hex_with_len(12)));
        let command = destination.command.iter().cloned().chain(applying);

        let then = about.first_tip().or_else(|| self.commit_of_the_day(record));
        let moved = then.map(|then| location::moved(&self.repo, record, then, &destination));
        let moved = moved.unwrap_or_default();
        changes.extend(moved.iter().map(|(old, new)| match new {
            Some(new) => format!("{old} was renamed to {new}"),
            None => format!("{old} was deleted"),
        }));
        let folder = destination.folder.as_deref().unwrap_or(self.repo.root());
        let location = location::first(&self.repo, record, folder, &moved);
        let name = text::shell_word(&entry.name);
        let needs_restoring = needs_restoring(&work, workspace);
        let command = match (is_elsewhere, needs_restoring) {
            (true, _) => None,
            (_, true) => Some(format!("git wrapup resume {name} --restore")),
            _ => command.reduce(|first, next| format!("{first} && {next}")),
        };
        let worktree = destination.folder.filter(|_| !is_elsewhere && !needs_restoring);
        let branch = destination.branch.filter(|_| !is_elsewhere && !needs_restoring);
        let notice = notice(self, &locator, entry, &work, needs_restoring);
        Ok(Since { work, notice, changes, command, location, worktree, branch })
    }

    /// The first file that the record names and the worktree at `top` has.
    pub fn location(&self, entry: &Entry, top: &Path) -> Option<(PathBuf, Option<u32>)> {
        location::first(&self.repo, &entry.record, top, &location::Moved::new())
    }

    /// For a record of the plugin's, which has a date but no tip.
    fn commit_of_the_day(&self, record: &Record) -> Option<ObjectId> {
        let before = format!("--before={} 23:59:59", name::date_of(record.created.as_deref()?)?);
        self.repo.git().args(["rev-list", "-1", &before, "HEAD"]).id().ok()
    }
}

/// Whether the way back takes more than making a branch that is gone.
fn needs_restoring(work: &Located, workspace: &Workspace) -> bool {
    let parts = work.snapshot.parts.iter().zip(&work.present);
    let mut absent = parts.filter(|(_, present)| present.is_none()).map(|(part, _)| part);
    let is_taken = |name: &String| {
        workspace.refs.branch(name).is_some()
            || work.saved.is_some() && workspace.on_remote(name).is_some()
    };
    absent.any(|part| !part.changes.is_empty() || part.branch.as_ref().is_some_and(is_taken))
        || work.snapshot.stashes.iter().any(|stash| !workspace.has_stash(stash.id))
}

fn notice(
    store: &Store,
    locator: &Locator,
    entry: &Entry,
    work: &Located,
    needs_restoring: bool,
) -> Vec<String> {
    let mut said = Vec::new();
    if let Some(error) = &work.unreadable {
        said.push(format!("Its work cannot be restored: {}.", error.with_hint()));
    } else if !work.lacks.is_empty() {
        said.push(format!("Its work is not in this clone, which lacks {}.", work.lacks.join("; ")));
        let (about, name) = (&entry.record.about, text::shell_word(&entry.name));
        let sync = format!(
            "Where it was parked, run `git wrapup sync --work {name}`, then `git wrapup sync` here."
        );
        said.extend(entry.is_open().then_some(sync));
        // A clone of one branch fetches no other unless it is named.
        let is_missing = |tip: &String| tip.parse().is_ok_and(|tip| !store.has_commit(&tip));
        if let Some((nth, remote)) = about.tips.iter().position(is_missing).zip(store.remote().ok())
        {
            let branch = about
                .branches
                .get(nth)
                .filter(|name| !name.starts_with(['-', '+']) && !name.contains(':'));
            let words =
                [remote].into_iter().chain(branch.map(String::as_str)).map(text::shell_word);
            let fetch = words.collect::<Vec<_>>().join(" ");
            said.push(format!("Commits that were pushed come with `git fetch {fetch}`."));
        }
    } else if work.saved.is_none() && locator.lacks_files(entry, &work.snapshot.parts) {
        let files = text::some_of(&entry.record.about.files, 3);
        said.push(format!(
            "Its changes to {files} are not in your working tree, and this clone has no saved copy."
        ));
    } else if needs_restoring {
        let mut absent = work.snapshot.clone();
        let mut present = work.present.iter();
        absent.parts.retain(|_| present.next().is_some_and(Option::is_none));
        said.push(format!("Saved, and not in your working tree: {}.", absent.summary()));
    }
    let is_in_place =
        work.whereabouts == Some(Whereabouts::Here) && work.saved.is_none_or(|it| !it.received);
    let left_out = work.snapshot.left_out.iter().filter(|_| !is_in_place);
    said.extend(
        left_out.map(|what| {
            format!("Not saved, so only the clone where it was parked has it: {what}.")
        }),
    );
    said
}

/// Commits that only add records to `records_folder` do not count.
fn movement(
    workspace: &Workspace,
    branch: &str,
    then: Option<ObjectId>,
    records_folder: &str,
) -> Option<String> {
    let Some(now) = workspace.refs.branch(branch) else {
        return Some(match workspace.on_remote(branch) {
            Some((remote, _)) => format!("{branch} is on {remote}, and has no local branch yet"),
            None => format!("there is no branch {branch} here now"),
        });
    };
    let then = then.filter(|then| *then != now)?;
    let paths = ["--", ":/", &format!(":(top,exclude){records_folder}")];
    let count = workspace.repo.git().args(["rev-list", "--count", "--left-right"]);
    let counted = count.arg(format!("{then}...{now}")).args(paths).text();
    let commits = |count: &str| Some(text::count(count.parse().ok()?, "commit"));
    match counted.as_deref().ok().and_then(|counts| counts.split_once('\t')) {
        Some(("0", "0")) => None,
        Some(("0", new)) => Some(format!("{branch} moved on by {}", commits(new)?)),
        Some((old, "0")) => Some(format!("{branch} is {} behind where it was", commits(old)?)),
        _ => Some(format!("{branch} moved from {} to {}", short(&then), short(&now))),
    }
}
