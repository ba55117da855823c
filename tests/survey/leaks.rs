//! No secret is printed, left behind or made pushable.

use std::{
    io::{Read, Write},
    net::TcpListener,
};

use end_to_end::{
    Checkout, TOKEN,
    terminal::{ENTER, Terminal},
};

use crate::{
    PURGE, SWEEP, UNDO, landed, project,
    repositories::{REFTABLE, project_with},
};

/// Nothing about its shape gives it away.
const PASSWORD: &str = "opensesame";

/// The address of a server that answers every request with `status`.
fn refusing(status: u16) -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    let reply = format!(
        "HTTP/1.1 {status} No\r\nWWW-Authenticate: Basic\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
    );
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]).and_then(|_| stream.write_all(reply.as_bytes()));
        }
    });
    address
}

fn files_with(repo: &Checkout, text: &str) -> String {
    repo.sh(&format!("grep -rl {text} .git/wrapup || true"))
}

#[test]
fn no_command_repeats_the_secret_in_a_remotes_url() {
    for url in [
        format!("http://{PASSWORD}@{}/app.git", refusing(401)),
        format!("http://me:{PASSWORD}@{}/app.git", refusing(500)),
        format!("http://{}/app.git?private_token={PASSWORD}", refusing(404)),
    ] {
        let repo = project();
        landed(&repo, "work");
        repo.sh(&format!("git push -q origin work; git remote set-url origin '{url}'; git config wrapup.forge none"));
        let delete = &["apply", "remote-branch:origin/work", "--yes", "--offline"][..];
        for command in [
            &["survey"][..],
            &["survey", "--json"],
            &["doctor"],
            &["sync"],
            &["sync", &url],
            SWEEP,
            delete,
            &["log", "1"],
            UNDO,
        ] {
            repo.wrapup(command).never_says(PASSWORD).says("127.0.0.1");
        }
        assert_eq!(files_with(&repo, PASSWORD), "");
    }
}

#[test]
fn a_branchs_own_url_is_not_printed_and_leaves_the_journal_with_free_or_undo() {
    for end in [&["free", "--yes"], UNDO] {
        let repo = project();
        repo.branch("work", "new.txt", "new");
        let url = format!("https://me:{PASSWORD}@host.test/fork.git");
        repo.sh(&format!(
            "git config branch.work.remote {url}; git config branch.work.merge refs/heads/work"
        ));
        for command in [&["survey", "--json"][..], &["explain", "work"]] {
            repo.wrapup(command).ok().says("host.test/fork.git").never_says(PASSWORD);
        }
        repo.wrapup(&["discard", "work", "--yes"]).ok();
        assert_eq!(
            repo.sh("find .git/wrapup/journal -type f -perm 600"),
            files_with(&repo, PASSWORD)
        );
        repo.wrapup(end).ok();
        assert_eq!(files_with(&repo, PASSWORD), "");
        repo.wrapup(&["log", "1"]).ok().says("branch:work");
    }
}

#[test]
fn free_also_clears_a_journal_that_the_first_release_freed() {
    let repo = project();
    let journal = include_str!("journal-1.json").replace("TIP", &repo.rev("HEAD"));
    let url = format!("http://{PASSWORD}@host.test");
    repo.write(
        ".git/wrapup/journal/1.json",
        journal.replace("origin", &url).replace("it changed", &url),
    );
    repo.wrapup(&["log", "--json"]).ok().never_says(PASSWORD);
    repo.wrapup(&["free", "--yes"]).ok();
    assert_eq!(files_with(&repo, PASSWORD), "");
    repo.wrapup(&["log"]).ok().says("freed");
}

#[test]
fn a_token_in_a_subject_a_stash_or_a_files_name_is_not_printed() {
    let repo = project();
    repo.sh(&format!(
        "git switch -qc work; echo x > x; git add x; git commit -qm 'Try {TOKEN}'
        echo y > x; git stash push -qm 'with {TOKEN}'; touch 'report?private_token={TOKEN}'"
    ));
    let stash = repo.rev("stash");
    for command in
        [&["survey"][..], &["survey", "--json"], &["explain", "work"], &["explain", &stash]]
    {
        repo.wrapup(command).ok().never_says(&TOKEN[4..20]).says("[hidden]");
    }
}

