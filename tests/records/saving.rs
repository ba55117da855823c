//! The work that `park` saves: what it is, who can see it, and how long it is kept.

use end_to_end::{Checkout, random_work::state};

use crate::*;

/// A branch with a commit, a stash, and staged, unstaged, untracked and ignored files.
pub fn at_work(repo: &Checkout) {
    repo.write(".git/info/exclude", "*.log\n");
    repo.git(&["switch", "-qc", "fix/retry"]);
    repo.commit("src/retry.rs", "retry\n", "Wire up the budget");
    repo.sh("echo idea >> README.md; git stash -qm idea
        echo staged >> src/retry.rs; git add src; echo unstaged >> src/retry.rs
        echo run > run.sh; chmod +x run.sh; echo ignored > build.log");
}

/// As [`at_work`], and parked as `retry`.
pub fn parked() -> Checkout {
    let repo = repo();
    at_work(&repo);
    park(&repo, "retry", "finish src/retry.rs");
    repo
}

/// Leaves nothing of the work but what was saved.
pub fn wipe(repo: &Checkout) {
    repo.sh("git reset -q --hard; git clean -qfdx; git switch -q main; git branch -qD fix/retry; git stash clear
        git reflog expire --expire=now --all; git gc -q --prune=now");
}

#[track_caller]
pub fn whereabouts(repo: &Checkout, record: &str) -> Value {
    repo.wrapup(&["show", record, "--json"]).ok().json()["work"].clone()
}

/// Returns the folder to go to.
#[track_caller]
pub fn restore(repo: &Checkout, record: &str) -> Checkout {
    let shown = repo.wrapup(&["resume", record, "--restore", "--yes", "--json"]).ok().json();
    repo.sandbox.at(shown["worktree"].as_str().unwrap())
}

fn has_blob(repo: &Checkout, text: &str) -> bool {
    repo.sh(&format!(
        "git cat-file -e $(echo {text} | git hash-object --stdin) && echo yes || true"
    )) == "yes"
}

#[test]
fn saved_work_survives_reset_clean_and_gc_in_any_kind_of_repository() {
    for format in
        ["--object-format=sha1", "--object-format=sha256", "--ref-format=reftable", "--shared"]
    {
        let sandbox = Sandbox::new();
        if sandbox.at("").try_git(&["init", "-q", format, "billing"]).code != Some(0) {
            end_to_end::skip("this git has no reftable");
            continue;
        }
        let repo = sandbox.at("billing");
        repo.commit("README.md", "# Project\n", "Start");
        at_work(&repo);
        let before = (state(&repo), repo.sh("cksum .git/index"));
        let said = repo.wrapup(&["park", "retry", "--next", "finish a.rs"]).ok();
        said.says("Saved with it: fix/retry, 2 changed files, 1 stash.");
        assert_eq!((state(&repo), repo.sh("cksum .git/index")), before);
        assert_eq!(
            (whereabouts(&repo, "retry"), has_blob(&repo, "ignored")),
            ("here".into(), false)
        );
        wipe(&repo);
        assert_eq!(open(&repo, "work"), ["saved"]);
        assert_eq!(state(&restore(&repo, "retry")), before.0);
        repo.git(&["fsck", "--strict"]);
        if format == "--shared" {
            assert_eq!(repo.sh("find .git/objects -type d ! -perm -g+w"), "");
        }
    }
}

#[test]
fn neither_a_mirror_nor_the_log_sees_it() {
    let repo = parked();
    wipe(&repo);
    repo.git(&["push", "-q", "--mirror", "origin"]);
    assert!(has_blob(&repo, "run") && !has_blob(&repo.sandbox.at("billing.git"), "run"));
    let log = repo.git(&["log", "--all", "--format=%s"]);
    assert!(!log.contains("budget") && !log.contains("Saved"), "{log}");
}

#[test]
fn past_the_limit_the_words_and_the_rest_are_parked_and_it_says_what_was_not() {
    let repo = repo();
    at_work(&repo);
    repo.sh("truncate -s 3G dump.sql; git init -q vendor; mkfifo pipe");
    let run = repo.wrapup(&["park", "retry", "--next", "finish a.rs"]).ok().says("2 changed files");
    run.says("not saved: dump.sql (past the limit of 250 MB)")
        .says("not saved: vendor/ (another repo");
    repo.sh("rm -rf vendor pipe; git reset -q --hard");
    let shown = repo.wrapup(&["resume", "retry", "--restore", "--yes"]).ok();
    shown.says("Not saved, so only the clone where it was parked has it: dump.sql");
    assert_eq!(
        repo.sh("git status -s; wc -c < dump.sql"),
        "MM src/retry.rs\n?? dump.sql\n?? run.sh\n3221225472"
    );
}

#[test]
fn a_draft_gets_the_work_as_it_is_when_it_is_committed() {
    let repo = repo();
    at_work(&repo);
    let draft = repo.wrapup(&["park", "retry", "--next", "finish a.rs", "--draft"]).ok().stdout;
    repo.write("later.rs", "later\n");
    let before = state(&repo);
    repo.wrapup(&["park", "--from", draft.trim()]).ok();
    wipe(&repo);
    assert_eq!(state(&restore(&repo, "retry")), before);
}

#[test]
fn a_correction_saves_work_that_has_gone_on_and_keeps_work_that_is_not_in_place() {
    let repo = parked();
    repo.write("src/retry.rs", "rewritten\n");
    let before = state(&repo);
    repo.wrapup(&["park", "--supersedes", "retry", "--next", "test a.rs"]).ok();
    wipe(&repo);
    repo.write("other.rs", "other\n");
    repo.wrapup(&["park", "--supersedes", "retry", "--next", "test b.rs"]).ok();
    repo.sh("rm other.rs; git wrapup free --yes; git gc -q --prune=now");
    assert_eq!(state(&restore(&repo, "retry")), before);
}

#[test]
fn the_same_words_parked_twice_have_each_their_own_work() {
    let repo = parked();
    let first = (open(&repo, "name").remove(0), state(&repo));
    repo.write("run.sh", "second\n");
    let second = (park(&repo, "retry", "finish src/retry.rs"), state(&repo));
    for (name, parked) in [first, second] {
        wipe(&repo);
        assert_eq!(state(&restore(&repo, &name)), parked);
    }
}

#[test]
fn it_is_let_go_once_its_record_is_closed_and_undo_has_expired() {
    let repo = parked();
    wipe(&repo);
    let is_kept = || {
        repo.git(&["gc", "-q", "--prune=now"]);
        has_blob(&repo, "run")
    };
    repo.wrapup(&["free", "--yes"]).ok();
    let id = format!("record:{}", open(&repo, "name")[0]);
    repo.wrapup(&["discard", &id, "--yes"]).ok();
    assert!(is_kept());
    repo.wrapup(&["undo", "--yes"]).ok();
    repo.wrapup(&["free", "--yes"]).ok();
    assert!(is_kept() && open(&repo, "work") == ["saved"]);
    let id = format!("record:{}", open(&repo, "name")[0]);
    let operation =
        repo.wrapup(&["discard", &id, "--yes", "--json"]).ok().json()["operation"].to_string();
    repo.wrapup(&["free", &operation, "--yes"]).ok().says("may be the only copy");
    assert!(!is_kept());
}

#[test]
fn after_thirty_days_the_survey_proposes_freeing_it() {
    let repo = parked();
    wipe(&repo);
    repo.wrapup(&["resume", "retry"]).ok().says("--restore");
    assert!(repo.survey().find("undo:work").is_none());
    // The closing is dated by its file, which on the ref has to be written anew.
    repo.sh("cd .git/wrapup/parked; sed -i 's/^created: .*/created: 2020-01-01/' *.resumed.md
        export GIT_DIR=../.. GIT_WORK_TREE=. GIT_INDEX_FILE=$PWD/../index; git add .
        git update-ref refs/wrapup/records $(git commit-tree -m Older $(git write-tree))
        touch -t 202001010000 ../work/*");
    assert_eq!(
        repo.survey().expect("undo:work", "debris", "1 record")["action"]["undoable"],
        false
    );
    repo.wrapup(&["apply", "undo:work", "--yes"]).ok();
    repo.git(&["gc", "-q", "--prune=now"]);
    assert!(!has_blob(&repo, "run"));
}

#[test]
fn a_file_that_git_encrypts_is_saved_encrypted_and_comes_back_plain() {
    let repo = repo();
    repo.sh(
        "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'",
    );
    repo.commit(".gitattributes", "*.secret filter=rot\n", "Encrypt");
    at_work(&repo);
    repo.write("db.secret", "plain\n");
    park(&repo, "retry", "finish a.rs");
    assert!(has_blob(&repo, "cynva") && !has_blob(&repo, "plain"));
    wipe(&repo);
    assert_eq!(restore(&repo, "retry").read("db.secret"), "plain\n");
}

#[test]
fn work_in_a_rebase_on_a_detached_head_and_before_the_first_commit_comes_back() {
    let repo = repo();
    let tip = repo.branch("fix/retry", "README.md", "ours\n");
    repo.commit("README.md", "theirs\n", "Clash");
    repo.sh("git switch -q fix/retry; ! git rebase main");
    let before = state(&repo);
    repo.wrapup(&["park", "retry", "--next", "fix a.rs"])
        .ok()
        .says("remaining steps of the rebase");
    repo.git(&["rebase", "--abort"]);
    wipe(&repo);
    assert_eq!((state(&restore(&repo, "retry")), repo.rev("fix/retry")), (before, tip));

    repo.sandbox.at("").git(&["init", "-q", "new"]);
    let new = repo.sandbox.at("new");
    new.sh("echo a > a; echo b > b; git add a");
    park(&new, "first", "commit a.rs");
    new.sh("git rm -qf a; git clean -qf");
    assert_eq!(restore(&new, "first").git(&["status", "-s"]), "A  a\n?? b");
}

/// The key, the note and the listing are what version 1 stored.
#[test]
fn work_that_was_saved_in_the_first_format_is_found_and_restored() {
    let repo = repo();
    let head = repo.rev("HEAD");
    let record = "---\nstate: parked\nfiles: a.txt\n---\n\n## Context\n\nSome.\n\n## Next action\n\nFix a.txt\n";
    repo.write(format!("{OWN_FOLDER}/2027-01-04-old.md"), record);
    let blob = repo.sh("echo saved | git hash-object -w --stdin");
    let file = serde_json::json!({"file": {"id": blob, "mode": 420, "filtered": false}});
    let commit = holder(&repo, &head, &[("a.txt", file)], &[&blob]);
    let key = repo.sh(r"printf '2027-01-04-old.md\0\0a.txt\0Some.\0Fix a.txt' | git hash-object --stdin | cut -c-20");
    let note = format!(r#"{{"version":1,"commit":"{commit}","received":false}}"#);
    repo.write(format!(".git/wrapup/work/{key}/saved.json"), note);
    assert_eq!(restore(&repo, "old").read("a.txt"), "saved\n");
}

/// Saved work on `main` with these untracked files, written without the product.
pub fn holder(repo: &Checkout, head: &str, files: &[(&str, Value)], blobs: &[&str]) -> String {
    let change = |(path, file): &(&str, Value)| serde_json::json!({"path": path, "index": [], "intended": false, "file": file});
    let changes: Vec<Value> = files.iter().map(change).collect();
    let part = serde_json::json!({"branch": "main", "upstream": null, "head": head, "merging": null, "changes": changes});
    let listing = serde_json::json!({"version": 1, "parts": [part], "stashes": [], "left_out": []});
    repo.write(".git/work.json", listing.to_string());
    let rows: String = blobs.iter().map(|id| format!("100644 blob {id}\\t{id}\\n")).collect();
    repo.sh(&format!("git commit-tree -p {head} -m Work $(printf \"{rows}100644 blob $(git hash-object -w .git/work.json)\\twork.json\\n\" | git mktree)"))
}

#[test]
fn a_correction_saves_what_was_done_after_a_restore_or_a_revert_and_says_when_it_does_not() {
    let (_desk, laptop) = crate::sending::desk_and_laptop();
    let correct = || laptop.wrapup(&["park", "--supersedes", "retry", "--next", "fix b.rs"]).ok();
    correct().says("keeps the work that was saved before");
    restore(&laptop, "retry");
    for (script, earlier) in
        [("echo b > b.rs", "retry-2.md"), ("rm run.sh; echo c > c.rs", "later")]
    {
        laptop.sh(script);
        laptop.wrapup(&["park", "later", "--supersedes", earlier]).ok().says("Saved with it");
    }
    let before = state(&laptop);
    wipe(&laptop);
    assert_eq!(state(&restore(&laptop, "later")), before);
}

#[test]
fn free_names_what_may_be_the_only_copy_and_resume_does_not_pretend_afterwards() {
    let repo = parked();
    repo.sh("git reset -q --hard; git clean -qf; git wrapup resume retry");
    repo.wrapup(&["free", "--yes"]).ok().says("retry.md is not checked out here");
    repo.wrapup(&["resume", "retry", "--restore", "--yes"]).ok().says("has no saved copy");
}

#[test]
fn too_many_files_and_a_staged_one_that_is_too_large_are_left_out() {
    let repo = repo();
    at_work(&repo);
    repo.sh("truncate -s 251M big; git -c core.compression=1 add big; mkdir many; cd many; seq 50001 | xargs touch");
    let run = repo.wrapup(&["park", "retry", "--next", "finish a.rs"]).ok().says("1 changed file");
    run.says("not saved: 50002 untracked files").says("not saved: big (past the limit");
    repo.wrapup(&["sync", "--work", "--yes"]).ok().never_says("secret").never_says("\n    big\n");
}

#[test]
fn work_on_a_branch_that_is_named_like_an_option_comes_back() {
    for other_work in ["true", "echo mine > mine.txt"] {
        let repo = repo();
        repo.sh("git update-ref refs/heads/-x HEAD; git switch -q -- -x; echo a > a.rs");
        let before = state(&repo);
        park(&repo, "dash", "fix a.rs");
        assert_eq!(whereabouts(&repo, "dash"), "here");
        repo.sh(&format!(
            "rm a.rs; git switch -q main; git update-ref -d refs/heads/-x; {other_work}"
        ));
        assert_eq!(state(&restore(&repo, "dash")), before);
        repo.wrapup(&["undo", "--yes"]).ok();
    }
}

#[test]
fn a_correction_that_was_killed_does_not_expose_the_work_to_free() {
    for step in 1.. {
        let repo = parked();
        let before = state(&repo);
        wipe(&repo);
        if !faults::dies_at(&repo, step, &["park", "--supersedes", "retry", "--next", "fix b.rs"]) {
            break;
        }
        repo.sh("git wrapup free --yes; git gc -q --prune=now");
        assert_eq!(state(&restore(&repo, &open(&repo, "name")[0])), before, "step {step}");
    }
}
