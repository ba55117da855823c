//! Fetching and pushing, with logins, slow lines and hooks.

use std::{
    io::{Read, Write},
    net::TcpListener,
    sync::mpsc,
};

use end_to_end::{Checkout, terminal::Terminal};

use crate::{landed, project};

/// Makes origin a server that refuses every login, and returns its requests.
fn asking_for_a_login(repo: &Checkout) -> mpsc::Receiver<String> {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://me@{}/x", server.local_addr().unwrap());
    repo.sh(&format!("git remote set-url origin {url}; git config wrapup.forge none"));
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let mut request = [0; 4096];
            _ = stream.read(&mut request);
            _ = sender.send(String::from_utf8_lossy(&request).into_owned());
            _ = stream.write_all(b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
        }
    });
    requests
}

#[test]
fn nobody_is_asked_for_a_password_on_the_terminal() {
    let repo = project();
    let _requests = asking_for_a_login(&repo);
    assert!(Terminal::run(&repo, &["survey"]).ends(0).contains("could not read Password"));
}

#[test]
fn an_editor_s_askpass_program_logs_in() {
    let repo = project();
    let requests = asking_for_a_login(&repo);
    repo.write("../askpass", "#!/bin/sh\necho word\n");
    repo.sh("chmod +x ../askpass");
    repo.sandbox.set_env("GIT_ASKPASS", repo.sandbox.path("askpass"));
    repo.survey();
    assert!(requests.try_iter().any(|request| request.contains("Basic bWU6d29yZA==")));
}

#[test]
fn the_reason_that_ssh_gives_is_kept() {
    let repo = project();
    repo.write(
        "../ssh",
        "#!/bin/sh\necho 'git@box: Permission denied (publickey).' >&2; exit 255\n",
    );
    repo.sh("chmod +x ../ssh; git config core.sshCommand \"$PWD/../ssh\"; git remote set-url origin git@box:x");
    repo.sandbox.set_env("GIT_ALLOW_PROTOCOL", "ssh");
    let survey = repo.survey();
    let why = survey.unchecked("remote origin").unwrap();
    assert!(why.contains("Permission denied (publickey)") && why.contains("ssh-add"), "{why}");
}

/// The remote has a megabyte to send, and `pause` runs after each 32 kB of it.
fn with_slow_line(pause: &str) -> (Checkout, String) {
    let repo = project();
    repo.sh("git clone -q ../project.git ../other; cd ../other; head -c 1000000 /dev/urandom > big
        git add big; git commit -qm Big; git push -q");
    let line = format!(
        "\"$@\" > $0.pack; for n in $(seq 0 31); do dd if=$0.pack bs=32768 skip=$n count=1 2>/dev/null; {pause}; done"
    );
    repo.write("../line", line);
    repo.sh("git config --global uploadpack.packObjectsHook \"sh $PWD/../line\"");
    repo.git(&["config", "wrapup.fetchTimeout", "2"]);
    let tip = repo.sandbox.at("other").rev("HEAD");
    (repo, tip)
}

#[test]
fn a_fetch_may_take_longer_than_the_limit_while_data_arrives() {
    let (repo, tip) = with_slow_line("sleep 0.25");
    assert_eq!(repo.survey().unchecked("remote origin"), None);
    assert_eq!(repo.rev("origin/main"), tip);
}

#[test]
fn a_fetch_that_stalls_is_ended_and_leaves_nothing_behind() {
    let (repo, _) = with_slow_line("test $n -lt 9 || sleep 600");
    repo.sh("git config fetch.unpackLimit 1; git config uploadpack.keepAlive 0; touch .git/objects/pack/tmp_pack_theirs");
    assert!(repo.survey().unchecked("remote origin").unwrap().contains("stopped answering"));
    assert_eq!(
        repo.sh("find .git -name 'tmp_*' -o -name '*.lock'"),
        ".git/objects/pack/tmp_pack_theirs"
    );
}

#[test]
fn deleting_a_remote_branch_and_undoing_that_run_no_test_hook() {
    let repo = project();
    landed(&repo, "work");
    repo.git(&["push", "-q", "origin", "work"]);
    repo.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    repo.sh("chmod +x .git/hooks/pre-push");
    let is_there = || !repo.git(&["ls-remote", "origin", "work"]).is_empty();
    repo.wrapup(&["apply", "remote-branch:origin/work", "--yes"]).ok();
    assert!(!is_there());
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(is_there());
}
