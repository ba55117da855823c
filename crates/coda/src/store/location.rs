//! The files that a record names, and where they are now.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::way_back::Destination;
use crate::anchor;
use crate::checkout::{self, Checkout};
use crate::git::{Git, ObjectId, Repo};
use crate::record::Record;

/// Each costs a look at the disk.
const MAX_FILES: usize = 500;

/// From a file's path to its new one, or to `None` if it was deleted.
pub type Moved = BTreeMap<String, Option<String>>;

/// The first file that `record` names and `folder` has, and the line.
pub fn first(
    repo: &Repo,
    record: &Record,
    folder: &Path,
    moved: &Moved,
) -> Option<(PathBuf, Option<u32>)> {
    let named = named_files(repo, record);
    let file_at = |path: &str| {
        let renamed = moved.get(path).and_then(Option::as_deref);
        renamed.into_iter().chain([path]).map(|path| folder.join(path)).find(|file| file.is_file())
    };
    named.iter().find_map(|&(path, line)| {
        // The context may know the folder, or the line, of a file that the next action only names.
        let fuller =
            named.iter().map(|(other, _)| *other).filter(|it| Path::new(it).ends_with(path));
        let mut paths = [path].into_iter().chain(fuller);
        let (path, file) = paths.find_map(|path| Some((path, file_at(path)?)))?;
        let elsewhere = || named.iter().find_map(|(other, line)| line.filter(|_| *other == path));
        Some((file, line.or_else(elsewhere)))
    })
}

/// The files that `record` names and that were renamed or deleted between `then` and the destination.
pub fn moved(repo: &Repo, record: &Record, then: ObjectId, destination: &Destination) -> Moved {
    let folder = destination.folder.as_deref();
    let mut missing = named_files(repo, record);
    missing.retain(|(path, _)| folder.is_none_or(|folder| !folder.join(path).exists()));
    let mut moved = Moved::new();
    if missing.is_empty() {
        return moved;
    }
    let diff = folder.map_or_else(|| repo.git(), Git::at).args(["diff", "-z", "--name-status"]);
    let diff = diff.args(["--find-renames", "--diff-filter=RD", "--no-relative"]);
    let commits = [then].into_iter().chain(destination.tip).map(|id| id.to_string());
    let listed = diff.args(commits).arg("--").text().unwrap_or_default();
    let mut fields = listed.split('\0');
    while let (Some(status), Some(old)) = (fields.next(), fields.next()) {
        let new = if status.starts_with('R') { fields.next() } else { None };
        if missing.iter().any(|(path, _)| *path == old) {
            moved.insert(old.to_owned(), new.map(str::to_owned));
        }
    }
    moved
}

/// The next action's files first. A record may come from anyone, so none leads out of the checkout.
fn named_files<'a>(repo: &Repo, record: &'a Record) -> Vec<(&'a str, Option<u32>)> {
    let mut in_context = anchor::locations(&record.context);
    in_context.sort_by_key(|location| location.line.is_none());
    let locations = anchor::locations(&record.next_action).into_iter().chain(in_context);
    let checkouts = LazyCell::new(|| checkout::all(repo, &repo.refs()?));
    let files = locations.take(MAX_FILES).filter_map(|anchor::Location { path, line, .. }| {
        Some(match path.starts_with('/') || path.starts_with("~/") {
            true => (from_the_top(path, checkouts.as_ref().ok()?)?, line),
            false => (path.trim_start_matches("./"), line),
        })
    });
    let is_name = |part| matches!(part, Component::Normal(_));
    let stays_inside = |path| Path::new(path).components().all(is_name);
    files.filter(|(path, _)| !path.is_empty() && stays_inside(*path)).collect()
}

/// The end of an absolute `path`, from the top of the innermost worktree that it is in.
fn from_the_top<'a>(path: &'a str, checkouts: &[Checkout]) -> Option<&'a str> {
    let is_top = |folder: &str| {
        let home = folder
            .strip_prefix('~')
            .and_then(|rest| Some(std::env::home_dir()?.join(rest.trim_start_matches('/'))));
        let real = home.unwrap_or(folder.into()).canonicalize();
        real.is_ok_and(|real| checkouts.iter().any(|it| it.path == real))
    };
    let (at, _) = path.rmatch_indices('/').find(|(at, _)| is_top(&path[..*at]))?;
    Some(&path[at + 1..])
}
