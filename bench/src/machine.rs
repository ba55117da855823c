//! A folder of a hundred repositories, beside a shell loop of `git status`.

use end_to_end::{Checkout, Sandbox};

use crate::timing;

const REPOSITORIES: usize = 100;

pub fn run() {
    for (size, files) in [("small", 20), ("mixed", 2_000)] {
        let sandbox = Sandbox::new();
        // Most are small, as on a real disk: the largest has `files` files, and the median a tenth of that.
        let repos: Vec<_> =
            (0..REPOSITORIES).map(|n| make(&sandbox, n, (files * 5 / (5 + n)).max(20))).collect();
        let home = sandbox.at("home");
        let under = ["survey", "--under", "../src", "--offline"];
        let survey = home.wrapup(&[&under[..], &["--json"]].concat()).ok().json();
        assert_eq!(survey["repositories"].as_array().unwrap().len(), repos.len());
        assert_eq!(survey["swept"].as_array().unwrap().len(), REPOSITORIES / 2);
        let shell_loop = "for repo in ../src/*; do git -C $repo status; done";
        let [ours, peer] = timing::medians(
            20,
            [&mut || timing::run(&mut home.wrapup_command(&under)), &mut || {
                timing::run(home.command("sh").args(["-c", shell_loop]))
            }],
        );
        timing::row(
            &format!("survey --under, {size} repositories"),
            ours,
            "a loop of git status",
            peer,
        );
    }
}

/// Half have a merged branch and a live one. Some have ignored files, an edit, a stash or a worktree.
pub fn make(sandbox: &Sandbox, n: usize, files: usize) -> Checkout {
    let repo = sandbox.repo(&format!("repo-{n}"));
    for file in 0..files {
        repo.write(format!("src/part-{}/file-{file}.rs", file / 20), format!("// {file}\n"));
    }
    repo.sh("echo target > .gitignore; git add -A; git commit -qm Begin; git push -q");
    if n.is_multiple_of(2) {
        repo.branch("done", "done.rs", "done");
        repo.squash("done");
        repo.branch("live", "live.rs", "live");
    }
    repo.sh(&format!("mkdir -p ../src; mv ../repo-{n} ../src"));
    let repo = sandbox.at(format!("src/repo-{n}"));
    for (one_in, command) in [
        (3, "mkdir target; echo built > target/program"),
        (10, "echo idea >> README.md; git stash -q"),
        (5, "echo edit >> README.md"),
        (20, "git worktree add -q \"../../trees/${PWD##*/}\" live"),
    ] {
        if n.is_multiple_of(one_in) {
            repo.sh(command);
        }
    }
    repo
}
