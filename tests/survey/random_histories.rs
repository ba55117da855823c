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
/// `targets` has the line that each branch so far is meant for.
fn event(rng: &mut Rng, lines: &[&'static str], targets: &mut Vec<&'static str>) -> String {
    let nth = rng.usize(..targets.len().max(1));
    let (branch, target) = (format!("b{nth}"), targets.get(nth).copied().unwrap_or("main"));
    let (new, line) = (format!("b{}", targets.len()), *rng.choice(lines).unwrap());
    let script = match rng.u8(..if lines.len() > 1 { 20 } else { 16 }) {
        0..=4 => {
            let older = format!("{line}~1");
            let starts = [(line, line), (line, line), (&older, line), (&branch, target)];
            let (start, target) = rng.choice(starts).unwrap();
            targets.push(target);
            format!("git switch -qc {new} {start} && {{ {}; }}", edit(rng))
        }
        5 | 6 => format!("git switch -q {branch} && {{ {}; }}", edit(rng)),
        7 => format!("git switch -q {branch} && git merge -q -m Catch-up {target}"),
        8..=10 => format!(
            "git switch -q {target} && git merge -q --squash {branch} && git commit -qm Squash"
        ),
        11 => format!("git switch -q {target} && git merge -q -m Merge {branch}"),
        12 => format!(
            "git switch -q {target}; git cherry-pick {target}..{branch} || git cherry-pick --abort"
        ),
        13 => format!(
            "git switch -q {line}; git revert --no-edit HEAD~{} || git revert --abort",
            rng.u8(..2)
        ),
        16..=18 => {
            targets.push(lines[1]);
            format!(
                "git switch -qc {new} {}; git cherry-pick main || git cherry-pick --abort",
                lines[1]
            )
        }
        19 => format!("git merge -q --no-ff -m Upwards {line}"),
        _ => format!("git switch -q {line}; {}", edit(rng)),
    };
    // A minute passes, so that dates tell a copy from its original.
    format!(
        "now=$(($(cat .git/clock) + 60)); echo $now > .git/clock; export GIT_COMMITTER_DATE=\"$now +0000\"
        {{ {script}; git reset -q --hard; git switch -q main; }} >/dev/null 2>&1 || true\n"
    )
}

/// The definition: some commit of the target is not changed by merging the branch into it.
fn is_held_by(repo: &Checkout, commit: &str, branch: &str) -> bool {
    let merged = repo.try_git(&["merge-tree", "--write-tree", commit, branch]);
    merged.code == Some(0) && merged.stdout.trim() == repo.rev(&format!("{commit}^{{tree}}"))
}

#[test]
fn no_branch_is_debris_unless_the_trunks_history_holds_it() {
    judge_histories(&["main"]);
}

#[test]
fn no_branch_is_debris_unless_the_line_that_it_was_meant_for_holds_it() {
    judge_histories(&["main", "1.x", "develop"]);
}

fn judge_histories(lines: &[&'static str]) {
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
        repo.sh("date +%s > .git/clock");
        lines[1..].iter().for_each(|line| drop(repo.git(&["branch", line])));
        let mut targets = Vec::new();
        // Surveys along the way leave a cache, which the last must get the same answers from.
        for _ in 0..5 {
            repo.sh(&(0..8).map(|_| event(&mut rng, lines, &mut targets)).collect::<String>());
            repo.survey();
        }
        let cached = repo.survey();
        repo.sh("rm -f .git/wrapup/cache");
        let survey = repo.survey();
        for item in survey.items().iter().filter(|item| item["kind"] == "branch") {
            let (id, reason) = (item["id"].as_str().unwrap(), item["reason"].as_str().unwrap());
            let branch = &id["branch:".len()..];
            if lines.contains(&branch) {
                assert!(item["action"].is_null(), "seed {seed}: {id} is proposed");
                continue;
            }
            let target = targets[branch[1..].parse::<usize>().unwrap()];
            assert_eq!(item["state"], cached.item(id)["state"], "seed {seed}: {id}");
            if item["state"] == "debris" {
                debris += 1;
                assert_eq!(item["landed_in"], target, "seed {seed}: {id} is {reason}");
                // Where several commits hold the work, the two surveys may name different ones.
                for commit in
                    [item, cached.item(id)].map(|item| item["landed_as"].as_str().unwrap())
                {
                    let held =
                        is_held_by(&repo, commit, branch) || is_held_by(&repo, target, branch);
                    assert!(held, "seed {seed}: {id} is {reason}");
                }
            } else if reason.contains("lacks") {
                live += 1;
                let later = repo.git(&["rev-list", &format!("{branch}..{target}")]);
                missed +=
                    usize::from(later.lines().any(|commit| is_held_by(&repo, commit, branch)));
            }
        }
    }
    assert!(debris > seeds as usize && live > seeds as usize, "{debris} debris, {live} live");
    assert!(missed * 50 <= debris, "{missed} missed beside {debris} found");
}
