//! Any sequence of work, `apply`, `discard`, `undo` and `gc` loses no commit and no byte.

use std::{collections::BTreeMap, path::PathBuf};

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

use crate::assert_sound;

/// What the user has made, all of which has to be there once everything is undone.
#[derive(Default)]
struct Model {
    branches: Vec<String>,
    commits: Vec<String>,
    /// Every byte of each worktree, as the user last left it.
    trees: BTreeMap<String, BTreeMap<PathBuf, (u32, Vec<u8>)>>,
    /// The branches whose worktrees hold a repository with work of its own.
    nesting: Vec<String>,
}

impl Model {
    #[track_caller]
    fn assert_unchanged(&self, repo: &Checkout, seed: u64) {
        for (name, files) in &self.trees {
            let tree = repo.sandbox.at(name);
            assert!(
                !tree.path.exists() || tree.snapshot() == *files,
                "seed {seed}: {name} differs"
            );
        }
    }
}

/// Ignored things that tools leave in a worktree. Each goes in the folder `$d`.
const PLANTS: [&str; 4] = [
    "mkdir -p $d/.bin $d/empty; head -c 3000 /dev/urandom > $d/a.js; chmod 750 $d/a.js; ln -s ../a.js $d/.bin/a",
    "mkdir -p $d; echo 'Signature: 8a477f597d28d172789f06886806bc55' > $d/CACHEDIR.TAG; echo $d > $d/edited",
    "git clone -q ../project.git $d",
    "git clone -q ../project.git $d; git -C $d commit -q --allow-empty -m Mine",
];

fn step(repo: &Checkout, model: &mut Model, rng: &mut Rng, n: usize) {
    let branch = rng.choice(&model.branches).filter(|branch| repo.has_branch(branch)).cloned();
    let tree =
        branch.as_ref().map(|branch| repo.sandbox.at(branch)).filter(|tree| tree.path.exists());
    let kind = rng.u8(..16);
    let edited = branch.clone().filter(|_| tree.is_some() && matches!(kind, 3..=5 | 12..));
    match (kind, branch, tree) {
        (0..=2, Some(branch), _) => drop(repo.sh(&format!("git merge -q --squash {branch}; git commit -q --allow-empty -m Squash; git push -q"))),
        (3, _, Some(tree)) => model.commits.push(tree.commit(&format!("{n}.txt"), "more", "More")),
        (4 | 5, _, Some(tree)) => {
            let name = format!("{n}.{}", rng.choice(["ignored", "ignored", "untracked"]).unwrap());
            tree.write(&name, n.to_string());
        }
        (6, ..) => model.commits.push(repo.sh(&format!("echo {n} > {n}.txt; git stash -qu; git stash apply -q >/dev/null; git add .; git commit -qm Idea; git push -q; git rev-parse stash"))),
        (7 | 8, ..) => {
            let live = || model.nesting.iter().filter(|name| repo.sandbox.path(name).exists()).count();
            let before = live();
            repo.wrapup(&["apply", "--debris", "--yes"]).ok();
            assert_eq!(live(), before, "work inside a worktree was swept");
        }
        (12.., Some(branch), Some(tree)) => {
            let (plant, folder) = (rng.choice(PLANTS).unwrap(), rng.choice(["node_modules", ".venv"]).unwrap());
            tree.sh(&format!("d={folder}/{n}; {plant}"));
            model.nesting.extend(plant.contains("Mine").then_some(branch));
        }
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
                model.trees.insert(name.clone(), repo.worktree(&name, &name).snapshot());
            }
            model.branches.push(name);
        }
    }
    if let Some(name) = edited {
        model.trees.insert(name.clone(), repo.sandbox.at(name).snapshot());
    }
}

#[test]
fn nothing_is_lost() {
    let (mut operations, mut nested_kept) = (0, 0);
    for seed in 0..std::env::var("WRAPUP_SEEDS").map_or(8, |count| count.parse().unwrap()) {
        let repo = Sandbox::new().repo("project");
        repo.sh("printf '%s\\n' '*.ignored' node_modules .venv > .gitignore; git add .; git commit -qm Ignore; git push -q; git config gc.reflogExpireUnreachable now");
        let (mut rng, mut model) = (Rng::with_seed(seed), Model::default());
        for n in 0..60 {
            step(&repo, &mut model, &mut rng, n);
            model.assert_unchanged(&repo, seed);
        }
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        repo.git(&["gc", "-q", "--prune=now"]);
        nested_kept += repo.sh("find .git -path '*/kept/*' -name .git -type d").lines().count();
        operations += repo.wrapup(&["log"]).stdout.lines().count();
        crate::undo_all(&repo);

        assert_sound(&repo);
        model.assert_unchanged(&repo, seed);
        assert!(model.trees.keys().all(|name| repo.sandbox.path(name).exists()), "seed {seed}");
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
    }
    assert!(operations > 20, "only {operations} operations ran");
    assert!(nested_kept > 0, "no worktree with a repository in it was removed");
}
