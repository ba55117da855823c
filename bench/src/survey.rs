//! The survey and the clean-up, beside git-trim, git-barber, worktrunk and git itself.

use std::{path::PathBuf, process::Command, time::Duration};

use end_to_end::{Checkout, Sandbox};

use crate::{
    history::{self, Size},
    timing::{self, medians, row},
};

const SURVEY: &[&str] = &["survey", "--offline"];
const USUAL: Size = Size { branches: 200, commits: 2_000, files: 2_000 };

/// A peer's command, if it is on PATH.
pub fn peer(repo: &Checkout, words: &[&str]) -> Option<Command> {
    if repo.command(words[0]).arg("--version").output().is_err() {
        println!("{} is not on PATH, so it is left out", words[0]);
        return None;
    }
    let mut command = repo.command(words[0]);
    command.args(&words[1..]);
    Some(command)
}

fn warm(repo: &Checkout) -> Duration {
    timing::run(&mut repo.wrapup_command(SURVEY))
}

fn forget(repo: &Checkout) {
    let _ = std::fs::remove_file(repo.path.join(".git/wrapup/cache"));
}

fn cold(repo: &Checkout) -> Duration {
    forget(repo);
    warm(repo)
}

fn peak_megabytes(repo: &Checkout) -> f64 {
    forget(repo);
    timing::peak_memory(&mut repo.wrapup_command(SURVEY)) as f64 / 1e6
}

/// Works on a copy of each clone, or else on a history of its own making.
pub fn branches(clones: &[PathBuf]) {
    let sandbox = Sandbox::new();
    if clones.is_empty() {
        compare(&history::make(&sandbox, "made", USUAL));
    }
    for (nth, clone) in clones.iter().enumerate() {
        println!("\n{}", clone.display());
        let copy = sandbox.at(format!("copy{nth}"));
        timing::run(Command::new("cp").arg("-a").arg(clone).arg(&copy.path));
        assert!(copy.path.join(".git").is_dir(), "give the top folder of a clone");
        // The copy must not reach the original's worktrees or its remote.
        copy.sh("rm -rf .git/worktrees .git/wrapup; git config --unset core.worktree || true; git status");
        compare(&copy);
    }
}

fn compare(repo: &Checkout) {
    let survey = repo.survey_with(&["--offline"]);
    let branches = survey.items().iter().filter(|item| item["kind"] == "branch");
    let debris = branches.clone().filter(|item| item["state"] == "debris").count();
    println!(
        "{} branches, {debris} of them debris; first survey peaks at {:.0} MB",
        branches.count(),
        peak_megabytes(repo)
    );

    if let Some(mut trim) = peer(repo, &["git-trim", "--no-update", "--dry-run"]) {
        let [ours, theirs] = medians(3, [&mut || cold(repo), &mut || timing::run(&mut trim)]);
        row("first survey", ours, "git-trim", theirs);
    }
    if let Some(mut barber) = peer(repo, &["git-barber", "--json"]) {
        timing::run(&mut barber);
        warm(repo);
        let [ours, theirs] = medians(5, [&mut || warm(repo), &mut || timing::run(&mut barber)]);
        row("next survey", ours, "git-barber", theirs);

        let trunk = repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD"]);
        let tip = repo.rev(&trunk);
        let ours = &mut || {
            repo.git(&["update-ref", &trunk, &format!("{tip}~20")]);
            cold(repo);
            repo.git(&["update-ref", &trunk, &tip]);
            warm(repo)
        };
        // git-barber's cache already has the new commits here. Without them it starts nearly afresh.
        let [ours, theirs] = medians(5, [ours, &mut || timing::run(&mut barber)]);
        row("survey after 20 new trunk commits", ours, "git-barber", theirs);
    }

    let apply = &mut || {
        let took =
            timing::run(&mut repo.wrapup_command(&["apply", "--debris", "--yes", "--offline"]));
        repo.wrapup(&["undo", "--yes"]).ok();
        took
    };
    let [first, next, apply] = medians(5, [&mut || cold(repo), &mut || warm(repo), apply]);
    row("apply --debris", apply, "the first survey", first);
    row("apply --debris", apply, "the next survey", next);
}

