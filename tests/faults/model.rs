//! Any sequence of work, `apply`, `discard`, `undo` and `gc` loses no commit and no file.

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

use crate::assert_sound;

/// What the user has made, all of which has to be there once everything is undone.
#[derive(Default)]
struct Model {
    branches: Vec<String>,
    commits: Vec<String>,
    files: Vec<(Checkout, String, String)>,
}

fn step(repo: &Checkout, model: &mut Model, rng: &mut Rng, n: usize) {
    let branch = rng.choice(&model.branches).filter(|branch| repo.has_branch(branch)).cloned();
    let tree =
        branch.as_ref().map(|branch| repo.sandbox.at(branch)).filter(|tree| tree.path.exists());
    match (rng.u8(..12), branch, tree) {
        (0..=2, Some(branch), _) => drop(repo.sh(&format!("git merge -q --squash {branch}; git commit -q --allow-empty -m Squash; git push -q"))),
        (3, _, Some(tree)) => model.commits.push(tree.commit(&format!("{n}.txt"), "more", "More")),
        (4 | 5, _, Some(tree)) => {
            let name = format!("{n}.{}", rng.choice(["ignored", "ignored", "untracked"]).unwrap());
            tree.write(&name, n.to_string());
            model.files.push((tree, name, n.to_string()));
        }
        (6, ..) => model.commits.push(repo.sh(&format!("echo {n} > {n}.txt; git stash -qu; git stash apply -q >/dev/null; git add .; git commit -qm Idea; git push -q; git rev-parse stash"))),
        (7 | 8, ..) => drop(repo.wrapup(&["apply", "--debris", "--yes"]).ok()),
        (9, Some(branch), tree) => {
            let ids = [Some(format!("branch:{branch}")), tree.map(|tree| tree.id("worktree"))];
            repo.wrapup(&[vec!["discard", "--yes"], ids.iter().flatten().map(String::as_str).collect()].concat()).ok();
        }
        (10, ..) => drop(repo.wrapup(&["undo", "--yes"])),
        (11, ..) => drop(repo.sh("git gc -q --prune=now")),
        _ => {
            let name = format!("b{n}");
            model.commits.push(repo.branch(&name, &format!("{n}.txt"), &name));
            if rng.u8(..3) > 0 {
                repo.worktree(&name, &name);
            }
            model.branches.push(name);
        }
    }
}

#[test]
fn nothing_is_lost() {
    let mut operations = 0;
    for seed in 0..std::env::var("WRAPUP_SEEDS").map_or(8, |count| count.parse().unwrap()) {
        let repo = Sandbox::new().repo("project");
        repo.sh("echo '*.ignored' > .gitignore; git add .; git commit -qm Ignore; git push -q; git config gc.reflogExpireUnreachable now");
        let (mut rng, mut model) = (Rng::with_seed(seed), Model::default());
        (0..50).for_each(|n| step(&repo, &mut model, &mut rng, n));
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        repo.git(&["gc", "-q", "--prune=now"]);
        operations += repo.wrapup(&["log"]).stdout.lines().count();
        crate::undo_all(&repo);

        assert_sound(&repo);
        let reachable = repo.sh("git rev-list --branches; git stash list --format=%H");
        assert!(model.branches.iter().all(|branch| repo.has_branch(branch)), "seed {seed}");
        for commit in &model.commits {
            assert!(
                reachable.contains(commit),
                "seed {seed}: {}",
                repo.sh(&format!(
                    "git log -1 --oneline {commit}; git wrapup log; git worktree list"
                ))
            );
        }
        assert!(
            model.files.iter().all(|(tree, name, text)| tree.read(name) == *text),
            "seed {seed}"
        );
    }
    assert!(operations > 20, "only {operations} operations ran");
}
