//! Saved work between two clones: what leaves, when, and what is said while it has not.

use end_to_end::{
    Checkout, TOKEN,
    random_work::state,
    terminal::{ENTER, Terminal},
};
use serde_json::json;

use crate::{
    ritual::{GROUPING, NEXT, REFLECTION, SEND, line, to_grouping},
    saving::{at_work, holder, parked, restore, whereabouts},
    *,
};

fn sent(repo: &Checkout) -> Vec<String> {
    repo.git(&["ls-remote", "origin", "refs/wrapup/work/*"])
        .lines()
        .map(|row| row[41..].to_owned())
        .collect()
}

/// A second clone, which has received the work that the first has parked and sent.
pub fn desk_and_laptop() -> (Checkout, Checkout) {
    let desk = parked();
    let laptop = clone_of(&desk, "laptop");
    desk.wrapup(&["sync", "--work", "--yes"]).ok();
    laptop
        .wrapup(&["sync"])
        .ok()
        .says("Received 1 record and the saved work of 1 thread from origin.");
    (desk, laptop)
}

#[test]
fn sync_alone_sends_words_and_the_other_clone_says_first_what_it_lacks() {
    let desk = parked();
    let laptop = clone_of(&desk, "laptop");
    laptop.wrapup(&["parked"]).ok().says("`git wrapup sync` gets any records");
    let said = desk.wrapup(&["sync"]).ok().says("Sent 1 record to origin.");
    said.says("stay here")
        .says("retry.md: fix/retry, 2 changed files, 1 stash")
        .says("sync --work");
    assert!(sent(&desk).is_empty());
    laptop.wrapup(&["sync"]).ok();
    for command in ["show", "resume"] {
        let said = laptop.wrapup(&[command, "retry"]).ok().says("run `git wrapup sync --work");
        assert!(said.never_says("git switch").stdout.starts_with("Its work is not in this clone"));
    }
    laptop.wrapup(&["resume", "retry", "--restore", "--yes"]).exits(1);
    assert_eq!(open(&laptop, "work"), ["elsewhere"]);

    desk.wrapup(&["sync", "--work", "retry", "--yes"]).ok();
    desk.wrapup(&["sync"]).ok().never_says("stay here");
    laptop.sh("git wrapup sync; git gc -q --prune=now");
    assert_eq!(open(&laptop, "work"), ["saved"]);
    assert!(!laptop.git(&["log", "--all", "--format=%s"]).contains("budget"));
    assert_eq!(state(&restore(&laptop, "retry")), state(&desk));
}

#[test]
fn edits_that_stayed_behind_are_not_mistaken_for_this_clones_own() {
    let desk = repo();
    let laptop = clone_of(&desk, "laptop");
    desk.write("README.md", "desk\n");
    laptop.write("README.md", "laptop\n");
    park(&desk, "readme", "finish README.md");
    desk.wrapup(&["sync"]).ok();
    laptop.wrapup(&["sync"]).ok();
    assert_eq!(whereabouts(&laptop, "readme"), "elsewhere");
}

#[test]
fn it_lists_what_would_leave_and_sends_nothing_unconfirmed_and_makes_no_branch() {
    let desk = parked();
    let listed = desk.wrapup(&["sync", "--work"]).exits(1).says("--yes").never_says("build.log");
    listed
        .says("Wire up the budget")
        .says("run.sh")
        .says("idea")
        .says("README.md")
        .never_says("Start");
    Terminal::run(&desk, &["sync", "--work"]).at("Send it? [y/N]", ENTER).ends(1);
    desk.wrapup(&["sync", "--work", "nothing-such", "--yes"]).exits(1);
    assert!(sent(&desk).is_empty());
    desk.write("run.sh", "gone on\n");
    let said = Terminal::run(&desk, &["sync", "origin", "--work", "retry"])
        .at("Send it?", &line("y"))
        .ends(0);
    assert!(said.contains("changed the work since"), "{said}");
    assert_eq!(
        (sent(&desk).len(), desk.git(&["ls-remote", "--heads", "origin"]).lines().count()),
        (1, 1)
    );
}

