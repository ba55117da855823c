//! Inputs that are large enough to take the paths that only large ones do.

use end_to_end::{Checkout, Sandbox};
use fastrand::Rng;

/// Six stashes, of which these have landed.
fn stashes(landed: &str) -> Checkout {
    let repo = Sandbox::new().repo("project");
    repo.sh(&format!(
        "for n in 1 2 3 4 5 6; do echo $n > file-$n; git add .; git stash -qm \"Idea $n\"; done
        for n in {landed}; do echo $n > file-$n; done; git add .; git commit -qm Some; git push -q"
    ));
    repo
}

fn ideas(repo: &Checkout) -> String {
    repo.git(&["stash", "list", "--format=%gs"]).replace("On main: Idea ", "").replace('\n', " ")
}

#[test]
fn stashes_go_together_and_come_back_in_their_order() {
    for (landed, left, restored) in [
        ("1 3 4", "6 5 2", "4 3 1 6 5 2"),
        ("2 5 6", "4 3 1", "6 5 2 4 3 1"),
        ("1 2 3 4 5 6", "", "6 5 4 3 2 1"),
    ] {
        let repo = stashes(landed);
        let before = repo.git(&["stash", "list", "--format=%H %gs"]);
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        assert_eq!(ideas(&repo), left);
        repo.sh("git gc -q --prune=now");
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(ideas(&repo), restored);
        let after = repo.git(&["stash", "list", "--format=%H %gs"]);
        assert!(before.lines().all(|stash| after.contains(stash)), "{after}");
        assert_eq!(repo.rev("refs/stash"), repo.rev("stash@{0}"));
        repo.sh("git fsck --strict; git stash drop -q 'stash@{1}'; git stash clear");
    }
}

#[test]
fn nothing_keeps_dropped_stashes_once_they_are_freed() {
    let repo = stashes("2 4");
    let dropped = ["stash@{2}", "stash@{4}"].map(|name| repo.rev(name));
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.wrapup(&["free", "--yes"]).ok();
    repo.sh("git gc -q --prune=now");
    for stash in dropped {
        assert!(!repo.sh("git cat-file --batch-all-objects --batch-check").contains(&stash));
    }
}

#[test]
fn stashes_stay_while_another_git_has_their_lock() {
    let repo = stashes("2 4");
    repo.write(".git/refs/stash.lock", "");
    repo.wrapup(&["apply", "--debris", "--yes"]).exits(1).says("stash.lock");
    assert_eq!(ideas(&repo), "6 5 4 3 2 1");
    assert!(repo.path.join(".git/refs/stash.lock").exists());
}

#[test]
fn a_record_on_one_of_many_branches_is_found_again_and_follows_its_branch() {
    let repo = Sandbox::new().repo("project");
    repo.sh("for n in $(seq 40); do git branch b$n $(git commit-tree -p main -m $n 'main^{tree}'); done");
    let record = "## Next action\n\nOpen notes.txt\n";
    repo.branch("notes", "docs/superpowers/parked/2027-01-01-notes.md", record);
    let is_listed = || repo.wrapup(&["parked"]).ok().stdout.contains("2027-01-01-notes.md");
    let cache = ".git/wrapup/cache-of-branches";
    assert!(is_listed() && repo.path.join(cache).exists() && is_listed());
    repo.git(&["config", "wrapup.recordDir", "elsewhere"]);
    assert!(!is_listed());
    repo.git(&["config", "--unset", "wrapup.recordDir"]);
    repo.write(cache, "damaged");
    assert!(is_listed());
    repo.git(&["branch", "-f", "notes", "main"]);
    assert!(!is_listed());
}

/// Deletes, adds, changes or moves a few lines, often close to where other edits fall.
fn edit(rng: &mut Rng, lines: &mut Vec<String>) {
    let at = rng.usize(1..20) * 190 + rng.usize(..4);
    let new = format!("new {}\n", rng.u32(..));
    match rng.u8(..7) {
        0 | 1 => _ = lines.remove(at),
        2 | 3 => lines.insert(at, new),
        4 | 5 => lines[at] = new,
        _ => lines[at - 30..at + 70].rotate_left(20),
    }
}

#[test]
fn a_long_file_is_judged_as_git_would_merge_it() {
    let (repo, mut rng) = (Sandbox::new().repo("project"), Rng::with_seed(19));
    let base = Vec::from_iter((0..4_000).map(|n| format!("entry {n}\nend\n")));
    let (mut held, mut conflicting) = (0, 0);
    for nth in 0..40 {
        let (name, mut lines) = (format!("case-{nth}"), base.clone());
        repo.commit(&name, &lines.concat(), "Begin");
        (0..3).for_each(|_| edit(&mut rng, &mut lines));
        repo.branch(&name, &name, &lines.concat());
        (0..8).for_each(|_| edit(&mut rng, &mut lines));
        repo.commit(&name, &lines.concat(), "Land it, with other edits");
    }
    repo.git(&["push", "-q"]);
    let survey = repo.survey();
    for name in (0..40).map(|nth| format!("case-{nth}")) {
        let merged =
            repo.try_git(&["merge-tree", "--write-tree", "main", &format!("heads/{name}")]);
        let is_held = merged.stdout.trim() == repo.rev("main^{tree}");
        let item = survey.find(&format!("branch:{name}")).unwrap();
        assert_eq!(item["state"] == "debris", is_held, "{name}");
        *(if is_held { &mut held } else { &mut conflicting }) += 1;
    }
    assert!(held > 5 && conflicting > 5, "{held} held, {conflicting} conflicting");
}
