//! Work that only a clone in a scratch folder has.

use std::{fs, path::Path};

use coda::git::Git;

use crate::session::site::Site;

const QUESTIONS: [(&str, &str); 3] = [
    (
        "rev-list -1 --ignore-missing HEAD --branches --not --remotes --",
        "has commits that are not pushed",
    ),
    ("rev-list -1 --ignore-missing refs/stash --", "has a stash"),
    ("status --porcelain --untracked-files=normal", "has uncommitted changes"),
];

/// What would go with `folder`, as the end of a sentence that begins with the clone.
pub fn own_work(clone: &Site, folder: &Path) -> Option<&'static str> {
    let mut linked =
        fs::read_dir(clone.common_dir.join("worktrees")).into_iter().flatten().flatten();
    let is_elsewhere = |git_dir: &Path| {
        let link = fs::read_to_string(git_dir.join("gitdir"));
        link.and_then(|link| git_dir.join(link.trim_end()).canonicalize())
            .is_ok_and(|link| !link.starts_with(folder))
    };
    if linked.any(|entry| is_elsewhere(&entry.path())) {
        return Some("has a worktree elsewhere");
    }
    // Looking must not change the folder, nor leave a daemon in it.
    let git = || Git::at(&clone.root).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
    // A repository with no remote is a test's fixture, and has nowhere to push to.
    if git().arg("remote").bytes().is_ok_and(|remotes| remotes.is_empty()) {
        return None;
    }
    QUESTIONS.into_iter().find_map(|(question, work)| {
        let answer = git().args(question.split(' ')).bytes();
        answer.map_or(Some("cannot be read"), |found| (!found.is_empty()).then_some(work))
    })
}