#[test]
fn a_secret_anywhere_in_it_stops_it_and_is_not_repeated() {
    let scripts = [
        "echo $T > notes.txt",
        "echo $T > a; git add a; echo gone > a",
        "echo $T > a; git add a; git commit -qm Add a; git rm -q a; git commit -qm Remove a",
        "git commit -q --allow-empty -m \"Use $T\"",
        "echo $T > a; git stash -qu -- a",
        r#"{ printf '\377\376'; echo $T | perl -pe 's/./$&\0/gs'; } > notes.txt"#,
        "echo PASSWORD=word > .env",
    ];
    for script in scripts {
        let desk = repo();
        at_work(&desk);
        desk.sh(&format!("T={TOKEN}; {script}"));
        desk.wrapup(&["park", "retry", "--next", "fix a.rs", "--context", "mine"]).ok();
        desk.wrapup(&["sync", "--work", "--yes"]).exits(1).says("like a secret").never_says(TOKEN);
        assert!(sent(&desk).is_empty(), "{script}");
        let mut allowed = ["sync", "--work", "--yes", "--allow-secret"].as_slice();
        if script.contains(".env") {
            desk.sh("rm .env; git wrapup park --supersedes retry --save-again");
            allowed = &allowed[..3];
        }
        desk.wrapup(allowed).ok();
        assert_eq!(sent(&desk).len(), 1);
    }
}

#[test]
fn what_the_remote_has_already_and_checksums_are_no_secrets() {
    let desk = repo();
    desk.commit("fixture.txt", &format!("{TOKEN}\n"), "Add a fixture");
    desk.sh("git push -q; echo more >> fixture.txt");
    desk.write(
        "package-lock.json",
        "\"integrity\": \"sha512-aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1eF3hJ5kL7n\"\n",
    );
    park(&desk, "deps", "fix a.rs");
    desk.wrapup(&["sync", "--work", "--yes"]).ok().never_says("secret");
}

#[test]
fn once_its_record_is_closed_the_work_on_the_remote_is_an_item_to_remove() {
    let (desk, laptop) = desk_and_laptop();
    let id = format!("saved-work:origin/{}", open(&laptop, "name")[0]);
    assert!(laptop.survey().find(&id).is_none());
    restore(&laptop, "retry");
    laptop.wrapup(&["sync"]).ok();
    desk.wrapup(&["sync"]).ok();
    for clone in [&desk, &laptop] {
        assert_eq!(clone.survey().expect(&id, "debris", "closed")["action"]["by_name"], true);
    }
    let before = sent(&desk);
    laptop.wrapup(&["apply", &id, "--yes"]).ok();
    assert!(sent(&desk).is_empty() && desk.survey().find(&id).is_none());
    laptop.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(sent(&desk), before);
}

#[test]
fn work_follows_its_record_through_a_rename_and_a_correction() {
    let desk = parked();
    let (laptop, third) = (clone_of(&desk, "laptop"), clone_of(&desk, "third"));
    park(&laptop, "retry", "something else in b.rs");
    laptop.wrapup(&["sync"]).ok();
    desk.wrapup(&["sync", "--work", "retry", "--yes"]).ok().says("was renamed to");
    laptop.wrapup(&["sync"]).ok();
    laptop.wrapup(&["park", "better", "--supersedes", "retry-2", "--next", "test a.rs"]).ok();
    assert!(!laptop.survey().0.to_string().contains("saved-work:"));
    laptop.wrapup(&["sync"]).ok();
    third.wrapup(&["sync"]).ok();
    assert_eq!(state(&restore(&third, "better")), state(&desk));
}

#[test]
fn a_record_on_an_unpushed_branch_travels_with_its_work() {
    let desk = plugin_repo();
    let laptop = clone_of(&desk, "laptop");
    desk.write("src/retry.rs", "edited\n");
    park(&desk, "retry", "fix a.rs");
    desk.wrapup(&["sync", "--work", "--yes"]).ok();
    laptop.wrapup(&["sync"]).ok();
    assert_eq!(state(&restore(&laptop, "retry")), state(&desk));
    assert!(open_records(&laptop).is_empty());
}

#[test]
fn a_record_from_before_work_was_saved_can_send_its_work_too() {
    let desk = parked();
    desk.sh("rm -r .git/wrapup/work .git/logs/refs/wrapup-work-*");
    assert_eq!(whereabouts(&desk, "retry"), "here");
    desk.wrapup(&["sync"]).ok().says("stay here");
    desk.wrapup(&["sync", "--work", "--yes"]).ok();
    let laptop = clone_of(&desk, "laptop");
    laptop.wrapup(&["sync"]).ok();
    assert_eq!(state(&restore(&laptop, "retry")), state(&desk));
}

