//! Clean-ups that are killed, run out of disk, or meet other work, and lose nothing.

mod crashes;
mod crowds;
mod model;

use std::{collections::BTreeMap, path::PathBuf};

use end_to_end::{Checkout, Sandbox};

/// A clone with debris of every local kind: a stale trunk, three branches with upstreams, a
/// worktree with ignored files, and a stash. It also has an uncommitted file.
fn messy() -> Checkout {
    let repo = Sandbox::new().repo("project");
    repo.sh("echo .env > .gitignore; git add .; git commit -qm Ignore
        for name in one two three; do
            git switch -qc $name main; echo $name > $name.txt; git add .; git commit -qm $name; git switch -q main
            git config branch.$name.remote origin; git config branch.$name.merge refs/heads/$name
            git merge -q --squash $name; git commit -qm \"Squash $name\"
        done
        echo idea >> README.md; git stash -q; git stash apply -q; git commit -qam Idea
        git push -q; git reset -q --hard HEAD^
        git worktree add -q ../tree one; echo secret > ../tree/.env; echo draft > draft.txt; echo edit >> two.txt");
    repo
}

/// All that the user has.
#[derive(Debug, PartialEq)]
struct State {
    git: String,
    files: Vec<BTreeMap<PathBuf, (u32, Vec<u8>)>>,
}

impl State {
    fn of(repo: &Checkout) -> Self {
        let git = repo.sh("git for-each-ref refs/heads; git stash list --format='%H %gs'; git worktree list --porcelain
            git config --local -l | sort; git status --short; test ! -e ../tree || git -C ../tree status --short || true; ls ..");
        Self { git, files: vec![repo.snapshot(), repo.sandbox.at("tree").snapshot()] }
    }
}

/// Undoes until nothing is left to undo.
#[track_caller]
fn undo_all(repo: &Checkout) {
    loop {
        let run = repo.wrapup(&["undo", "--yes"]);
        if run.stderr.contains("nothing to undo") {
            return;
        }
        run.ok();
    }
}

#[track_caller]
fn assert_sound(repo: &Checkout) {
    assert_eq!(
        repo.try_git(&["fsck", "--strict", "--no-dangling", "--no-progress"]).ok().stderr,
        ""
    );
}
