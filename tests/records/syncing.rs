//! `sync`.

use crate::*;

#[test]
fn two_clones_merge_by_union() {
    let here = repo();
    let there = clone_of(&here, "there");
    here.wrapup(&["sync"]).ok().says("are the same");
    park(&here, "one", "fix a.rs");
    park(&there, "two", "fix b.rs");
    here.wrapup(&["parked"]).ok().says("1 record is only in this clone: `git wrapup sync`");
    let before = work(&here);
    here.wrapup(&["sync"]).ok().says("Sent 1 record to origin.");
    there.wrapup(&["sync"]).ok().says("Received 1 record from origin.\nSent 1 record");
    here.wrapup(&["sync"]).ok();
    assert_eq!(here.rev("refs/wrapup/records"), there.rev("refs/wrapup/records"));
    assert_eq!(
        (open(&here, "next_action"), work(&here)),
        (vec!["fix a.rs".into(), "fix b.rs".into()], before)
    );
    assert!(open(&here, "path").iter().all(|path| std::path::Path::new(path).is_file()));
    assert!(!here.wrapup(&["parked"]).ok().stdout.contains("only in this clone"));

    there.wrapup(&["resume", "one"]).ok();
    there.wrapup(&["sync"]).ok();
    here.wrapup(&["sync"]).ok();
    assert_eq!(open(&here, "next_action"), ["fix b.rs"]);
}

#[test]
fn where_names_collide_both_are_kept_and_each_transition_follows_its_own() {
    let here = repo();
    let there = clone_of(&here, "there");
    park(&here, "fix", "fix here.rs");
    park(&there, "fix", "fix there.rs");
    there.wrapup(&["resume", "fix"]).ok();
    park(&here, "other", "other here.rs");
    there.wrapup(&["park", "other", "--next", "a draft there", "--draft"]).ok();
    park(&here, "both", "both here.rs");
    park(&there, "both", "both there.rs");

    here.wrapup(&["sync"]).ok();
    there.wrapup(&["sync"]).ok().says("fix-2.md");
    here.wrapup(&["sync"]).ok();
    let shared = ["both here.rs", "both there.rs", "fix here.rs", "other here.rs"];
    assert_eq!(open(&here, "next_action"), shared);
    assert_eq!(open(&there, "next_action"), [&["a draft there"], &shared[..]].concat());
    here.wrapup(&["show", "fix-2"]).ok().says("fix there.rs").says("Closed by");
    assert_eq!(there.wrapup(&["parked"]).ok().stderr, "");
}

#[test]
fn closing_a_draft_closes_nobody_elses_record_by_that_name() {
    let here = repo();
    let there = clone_of(&here, "there");
    here.sh("git wrapup park fix --next here.rs --draft; git wrapup resume fix; git wrapup sync");
    park(&there, "fix", "fix there.rs");
    for clone in [&there, &here] {
        clone.wrapup(&["sync"]).ok();
        assert_eq!(open(clone, "next_action"), ["fix there.rs"]);
    }
}

