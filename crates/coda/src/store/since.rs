//! What has changed since a record was parked.

use std::path::PathBuf;

use super::way_back::Routes;
use super::{Entry, Store, location};
use crate::git::{ObjectId, Refs, short};
use crate::record::{About, Record, name};
use crate::target::{Landed, Targets};
use crate::{Result, checkout, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Since {
    /// One sentence each.
    pub changes: Vec<String>,
    /// The shell command that gets back to the work; `None` when this checkout is already there.
    pub command: Option<String>,
    /// The file to start in, where it is now, and the line.
    pub location: Option<(PathBuf, Option<u32>)>,
}

impl Store {
    pub fn since(&self, entry: &Entry) -> Result<Since> {
        let (record, about, refs) = (&entry.record, &entry.record.about, self.repo.refs()?);
        let targets = Targets::as_fetched(&self.repo.config, &refs);
        let checkouts = checkout::list(&self.repo, &refs)?;
        let routes = Routes { store: self, refs: &refs, targets: &targets, checkouts };
        let branches = record.branches(&refs, &targets);
        let (mut changes, mut live, mut target) = (Vec::new(), None, None);
        for branch in &branches {
            let then = about.tip_of(branch);
            let landed = self.landed(branch, then, &refs, &targets);
            changes.extend(match &landed {
                Some(Landed { commit, target }) => {
                    Some(format!("{branch} landed in {} as {}", target.label(), short(commit)))
                }
                None => self.movement(branch, then, &refs),
            });
            // What was never committed did not land with it.
            if live.is_none() && (landed.is_none() || routes.has_uncommitted(branch)) {
                live = Some(*branch);
            }
            target = target.or(landed.map(|it| it.target));
        }
        let destination = match live {
            Some(branch) => routes.to_branch(branch, about.tip_of(branch)),
            None => routes.with_no_live_branch(about, target.as_deref()),
        };

        let (kept, dropped) = self.stashes(about);
        let dropped = dropped.iter().map(short);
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
        let command = command.reduce(|first, next| format!("{first} && {next}"));
        Ok(Since { changes, command, location: location::first(record, folder, &moved) })
    }

    /// The first file that the record names and this checkout has. It runs no git command.
    pub fn location(&self, entry: &Entry) -> Option<(PathBuf, Option<u32>)> {
        location::first(&entry.record, self.repo.root(), &location::Moved::new())
    }

    fn movement(&self, branch: &str, then: Option<ObjectId>, refs: &Refs) -> Option<String> {
        let Some(now) = refs.branch(branch) else {
            return Some(format!("there is no branch {branch} here now"));
        };
        let then = then.filter(|then| *then != now)?;
        // Commits that only add records do not count.
        let paths = ["--", ":/", &format!(":(top,exclude){}", self.tracked_folder)];
        let count = self.repo.git().args(["rev-list", "--count", "--left-right"]);
        let counted = count.arg(format!("{then}...{now}")).args(paths).text();
        match counted.as_deref().ok().and_then(|counts| counts.split_once('\t')) {
            Some(("0", "0")) => None,
            Some(("0", new)) => {
                Some(format!("{branch} moved on by {}", text::count(new.parse().ok()?, "commit")))
            }
            _ => Some(format!("{branch} moved from {} to {}", short(&then), short(&now))),
        }
    }

    /// The record's stashes: those that are still in the list, and those that are not.
    fn stashes(&self, about: &About) -> (Vec<ObjectId>, Vec<ObjectId>) {
        let list = self.repo.git().args(["rev-list", "--walk-reflogs", "refs/stash"]);
        let listed = std::cell::LazyCell::new(|| list.text().unwrap_or_default());
        let stashes = about.stashes.iter().filter_map(|stash| stash.parse::<ObjectId>().ok());
        stashes.partition(|stash| listed.contains(&stash.to_string()))
    }

    /// For a record of the plugin's, which has a date but no tip.
    fn commit_of_the_day(&self, record: &Record) -> Option<ObjectId> {
        let before = format!("--before={} 23:59:59", name::date_of(record.created.as_deref()?)?);
        self.repo.git().args(["rev-list", "-1", &before, "HEAD"]).id().ok()
    }
}
