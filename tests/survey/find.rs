//! Branches that are finished and do not look so.

use crate::{advance, assert_landed_as, landed, lines, project};

#[test]
fn merged_and_fast_forwarded() {
    let repo = project();
    let forward = repo.branch("forward", "a.txt", "a");
    repo.branch("merged", "b.txt", "b");
    let merge = repo
        .sh("git merge -q forward; git merge -q -m Merge merged; git push -q; git rev-parse HEAD");
    assert_landed_as(&repo, "forward", &forward);
    assert_landed_as(&repo, "merged", &merge);
}

#[test]
fn squashed_and_later_rewritten() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    let squash = repo.squash("work");
    advance(&repo, "file.txt", "all rewritten\n");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn added_then_reworked_and_in_the_end_removed() {
    let repo = project();
    repo.branch("work", "new.txt", "first\n");
    let squash = repo.squash("work");
    advance(&repo, "new.txt", "second\n");
    repo.sh("git rm -q new.txt; git commit -qm 'No longer needed'; git push -q");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn the_context_drifted_first() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    advance(&repo, "file.txt", &lines(&[(3, "drift"), (7, "drift")]));
    repo.survey().expect("branch:work", "in-flight", "");
    assert_landed_as(&repo, "work", &repo.squash("work"));
}

#[test]
fn the_trunk_renamed_the_file_before_and_after() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    repo.sh("mkdir deep; git mv file.txt deep/moved.txt");
    advance(&repo, "deep/moved.txt", &lines(&[(20, "drift")]));
    repo.survey().expect("branch:work", "in-flight", "");
    let squash = repo.squash("work");
    assert_landed_as(&repo, "work", &squash);
    repo.sh("git mv deep/moved.txt again.txt; git commit -qm Again; git push -q");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn the_branch_renamed_a_file_that_the_trunk_edited() {
    let repo = project();
    repo.sh("git switch -qc work; git mv file.txt moved.txt");
    repo.commit("moved.txt", &lines(&[(5, "new")]), "Move and edit");
    repo.git(&["switch", "-q", "main"]);
    advance(&repo, "file.txt", &lines(&[(20, "drift")]));
    assert_landed_as(&repo, "work", &repo.squash("work"));
}

#[test]
fn rebase_merged() {
    let repo = project();
    repo.branch("work", "a.txt", "a");
    repo.sh("git switch -q work; echo b > b.txt; git add .; git commit -qm B; git switch -q main");
    advance(&repo, "other.txt", "other");
    let last = repo.sh("git cherry-pick main..work >/dev/null; git push -q; git rev-parse HEAD");
    assert_landed_as(&repo, "work", &last);
    repo.survey().expect("branch:work", "debris", "rebase-merged");
}