#[test]
fn what_undo_keeps_is_in_no_mirror_and_no_log_and_outlasts_gc() {
    for (git, variable) in [("git-oldest", None), ("git-newest", None), ("git-newest", REFTABLE)] {
        let Some(repo) = project_with(git, variable) else { return };
        let amended = repo.branch("work", "key", TOKEN);
        repo.worktree("tree", "work")
            .sh("git rm -q key; echo x > x; git add x; git commit -q --amend -m Work");
        repo.squash("work");
        let refs =
            repo.git(&["for-each-ref", "--format=%(refname)", "refs/remotes", "refs/heads/main"]);
        repo.wrapup(SWEEP).ok();

        repo.sh("git init -q --bare ../backup.git; git push -q --mirror ../backup.git");
        let backup = repo.sandbox.at("backup.git");
        assert_eq!(backup.git(&["for-each-ref", "--format=%(refname)"]), refs);
        assert!(!backup.sh("git cat-file --batch-all-objects --batch").contains(TOKEN));
        assert_eq!(repo.git(&["rev-list", "--all", "--objects", "--not", "main"]), "");

        repo.sh(PURGE);
        repo.wrapup(UNDO).ok();
        assert_eq!(repo.git(&["show", &format!("{amended}:key")]), TOKEN);
    }
}

#[test]
fn a_note_is_previewed_without_its_secret_and_with_a_warning() {
    let repo = project();
    repo.wrapup(&["note", "decision", &format!("Deploy with {TOKEN}")]).ok();
    let id = "decision:deploy-with";
    for command in [&["survey", "--json"][..], &["explain", id], &["apply", id, "--dry-run"]] {
        repo.wrapup(command).ok().never_says(TOKEN).says("would be written in full");
    }
}

#[test]
fn free_leaves_no_secret_in_the_cache_a_closed_draft_or_the_summary() {
    let repo = project();
    landed(&repo, &format!("fix/{TOKEN}"));
    repo.wrapup(&["park", "deploy", "--next", &format!("try {TOKEN} in a.rs")]).exits(1);
    repo.sh("git wrapup resume deploy; git wrapup apply --debris --yes");
    assert_eq!(
        repo.sh(&format!("find $(grep -rl {TOKEN} .git/wrapup) -perm 600 | wc -l")).trim(),
        "3"
    );
    repo.sh("git wrapup close; git wrapup free --yes");
    assert_eq!(files_with(&repo, TOKEN), "");
    repo.wrapup(&["show", "deploy"]).ok().says("try [hidden] in a.rs");
}

#[test]
fn the_ritual_shows_no_token_of_a_thread_that_is_skipped() {
    let repo = project();
    repo.sh(&format!("echo x >> file.txt; git stash push -qm 'with {TOKEN}'"));
    let mut ritual = Terminal::run(&repo, &[]);
    ritual.at("d decision", ENTER).at("Enter accepts", "x");
    let said = ritual.at("about the session", ENTER).ends(0);
    assert!(said.contains("Left unparked") && !said.contains(&TOKEN[4..20]), "{said}");
}

#[test]
fn the_diagnostic_log_is_off_until_asked_for_and_hides_secrets() {
    let repo = project();
    let url = format!("http://me:{}@127.0.0.1:1/x.git", end_to_end::TOKEN);
    assert_eq!(repo.wrapup(&["survey"]).ok().stderr, "");
    repo.sandbox.set_env("WRAPUP_LOG", "debug");
    assert!(repo.wrapup(&["survey", "--json"]).ok().says("ls-remote").json().is_object());
    repo.wrapup(&["park", "Topic", "--next", "edit file.txt"]).ok();
    repo.wrapup(&["sync", &url]).exits(1).never_says(end_to_end::TOKEN);
    repo.sandbox.set_env("WRAPUP_LOG", "loud");
    repo.wrapup(&["survey"]).exits(1).says("WRAPUP_LOG is loud");
}