#[test]
fn what_replaces_a_draft_closes_what_that_corrected_and_nobody_elses_record() {
    let here = repo();
    let there = clone_of(&here, "there");
    park(&here, "first", "first.rs");
    here.sh(r#"draft=$(git wrapup park fix --supersedes first --draft)
        git wrapup park --from "$draft" --next here.rs
        git wrapup park other --next draft.rs --draft
        git wrapup park --supersedes other --next other.rs"#);
    assert_eq!(open(&here, "next_action"), ["here.rs", "other.rs"]);
    here.wrapup(&["sync"]).ok();
    park(&there, "fix", "fix there.rs");
    park(&there, "other", "other there.rs");
    for clone in [&there, &here] {
        clone.wrapup(&["sync"]).ok();
        assert_eq!(
            open(clone, "next_action"),
            ["fix there.rs", "here.rs", "other there.rs", "other.rs"]
        );
    }
}

#[test]
fn clones_that_sync_at_once_all_get_through() {
    let first = repo();
    let clones = [clone_of(&first, "second"), clone_of(&first, "third"), first];
    for (n, clone) in clones.iter().enumerate() {
        park(clone, "same", &format!("fix {n}.rs"));
    }
    std::thread::scope(|scope| {
        clones.iter().for_each(|clone| _ = scope.spawn(|| clone.wrapup(&["sync"]).ok()))
    });
    for clone in &clones {
        clone.wrapup(&["sync"]).ok();
        assert_eq!(open(clone, "next_action"), ["fix 0.rs", "fix 1.rs", "fix 2.rs"]);
    }
}

#[test]
fn only_records_travel_and_in_a_fork_they_go_to_ones_own_remote() {
    let repo = repo();
    park(&repo, "one", "fix a.rs");
    repo.sh("git init -q --bare ../upstream.git; git remote add upstream ../upstream.git; git tag -am v1 v1; \
        git config push.followTags true; git config fetch.pruneTags true; git commit -qm Unpushed --allow-empty");
    repo.wrapup(&["sync"]).ok();
    assert_eq!(repo.git(&["ls-remote", "upstream"]), "");
    assert_eq!(
        repo.sh("git -C ../billing.git for-each-ref --format='%(refname) %(subject)'"),
        "refs/heads/main Start\nrefs/wrapup/records Park one"
    );
    assert_eq!(repo.git(&["tag"]), "v1");
}

#[test]
fn a_partial_or_shallow_clone_gets_whole_records() {
    let repo = repo();
    park(&repo, "one", "fix a.rs");
    repo.wrapup(&["sync"]).ok();
    repo.sh("cd ..; git -C billing.git config uploadpack.allowFilter true; git clone -q --depth 1 --filter=blob:none \"file://$PWD/billing.git\" thin");
    let thin = repo.sandbox.at("thin");
    thin.wrapup(&["sync"]).ok();
    assert_eq!(open(&thin, "next_action"), ["fix a.rs"]);
}

#[test]
fn a_remote_that_is_missing_or_refuses_loses_nothing() {
    let repo = repo();
    park(&repo, "one", "fix a.rs");
    repo.sh("printf '#!/bin/sh\nexit 1' > ../billing.git/hooks/pre-receive; chmod +x ../billing.git/hooks/pre-receive");
    repo.wrapup(&["sync"]).exits(1).says("cannot push records to origin");
    repo.sh("rm -rf ../billing.git");
    repo.wrapup(&["sync"]).exits(1).says("cannot fetch records from origin");
    repo.sh("git remote remove origin");
    repo.wrapup(&["sync"]).exits(1).says("no remote");
    assert_eq!(open_records(&repo)[0]["only_here"], true);
}

#[test]
fn a_silent_remote_is_given_up_on_and_does_not_keep_park_waiting() {
    for program in ["uploadpack", "receivepack"] {
        let repo = repo();
        park(&repo, "first", "fix a.rs");
        repo.script(
            "../silent",
            "touch ../asked; until test -e ../go; do sleep 0.02; done; exit 1",
        );
        repo.sh(&format!("git config remote.origin.{program} \"$PWD/../silent\"; git config wrapup.fetchTimeout 600"));
        let mut sync =
            repo.wrapup_command(&["sync"]).stderr(std::process::Stdio::null()).spawn().unwrap();
        repo.wait_for("../asked");
        park(&repo, "second", "fix b.rs");
        assert!(sync.try_wait().unwrap().is_none());
        repo.write("../go", "");
        assert!(!sync.wait().unwrap().success());

        repo.sh("rm ../go; git config wrapup.fetchTimeout 1");
        repo.wrapup(&["sync"]).exits(1).says("no answer within 1 s").says("wrapup.fetchTimeout");
        assert!(
            end_to_end::terminal::Terminal::run(&repo, &["sync"]).ends(1).contains("no answer")
        );
    }
}

#[test]
fn syncs_at_once_in_one_clone_all_get_through_and_run_no_hook() {
    let here = repo();
    let there = clone_of(&here, "there");
    hook(&here, "pre-push", "exit 1");
    for round in 0..5 {
        park(&there, "theirs", &format!("fix {round}.rs"));
        there.wrapup(&["sync"]).ok();
        park(&here, "ours", &format!("fix {round}.rs"));
        std::thread::scope(|scope| {
            (0..3).for_each(|_| drop(scope.spawn(|| here.wrapup(&["sync"]).ok())))
        });
    }
    there.wrapup(&["sync"]).ok();
    assert_eq!((open(&here, "name").len(), open(&here, "name")), (10, open(&there, "name")));
}