#[test]
fn squashed_onto_a_release_branch_that_was_then_merged() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    let squash = repo.sh("git switch -qc release/1; git merge -q --squash work >/dev/null; git commit -qm Squash; git rev-parse HEAD");
    repo.commit("file.txt", &lines(&[(5, "newer")]), "Follow up");
    repo.git(&["switch", "-q", "main"]);
    advance(&repo, "other.txt", "other");
    repo.survey().expect("branch:work", "in-flight", "");
    repo.sh("git merge -q -m Merge release/1; git push -q");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn the_local_trunk_is_stale_or_absent() {
    let repo = project();
    repo.branch("work", "new.txt", "new");
    let squash = repo.squash("work");
    repo.sh("git reset -q --hard HEAD^; git update-ref refs/remotes/origin/main HEAD");
    assert_landed_as(&repo, "work", &squash);
    repo.sh("git switch -q --detach; git branch -qD main");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn the_pull_request_grew_after_the_local_tip() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    repo.git(&["switch", "-qc", "grown", "work"]);
    repo.commit("file.txt", &lines(&[(5, "new"), (20, "review")]), "Review");
    repo.git(&["switch", "-q", "main"]);
    let squash = repo.squash("grown");
    repo.git(&["branch", "-qD", "grown"]);
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn the_trunk_was_merged_in_before_or_after_the_squash() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    advance(&repo, "file.txt", &lines(&[(20, "drift")]));
    let merge_trunk = "git switch -q work; git merge -q -m Merge main; git switch -q main";
    repo.sh(merge_trunk);
    let squash = repo.squash("work");
    assert_landed_as(&repo, "work", &squash);
    repo.sh(merge_trunk);
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn a_stacks_parent_landed_inside_its_child() {
    let repo = project();
    repo.branch("parent", "file.txt", &lines(&[(5, "parent")]));
    repo.git(&["switch", "-qc", "child", "parent"]);
    repo.commit("file.txt", &lines(&[(5, "parent"), (20, "child")]), "Child");
    repo.git(&["switch", "-q", "main"]);
    let squash = repo.squash("child");
    assert_landed_as(&repo, "parent", &squash);
    assert_landed_as(&repo, "child", &squash);
}

#[test]
fn a_contributors_pull_request() {
    let repo = project();
    repo.sh("git switch -qc theirs; echo x > x; git add x; git commit -qm X --author 'Other <other@example.com>'
        git push -q origin HEAD:refs/pull/7/head HEAD:theirs; git switch -q main; git branch -qD theirs
        git fetch -q origin pull/7/head:pr-7");
    assert_landed_as(&repo, "pr-7", &repo.squash("pr-7"));
    assert!(repo.survey().find("remote-branch:origin/theirs").is_none());
}

#[test]
fn thousands_of_commits_ago() {
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    let squash = repo.squash("work");
    let commit = |n: u64| {
        let from = if n == 0 { "from refs/heads/main^0\n" } else { "" };
        format!(
            "commit refs/heads/main\ncommitter T <t@example.com> {} +0000\ndata 0\n{from}M 644 inline file.txt\ndata <<E\n{n}\nE\n",
            4_000_000_000 + n
        )
    };
    repo.write("../stream", (0..3000).map(commit).collect::<String>());
    repo.sh("git fast-import --quiet < ../stream; git reset -q --hard; git push -q");
    assert_landed_as(&repo, "work", &squash);
    repo.sh("git commit-graph write --reachable; rm .git/wrapup/cache");
    assert_landed_as(&repo, "work", &squash);
}

#[test]
fn a_clock_was_wrong() {
    let repo = project();
    let tip = repo.branch("work", "new.txt", "new");
    repo.sh("git merge -q work; GIT_COMMITTER_DATE='1990-01-01T00:00:00Z' git commit -q --allow-empty -m Skewed");
    advance(&repo, "other.txt", "other");
    assert_landed_as(&repo, "work", &tip);
}

#[test]
fn names_are_only_text() {
    let repo = project();
    let names = ["fix#12", "$(touch${IFS}pwned)", "größe/änderung", "a\"b'c;d", "-rf"];
    for (nth, name) in names.iter().enumerate() {
        let tip = landed(&repo, &format!("plain{nth}"));
        repo.git(&["update-ref", &format!("refs/heads/{name}"), &tip]);
        repo.git(&["config", &format!("branch.{name}.description"), "two\nlines; # \"quoted\" \\"]);
    }
    let state = || repo.sh("git for-each-ref refs/heads; git config --local -l -z | sort -z");
    let before = state();
    let explained = repo.wrapup(&["explain", "branch:$(touch${IFS}pwned)"]).ok().stdout;
    repo.sh(&format!("{} --yes", explained.lines().last().unwrap()));
    assert!(!repo.has_branch(names[1]) && !repo.path.join("pwned").exists());
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert_eq!(repo.git(&["branch"]), "* main");
    repo.wrapup(&["undo", "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(state(), before);
}

#[test]
fn a_stash_whose_content_has_landed() {
    let repo = project();
    repo.write("file.txt", lines(&[(5, "new")]));
    repo.write("new.txt", "new");
    let stash = repo.sh("git stash -qu; git rev-parse stash");
    repo.sh("git stash apply -q; git add .");
    let commit = advance(&repo, "file.txt", &lines(&[(5, "new"), (20, "more")]));
    assert_eq!(repo.survey().expect(&format!("stash:{stash}"), "debris", "")["landed_as"], commit);
}

#[test]
fn on_the_merged_branch_the_switch_is_an_action_of_its_own() {
    let repo = project();
    landed(&repo, "work");
    repo.git(&["switch", "-q", "work"]);
    repo.wrapup(&["apply", "--debris", "--yes"])
        .ok()
        .says("switch to main, then delete the branch");
    assert_eq!(repo.git(&["branch", "--show-current"]), "work");
    repo.wrapup(&["apply", "branch:work", "--yes"]).ok();
    assert_eq!(repo.git(&["branch"]), "* main");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.git(&["branch", "--show-current"]), "work");

    repo.write("work.txt", "more");
    assert!(repo.survey().expect("branch:work", "landed", "uncommitted work")["action"].is_null());
}