#[test]
fn no_path_of_what_arrives_leaves_the_worktree() {
    let desk = repo();
    desk.sh("mkdir ../outside; ln -s ../outside out; git add out; git commit -qm Link; git push -q; echo a > a");
    park(&desk, "thread", "fix a.rs");
    desk.wrapup(&["sync", "--work", "--yes"]).ok();
    let [text, target] = ["text", "../outside"]
        .map(|it| desk.sh(&format!("printf {it} | git hash-object -w --stdin")));
    let file = || json!({"file": {"id": text, "mode": 0o755, "filtered": false}});
    let outside = desk.sandbox.path("outside/x");
    let cases = [
        vec![("../outside/x", file())],
        vec![(outside.to_str().unwrap(), file())],
        vec![(".git/hooks/x", file())],
        vec![("a/.GIT/x", file())],
        vec![("out/x", file())],
        vec![("link", json!({"link": {"id": target}})), ("link/x", file())],
    ];
    for (nth, files) in cases.iter().enumerate() {
        let commit = holder(&desk, &desk.rev("HEAD"), files, &[&text, &target]);
        desk.git(&["push", "-qf", "origin", &format!("{commit}:{}", sent(&desk)[0])]);
        let laptop = clone_of(&desk, &format!("laptop{nth}"));
        laptop.wrapup(&["sync"]).ok();
        let before = state(&laptop);
        laptop.wrapup(&["resume", "thread", "--restore", "--yes"]).exits(1);
        assert_eq!((state(&laptop), open_records(&laptop).len()), (before, 1), "{files:?}");
        assert_eq!(desk.sandbox.at("").sh("find . -name x"), "");
    }
}

#[test]
fn the_ritual_offers_to_send_and_enter_alone_sends_nothing() {
    for (tick, answer, count) in [("", "", 0), (" ", ENTER, 0), (" ", "y", 1)] {
        let desk = repo();
        at_work(&desk);
        let mut terminal = to_grouping(&desk);
        terminal
            .at(GROUPING, ENTER)
            .at(NEXT, &line("fix a.rs"))
            .at(SEND, "")
            .at("> [ ]", &line(tick));
        if !tick.is_empty() {
            terminal.shows("run.sh").at("y sends it", answer);
        }
        terminal.at(REFLECTION, ENTER).ends(0);
        assert_eq!(sent(&desk).len(), count);
    }
}

#[test]
fn the_listing_goes_by_what_the_place_that_is_pushed_to_has_now() {
    for script in [
        "git init -q --bare ../public.git; git remote set-url --push origin ../public.git",
        "git -C ../billing.git branch -qD fix",
    ] {
        let desk = repo();
        desk.git(&["switch", "-qc", "fix"]);
        desk.commit("key.txt", TOKEN, "Add a key");
        desk.sh(&format!("git push -qu origin fix; echo a > a; {script}"));
        park(&desk, "retry", "fix a.rs");
        desk.wrapup(&["sync", "--work", "--yes"]).exits(1).says("Add a key").says("key.txt in");
    }
}

#[test]
fn any_kind_of_clone_receives_it_even_once_its_record_is_closed() {
    let desk = repo();
    desk.sh("git -C ../billing.git config uploadpack.allowFilter true
        for n in 1 2 3; do echo $n > README.md; git commit -qam $n; done; git push -q; git reset -q --hard HEAD~");
    let url = format!("file://{}", desk.sandbox.path("billing.git").display());
    let kinds = ["--filter=tree:0", "--filter=blob:none", "--depth=1", "--single-branch"];
    kinds
        .iter()
        .for_each(|kind| _ = desk.git(&["clone", "-q", kind, &url, &format!("../clone{kind}")]));
    at_work(&desk);
    desk.sh("git push -qu origin fix/retry; git wrapup park retry --next a.rs
        git wrapup sync --work --yes; git wrapup resume retry; git wrapup sync");
    for kind in kinds {
        let laptop = desk.sandbox.at(format!("clone{kind}"));
        laptop.wrapup(&["sync"]).ok();
        assert_eq!(state(&restore(&laptop, "retry")), state(&desk), "{kind}");
        assert_eq!(laptop.git(&["config", "branch.fix/retry.merge"]), "refs/heads/fix/retry");
    }
}

#[test]
fn what_was_pushed_the_usual_way_is_not_missed() {
    let desk = repo();
    desk.git(&["clone", "-q", "--single-branch", "../billing.git", "../laptop"]);
    let laptop = desk.sandbox.at("laptop");
    desk.sh("echo more >> README.md; git wrapup park readme --next README.md; git commit -qam More; git push -q
        git switch -qc fix; git commit -q --allow-empty -m Fix; git push -q origin fix
        git wrapup park fix --next a.rs; git wrapup sync");
    laptop.sh("git pull -q; git wrapup sync");
    assert_eq!(whereabouts(&laptop, "readme"), Value::Null);
    laptop.wrapup(&["show", "fix"]).ok().says("come with `git fetch origin fix`");
    laptop.git(&["fetch", "-q", "origin", "fix"]);
    assert_eq!(restore(&laptop, "fix").rev("HEAD"), desk.rev("HEAD"));
}
