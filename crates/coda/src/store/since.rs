//! What has changed since a record was parked, and the way back to its work.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::{Entry, Store};
use crate::git::{self, ObjectId, Refs, Status, Trunk, short};
use crate::record::Record;
use crate::{Result, anchor, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Since {
    /// One sentence each.
    pub changes: Vec<String>,
    /// The shell command that gets back to the work; `None` when this checkout is already there.
    pub command: Option<String>,
    /// The file to start in, where it is now, and the line.
    pub location: Option<(PathBuf, Option<u32>)>,
}

struct Checkout {
    path: PathBuf,
    branch: Option<String>,
}

/// Where the work goes on.
struct Destination {
    /// The checkout, unless a command has to switch to it first.
    folder: Option<PathBuf>,
    tip: Option<ObjectId>,
    command: Option<String>,
}

impl Store {
    pub fn since(&self, entry: &Entry) -> Result<Since> {
        let (record, refs) = (&entry.record, self.repo.refs()?);
        let about = &record.about;
        let tips: Vec<Option<ObjectId>> = about.tips.iter().map(|tip| tip.parse().ok()).collect();
        let trunk = Trunk::find(&self.repo.config, &refs, None).ok();
        let branches = record.branches(&refs, trunk.as_ref());
        let mut changes = Vec::new();
        let mut live = None;
        let checkouts = self.checkouts()?;
        for (at, branch) in branches.iter().enumerate() {
            let then = tips.get(at).copied().flatten().filter(|_| at < about.branches.len());
            if let (Some(commit), Some(trunk)) = (self.landed(branch, then, &refs), &trunk) {
                changes.push(format!("{branch} landed in {} as {}", trunk.label(), short(&commit)));
                // What was never committed did not land with it.
                let is_dirty = |checkout: &&Checkout| {
                    Status::read(git::Git::at(&checkout.path))
                        .is_ok_and(|status| !status.changed.is_empty())
                };
                let left = checkouts
                    .iter()
                    .filter(|checkout| checkout.branch.as_deref() == Some(branch))
                    .find(is_dirty);
                live = live.or(left.map(|_| (*branch, then)));
            } else {
                changes.extend(self.movement(branch, then, &refs));
                live = live.or(Some((*branch, then)));
            }
        }

        let detached = checkouts
            .iter()
            .find(|checkout| checkout.branch.is_none() && about.names_worktree(&checkout.path));
        let loose = tips.first().copied().flatten().filter(|_| branches.is_empty());
        let destination = match (live, detached, &trunk) {
            (Some((branch, then)), ..) => self.way_to(branch, then, &checkouts, &refs),
            (None, Some(checkout), _) => self.way_into(checkout),
            (None, None, Some(trunk))
                if let Some(tip) = loose.filter(|tip| self.is_off_trunk(*tip, trunk, &refs)) =>
            {
                let command = (self.head() != Some(tip))
                    .then(|| format!("git switch --detach {}", tip.to_hex_with_len(12)));
                Destination { folder: None, tip: Some(tip), command }
            }
            (None, None, Some(trunk)) if loose.is_some() || !branches.is_empty() => {
                self.way_to(&trunk.name, None, &checkouts, &refs)
            }
            _ => Destination { folder: self.repo.work_dir.clone(), tip: None, command: None },
        };
        let mut commands: Vec<String> = destination.command.iter().cloned().collect();
        if !about.stashes.is_empty() {
            let listed = self
                .repo
                .git()
                .args(["rev-list", "--walk-reflogs", "refs/stash"])
                .text()
                .unwrap_or_default();
            for stash in about.stashes.iter().filter_map(|stash| stash.parse::<ObjectId>().ok()) {
                match listed.contains(&stash.to_string()) {
                    true => commands.push(format!("git stash apply {}", stash.to_hex_with_len(12))),
                    false => changes.push(format!(
                        "the stash {} is no longer in the stash list",
                        short(&stash)
                    )),
                }
            }
        }

        let then = tips.first().copied().flatten().or_else(|| self.commit_of_the_day(record));
        let moved =
            then.map(|then| self.moved_files(record, then, &destination)).unwrap_or_default();
        let mut told: Vec<_> = moved.iter().collect();
        told.sort();
        changes.extend(told.into_iter().map(|(old, new)| match new {
            Some(new) => format!("{old} was renamed to {new}"),
            None => format!("{old} was deleted"),
        }));
        let folder = destination.folder.as_deref().unwrap_or(self.repo.root());
        let location = first_location(record, folder, &moved);
        Ok(Since {
            changes,
            command: (!commands.is_empty()).then(|| commands.join(" && ")),
            location,
        })
    }

    /// The first file that the record names and this checkout has. It runs no git command.
    pub fn location(&self, entry: &Entry) -> Option<(PathBuf, Option<u32>)> {
        first_location(&entry.record, self.repo.root(), &HashMap::new())
    }

    /// The worktree in which the record's branch is checked out.
    pub fn checkout_of(&self, record: &Record) -> Option<PathBuf> {
        let holds = |checkout: &Checkout| match &checkout.branch {
            Some(branch) => record.about.branches.contains(branch),
            None => record.about.names_worktree(&checkout.path),
        };
        Some(self.checkouts().ok()?.into_iter().find(holds)?.path)
    }

    fn movement(&self, branch: &str, then: Option<ObjectId>, refs: &Refs) -> Option<String> {
        let Some(now) = refs.branch(branch) else {
            return Some(format!("there is no branch {branch} here now"));
        };
        let then = then.filter(|then| *then != now)?;
        // The commits that hold records are no news.
        let counted = self.repo.git().args([
            "rev-list",
            "--count",
            "--left-right",
            &format!("{then}...{now}"),
            "--",
        ]);
        let counted = counted
            .args([":/".to_owned(), format!(":(top,exclude){}", self.tracked_folder)])
            .text();
        match counted.as_deref().ok().and_then(|counts| counts.split_once('\t')) {
            Some(("0", "0")) => None,
            Some(("0", new)) => {
                Some(format!("{branch} moved on by {}", text::count(new.parse().ok()?, "commit")))
            }
            _ => Some(format!("{branch} moved from {} to {}", short(&then), short(&now))),
        }
    }

    fn way_to(
        &self,
        branch: &str,
        then: Option<ObjectId>,
        checkouts: &[Checkout],
        refs: &Refs,
    ) -> Destination {
        if let Some(checkout) =
            checkouts.iter().find(|checkout| checkout.branch.as_deref() == Some(branch))
        {
            return self.way_into(checkout);
        }
        let word = text::shell_word(branch);
        let on_remote = || {
            self.repo
                .config
                .remotes()
                .into_iter()
                .find_map(|remote| refs.remote_branch(remote, branch))
        };
        let is_here =
            |tip: &ObjectId| self.repo.objects().is_ok_and(|objects| objects.commit(tip).is_ok());
        let (tip, command) = match (refs.branch(branch).or_else(on_remote), then.filter(is_here)) {
            (Some(tip), _) if branch.starts_with('-') => {
                (Some(tip), Some(format!("git switch -- {word}")))
            }
            (Some(tip), _) => (Some(tip), Some(format!("git switch {word}"))),
            (None, Some(then)) => {
                (Some(then), Some(format!("git switch -c {word} {}", then.to_hex_with_len(12))))
            }
            (None, None) => (None, None),
        };
        Destination { folder: None, tip, command }
    }

    fn way_into(&self, checkout: &Checkout) -> Destination {
        let is_here = Some(&checkout.path) == self.repo.work_dir.as_ref();
        let command = (!is_here)
            .then(|| format!("cd {}", text::shell_word(&checkout.path.to_string_lossy())));
        Destination { folder: Some(checkout.path.clone()), tip: None, command }
    }

    fn is_off_trunk(&self, tip: ObjectId, trunk: &Trunk, refs: &Refs) -> bool {
        let copies =
            refs.branch(&trunk.name).into_iter().chain([trunk.tip]).map(|copy| format!("^{copy}"));
        let own = self.repo.git().args(["rev-list", "-1", &tip.to_string()]).args(copies).text();
        own.is_ok_and(|own| !own.is_empty())
            && crate::landing::of(&self.repo, trunk, tip).landed_as().is_none()
    }

    fn checkouts(&self) -> Result<Vec<Checkout>> {
        let listed = self.repo.git().args(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let checkouts = listed.split_str("\0\0").filter_map(|rows| {
            let row =
                |key: &str| rows.split_str("\0").find_map(|row| row.strip_prefix(key.as_bytes()));
            let branch = row("branch refs/heads/").map(|name| name.to_str_lossy().into_owned());
            Some(Checkout { path: git::path(row("worktree ")?), branch })
                .filter(|checkout| checkout.path.is_dir())
        });
        Ok(checkouts.collect())
    }

    /// For a record of the plugin's, which has a date but no tip.
    fn commit_of_the_day(&self, record: &Record) -> Option<ObjectId> {
        let date = crate::record::name::date_of(record.created.as_deref()?)?;
        self.repo
            .git()
            .args(["rev-list", "-1", &format!("--before={date} 23:59:59"), "HEAD"])
            .text()
            .ok()?
            .parse()
            .ok()
    }

    /// The files that the record names and that have since been renamed (to what) or deleted.
    fn moved_files(
        &self,
        record: &Record,
        then: ObjectId,
        destination: &Destination,
    ) -> HashMap<String, Option<String>> {
        let is_missing = |path: &&str| {
            destination.folder.as_ref().is_none_or(|folder| !folder.join(path).exists())
        };
        let missing: Vec<&str> =
            named_files(record).map(|(path, _)| path).filter(is_missing).collect();
        let mut moved = HashMap::new();
        if missing.is_empty() {
            return moved;
        }
        let git = destination.folder.as_deref().map_or_else(|| self.repo.git(), git::Git::at);
        let diff = git.args([
            "diff",
            "-z",
            "--name-status",
            "--find-renames",
            "--diff-filter=RD",
            "--no-relative",
        ]);
        let listed = diff
            .arg(then.to_string())
            .args(destination.tip.map(|tip| tip.to_string()))
            .arg("--")
            .text();
        let listed = listed.unwrap_or_default();
        let mut fields = listed.split('\0');
        while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
            let new = if status.starts_with('R') { fields.next() } else { None };
            if missing.contains(&old) {
                moved.insert(old.to_owned(), new.map(str::to_owned));
            }
        }
        moved
    }
}

/// The next action's files first. A record may come from anyone, so none leads out of the checkout.
fn named_files(record: &Record) -> impl Iterator<Item = (&str, Option<u32>)> {
    let mut in_context = anchor::locations(&record.context);
    in_context.sort_by_key(|location| location.line.is_none());
    let locations = anchor::locations(&record.next_action).into_iter().chain(in_context);
    let stays_inside =
        |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    locations
        .map(|location| (location.path.trim_start_matches("./"), location.line))
        .filter(move |(path, _)| stays_inside(path))
}

fn first_location(
    record: &Record,
    folder: &Path,
    moved: &HashMap<String, Option<String>>,
) -> Option<(PathBuf, Option<u32>)> {
    named_files(record).find_map(|(path, line)| {
        let renamed = moved.get(path).and_then(Option::as_deref);
        let file = renamed
            .into_iter()
            .chain([path])
            .map(|path| folder.join(path))
            .find(|file| file.is_file())?;
        // The context may know the line of a file that the next action only names.
        let line = line.or_else(|| {
            named_files(record).find_map(|(other, line)| line.filter(|_| other == path))
        });
        Some((file, line))
    })
}