pub fn clean() {
    let sandbox = Sandbox::new();
    for files in [20, 5_000] {
        let repo = history::make(
            &sandbox,
            &format!("clean{files}"),
            Size { branches: 3, commits: 100, files },
        );
        settle(&repo);
        let [ours, theirs] = medians(
            101,
            [&mut || warm(&repo), &mut || timing::run(repo.command("git").arg("status"))],
        );
        row(&format!("three branches, {files} files"), ours, "git status", theirs);
    }
}

/// git reads every file that is as new as the index, until the index is written a second later.
fn settle(repo: &Checkout) {
    std::thread::sleep(Duration::from_millis(1100));
    repo.sh("git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r tree; do git -C \"$tree\" status; done");
}

pub fn worktrees() {
    let sandbox = Sandbox::new();
    let repo =
        history::make(&sandbox, "project", Size { branches: 30, commits: 300, files: 5_000 });
    let trees: Vec<Checkout> =
        (0..30).map(|nth| repo.worktree(&format!("tree{nth}"), &format!("topic/{nth}"))).collect();
    settle(&repo);
    let Some(mut list) = peer(&repo, &["wt", "list"]) else { return };
    let mut compare = |work: &str| {
        let [ours, theirs] = medians(11, [&mut || warm(&repo), &mut || timing::run(&mut list)]);
        row(work, ours, "wt list", theirs);
    };
    compare("30 worktrees of 5,000 files");

    repo.write(".git/info/exclude", ".env\nbuild/\n");
    for (nth, tree) in trees.iter().enumerate() {
        tree.sh("mkdir build; touch .env build/out");
        if nth % 3 == 0 {
            tree.sh("echo edit >> part0/module0/file0.rs; touch notes.txt");
        }
    }
    compare("with ignored files in all, and edits in ten");
}

pub fn targets() {
    let sandbox = Sandbox::new();
    let [one, twenty] = ["one", "twenty"].map(|name| history::make(&sandbox, name, USUAL));
    // Each line has five commits of its own and two backports, of which one is merged.
    let lines = r#"for n in $(seq 19); do
            cut=$((n * 100)); git switch -q --detach origin/main~$cut
            for step in 1 2 3 4 5; do echo $n.$step > VERSION; git add VERSION; git commit -qm Release; done
            for fix in 1 2; do
                git switch -qc backport/$n-$fix; echo $fix > fix$fix; git add fix$fix; git commit -qm Backport
                git switch -q --detach HEAD~
            done
            git merge -q --squash backport/$n-1; git commit -qm Squash; git update-ref refs/remotes/origin/$n.x HEAD
        done; git switch -q main; git gc -q; rm -f .git/objects/info/commit-graph"#;
    twenty.sh(lines);
    one.sh("git gc -q; rm -f .git/objects/info/commit-graph");
    let [ours, theirs] = medians(11, [&mut || cold(&twenty), &mut || cold(&one)]);
    row("first survey of twenty targets", ours, "one target", theirs);
    let [ours, theirs] = medians(11, [&mut || warm(&twenty), &mut || warm(&one)]);
    row("next survey of twenty targets", ours, "one target", theirs);
}

pub fn scale() {
    let sandbox = Sandbox::new();
    let sizes = [(200, 2_000), (2_000, 20_000), (2_000, 200_000)];
    let repos = sizes.map(|(branches, commits)| {
        history::make(&sandbox, &format!("size{commits}"), Size { branches, commits, ..USUAL })
    });
    let [small, middle, large] = &repos;
    let first = medians(5, [&mut || cold(small), &mut || cold(middle), &mut || cold(large)]);
    let next = medians(5, [&mut || warm(small), &mut || warm(middle), &mut || warm(large)]);
    let memory = repos.each_ref().map(peak_megabytes);
    for (nth, (branches, commits)) in sizes.into_iter().enumerate() {
        let growth = nth.checked_sub(1).map_or(String::new(), |above| {
            format!(
                "; {:.1} times the time and {:.1} times the memory of the row above",
                first[nth].div_duration_f64(first[above]),
                memory[nth] / memory[above]
            )
        });
        println!(
            "{branches} branches, {commits} commits: first survey {:.1?} in {:.0} MB, next {:.1?}{growth}",
            first[nth], memory[nth], next[nth]
        );
    }
}
