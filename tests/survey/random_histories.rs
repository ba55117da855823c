//! Seeded random histories, judged by git's own merge.

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

const FILES: [&str; 4] = ["a.txt", "b.txt", "src/c.txt", "src/deep/d.txt"];

/// One small edit, as a shell command. Few distinct lines make edits collide and coincide.
fn edit(rng: &mut Rng) -> String {
    let (file, line, word) =
        (rng.choice(FILES).unwrap(), rng.usize(1..=12), rng.choice(["x", "y", " x", ""]).unwrap());
    let edit = match rng.u8(..13) {
        0 => format!("chmod +x {file}"),
        1 => format!("rm {file}"),
        2 => format!("echo '{word}' > new-{line}.txt"),
        12 => format!("mv {file} {file}.moved || mv {file}.moved {file}"),
        3..=5 => format!("perl -ni -e 'print unless $. == {line}' {file}"),
        6..=8 => format!("perl -pi -e 'print qq({word}\\n) if $. == {line}' {file}"),
        _ => format!("perl -pi -e '$_ = qq({word}\\n) if $. == {line}' {file}"),
    };
    let edit = edit.replace(&format!("' {file}"), &format!("' {file}*"));
    format!("{edit}; git add -A; git commit -qm 'Edit {}'", rng.u32(..))
}

/// Something that happens in a project. Where it fails, as on a conflict, it did not happen.
fn event(rng: &mut Rng, branches: &mut usize) -> String {
    let branch = format!("b{}", rng.usize(..(*branches).max(1)));
    let script = match rng.u8(..16) {
        0..=4 => {
            *branches += 1;
            let start = rng.choice(["main", "main", "main~1", branch.as_str()]).unwrap();
            format!("git switch -qc b{} {start} && {{ {}; }}", *branches - 1, edit(rng))
        }
        5 | 6 => format!("git switch -q {branch} && {{ {}; }}", edit(rng)),
        7 => format!("git switch -q {branch} && git merge -q -m Catch-up main"),
        8..=10 => format!("git merge -q --squash {branch} && git commit -qm Squash"),
        11 => format!("git merge -q -m Merge {branch}"),
        12 => format!("git cherry-pick main..{branch} || git cherry-pick --abort"),
        13 => format!("git revert --no-edit HEAD~{} || git revert --abort", rng.u8(..2)),
        _ => edit(rng),
    };
    format!("{{ {script}; git reset -q --hard; git switch -q main; }} >/dev/null 2>&1 || true\n")
}

/// The definition: some commit of the trunk is not changed by merging the branch into it.
fn is_held_by(repo: &Checkout, commit: &str, branch: &str) -> bool {
    let merged = repo.try_git(&["merge-tree", "--write-tree", commit, branch]);
    merged.code == Some(0) && merged.stdout.trim() == repo.rev(&format!("{commit}^{{tree}}"))
}

#[test]
fn no_branch_is_debris_unless_the_trunks_history_holds_it() {
    let seeds = std::env::var("WRAPUP_SEEDS").map_or(12, |count| count.parse().unwrap());
    let (mut debris, mut live, mut missed) = (0, 0, 0);
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let repo = Sandbox::new().init("project");
        FILES.iter().for_each(|file| {
            drop(repo.commit(
                file,
                &(1..=12).map(|n| format!("{file} {n}\n")).collect::<String>(),
                "Add",
            ))
        });
        let mut branches = 0;
        // Surveys along the way leave a cache, which the last must get the same answers from.
        for _ in 0..5 {
            repo.sh(&(0..8).map(|_| event(&mut rng, &mut branches)).collect::<String>());
            repo.survey();
        }
        let cached = repo.survey();
        repo.sh("rm -f .git/wrapup/cache");
        let survey = repo.survey();
        for item in survey.items().iter().filter(|item| item["kind"] == "branch") {
            let (id, reason) = (item["id"].as_str().unwrap(), item["reason"].as_str().unwrap());
            let branch = &id["branch:".len()..];
            assert_eq!(item["state"], cached.item(id)["state"], "seed {seed}: {id}");
            if item["state"] == "debris" {
                debris += 1;
                // Where several commits hold the work, the two surveys may name different ones.
                for commit in
                    [item, cached.item(id)].map(|item| item["landed_as"].as_str().unwrap())
                {
                    let held =
                        is_held_by(&repo, commit, branch) || is_held_by(&repo, "main", branch);
                    assert!(held, "seed {seed}: {id} is {reason}");
                }
            } else if reason.contains("lacks") {
                live += 1;
                let later = repo.git(&["rev-list", &format!("{branch}..main")]);
                missed +=
                    usize::from(later.lines().any(|commit| is_held_by(&repo, commit, branch)));
            }
        }
    }
    assert!(debris > seeds as usize && live > seeds as usize, "{debris} debris, {live} live");
    assert!(missed * 50 <= debris, "{missed} missed beside {debris} found");
}
