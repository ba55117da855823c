//! Saved work, from one clone to another through a real server.

use end_to_end::random_work;

use crate::forge::Forge;

on!(gitea: Gitea => [random_work_comes_back_the_same_in_another_clone]);

fn random_work_comes_back_the_same_in_another_clone(forge: &Forge) {
    let seeds = std::env::var("WRAPUP_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    let sandbox = &forge.repo.sandbox;
    random_work::start(&forge.repo, &mut fastrand::Rng::with_seed(0));
    for seed in 0..seeds {
        eprintln!("seed {seed}");
        let [desk, laptop] = ["desk", "laptop"].map(|name| {
            let folder = format!("{name}-{seed}");
            sandbox.at("").git(&["clone", "-q", &format!("{}.git", forge.url()), &folder]);
            sandbox.at(folder)
        });
        let title = format!("thread-{seed}");
        random_work::leave(&desk, &mut fastrand::Rng::with_seed(seed), &title);
        desk.write("build.log", "ignored\n");
        let parked = random_work::state(&desk);
        desk.wrapup(&["park", &title, "--next", "fix a.rs"]).ok().never_says("not saved");
        assert_eq!(random_work::state(&desk), parked);
        desk.wrapup(&["sync", "--work", "--yes"]).ok();

        let untouched = random_work::state(&laptop);
        laptop.wrapup(&["sync"]).ok();
        laptop.wrapup(&["resume", &title, "--restore", "--yes"]).ok();
        assert_eq!(random_work::state(&laptop), parked);
        assert!(!laptop.path.join("build.log").exists());
        laptop.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(random_work::state(&laptop), untouched);

        // It survives at the desk too, and comes back from whatever a reset leaves.
        desk.sh("git reset -q --hard; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now");
        let folder = desk.wrapup(&["resume", &title, "--restore", "--yes", "--json"]).ok().json();
        if folder["worktree"] == desk.path.to_str().unwrap() {
            assert_eq!(random_work::state(&desk), parked);
        } else {
            let beside = sandbox.at(folder["worktree"].as_str().unwrap());
            assert_eq!(random_work::state(&beside).replace("-parked", ""), parked);
        }
        desk.wrapup(&["sync"]).ok();
    }
    assert_eq!(forge.repo.git(&["ls-remote", "--heads", "origin"]).lines().count(), 1);
}
